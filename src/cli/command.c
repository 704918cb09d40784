#include "cli/command.h"

#include <stdio.h>

int command_main(int argc, char **argv) {
    fprintf(stderr, "lazix: unknown command '%s'\n", argc > 1 ? argv[1] : "");
    return 2;
}
