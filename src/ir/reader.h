/* The state of the graph parser, and the parts of it below the level of a node. */
#ifndef LAZIX_IR_READER_H
#define LAZIX_IR_READER_H

#include "ir/graph.h"

struct reader {
    const char *text, *at, *end;
    const char *file;
    struct arena *arena;
    struct graph *graph;
    struct table labels;     /* a node's number as written, to the node */
    struct table sizes;      /* a size's name, to its symbol */
    struct table parameters; /* a parameter's name, to its number plus 1 */
    struct table checked;    /* the parts of expressions whose symbols have been checked */
    LIST(const char *) parameter_names;
    struct exprs axes;               /* the extents of i0, i1 and so on */
    LIST(struct expr *) definitions; /* @0 and so on, within the current expression */
    LIST(struct expr *) landmarks;   /* @@0 and so on */
    int depth, operations;           /* within the current expression */
};

/* Fails with LX_SYNTAX_ERROR at the reader's place. */
_Noreturn void read_fail(struct reader *reader, const char *what);
/* The next character after blanks and any comment: a newline at the end of the line, or of the text. */
char read_peek(struct reader *reader);
bool read_if(struct reader *reader, const char *sign);
void read_sign(struct reader *reader, const char *sign);
/* Moves to the next thing on any line. Returns false at the end of the text. */
bool read_to_next_line(struct reader *reader);
const char *read_word(struct reader *reader);
const char *read_string(struct reader *reader);
uint64_t read_element(struct reader *reader, lx_type type);
int read_count(struct reader *reader);
lx_type read_type(struct reader *reader);
/* LX_TYPE_COUNT and OP_NONE where there is none of that name. */
lx_type type_named(const char *name);
enum op op_named(const char *name);
struct node *read_label(struct reader *reader);
int read_parameter(struct reader *reader);

struct expr *read_expr(struct reader *reader, struct exprs axes);
struct exprs read_exprs(struct reader *reader, struct exprs axes);

#endif
