/* What can be told about a root without running the program. */
#ifndef LAZIX_IR_ROOTS_H
#define LAZIX_IR_ROOTS_H

#include "ir/graph.h"

/* Whether a node is a guard or check that holds for all arguments. */
bool is_sure_to_pass(const struct node *node);

#endif
