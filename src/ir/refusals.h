/* How an argument that does not fit its parameter is refused, whether by the builder, the API or generated code. Each
 * format takes the fields for what is known only when there is a call. */
#ifndef LAZIX_IR_REFUSALS_H
#define LAZIX_IR_REFUSALS_H

#define WRONG_TYPE(type) "argument '%s' has type " type ", but must have %s"
#define WRONG_RANK(rank) "argument '%s' has rank " rank ", but must have %d"
#define WRONG_SIZE(size) "argument '%s' has size " size " along axis %d, but must have " size
#define NOT_ON_GPU "argument '%s' is on the CPU, but the call runs on a GPU"
#define NOT_ON_CPU "argument '%s' is a number, which must be on the CPU"

#endif
