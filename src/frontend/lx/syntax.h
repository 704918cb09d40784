/* The syntax tree of a .lx file. */
#ifndef LAZIX_FRONTEND_LX_SYNTAX_H
#define LAZIX_FRONTEND_LX_SYNTAX_H

#include "frontend/integers.h"
#include "frontend/lx/source.h"

/* Each comment shows where the fields go. A part that is left out of the source is NULL. */
enum syntax_kind {
    SYNTAX_NAME, /* text */
    SYNTAX_NONE,
    SYNTAX_ELLIPSIS,
    SYNTAX_BOOL,        /* integer */
    SYNTAX_INTEGER,     /* integer */
    SYNTAX_FLOAT,       /* real */
    SYNTAX_IMAGINARY,   /* real */
    SYNTAX_STRING,      /* text; integer, if it is an f-string with a field */
    SYNTAX_TUPLE,       /* (items) */
    SYNTAX_LIST,        /* [items] */
    SYNTAX_DICT,        /* {items}, each of which gives a pair */
    SYNTAX_PAIR,        /* items[0]: items[1] */
    SYNTAX_SET,         /* {items} */
    SYNTAX_STAR,        /* *a */
    SYNTAX_DOUBLE_STAR, /* **a */
    SYNTAX_KEYWORD,     /* text=a */
    SYNTAX_FOR_CLAUSE,  /* c for a in b: an item that gives many */
    SYNTAX_IF_CLAUSE,   /* c if a: an item that gives one or none */
    SYNTAX_SLICE,       /* a:b:c */
    SYNTAX_SUBSCRIPT,   /* a[b] */
    SYNTAX_ATTRIBUTE,   /* a.text */
    SYNTAX_CALL,        /* a(items) */
    SYNTAX_UNARY,       /* text(a), where text is a name from Python's `operator` module */
    SYNTAX_BINARY,      /* text(a, b), likewise */
    SYNTAX_COMPARISON,  /* a items, each a SYNTAX_BINARY with no `a` */
    SYNTAX_NOT,         /* not a */
    SYNTAX_AND,         /* a and b */
    SYNTAX_OR,          /* a or b */
    SYNTAX_CONDITIONAL, /* b if a else c */
    SYNTAX_NAMED,       /* text := a */
    SYNTAX_FUNCTION,    /* def text(items): a, or a lambda; b is a tuple of the names that the body binds */
    SYNTAX_PARAMETER,   /* text: a = b, with `role` */

    SYNTAX_BLOCK,     /* items */
    SYNTAX_ASSIGN,    /* items = a */
    SYNTAX_AUGMENTED, /* a text= b */
    SYNTAX_DELETE,    /* del a */
    SYNTAX_RETURN,    /* return a */
    SYNTAX_IF,        /* if a: b else: c */
    SYNTAX_FOR,       /* for items[0] in a: b else: c */
    SYNTAX_WHILE,     /* while a: b else: c */
    SYNTAX_WITH,      /* with items: a */
    SYNTAX_BREAK,
    SYNTAX_CONTINUE,
    SYNTAX_ASSERT, /* assert a, b */
    SYNTAX_RAISE,  /* raise a */
    SYNTAX_IMPORT, /* binds text, or every name if that is NULL, to the dotted name a->text */
    /* Python that the language lacks, and why in `text`. A file may hold it, so long as it is not reached: as a
     * statement it fails, and as the value of a class or function it fails where that name is used. */
    SYNTAX_REFUSED,
};

enum parameter_role { ROLE_POSITIONAL, ROLE_KEYWORD_ONLY, ROLE_OTHER_POSITIONAL, ROLE_OTHER_KEYWORDS };

struct syntax {
    enum syntax_kind kind;
    int begin, end, caret; /* positions in the source */
    struct syntax *a, *b, *c;
    LIST(struct syntax *) items;
    const char *text;
    union {
        wide_int integer;
        double real;
        enum parameter_role role;
    };
};

/* The block of a whole file. A `def` is an assignment of a function to its name. */
struct syntax *syntax_parse(struct arena *arena, const struct source *source);

#endif
