#include <lazix/lazix.h>
#include <stdio.h>

int main(void) {
    fputs("lazix: no command is available yet\n", stderr);
    return 2;
}
