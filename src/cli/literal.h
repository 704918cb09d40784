/* Numbers on the command line. */
#ifndef LAZIX_CLI_LITERAL_H
#define LAZIX_CLI_LITERAL_H

#include <lazix/lazix.h>

/* If the text is a bool, int, float or complex as Python prints or reads them, describes it as a weak scalar. */
bool literal_read(const char *text, lx_array *number);

#endif
