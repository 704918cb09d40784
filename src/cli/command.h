/* The `lazix` command. */
#ifndef LAZIX_CLI_COMMAND_H
#define LAZIX_CLI_COMMAND_H

/* Takes what main() takes, and returns the exit status. On an error it ends the process itself. */
int command_main(int argc, char **argv);

#endif
