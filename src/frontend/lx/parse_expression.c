/* Python's expressions, by precedence climbing. */
#include "frontend/lx/parser.h"

#include "base/table.h"

enum precedence { OR, AND, NOT, COMPARISON, BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, SIGN, POWER };

static const struct infix {
    const char *symbol, *name;
    enum precedence precedence;
} infixes[] = {
    {"or", NULL, OR},
    {"and", NULL, AND},
    {"<", "lt", COMPARISON},
    {"<=", "le", COMPARISON},
    {">", "gt", COMPARISON},
    {">=", "ge", COMPARISON},
    {"==", "eq", COMPARISON},
    {"!=", "ne", COMPARISON},
    {"is", "is_", COMPARISON},
    {"in", "in", COMPARISON},
    {"not", "not_in", COMPARISON},
    {"|", "or_", BIT_OR},
    {"^", "xor", BIT_XOR},
    {"&", "and_", BIT_AND},
    {"<<", "lshift", SHIFT},
    {">>", "rshift", SHIFT},
    {"+", "add", SUM},
    {"-", "sub", SUM},
    {"*", "mul", PRODUCT},
    {"/", "truediv", PRODUCT},
    {"//", "floordiv", PRODUCT},
    {"%", "mod", PRODUCT},
    {"@", "matmul", PRODUCT},
    {"**", "pow", POWER},
};

typedef struct syntax *parse_function(struct parser *parser);

static struct syntax *operation(struct parser *parser, enum precedence lowest);

static const struct infix *seen_infix(const struct parser *parser) {
    for (int i = 0; i < COUNT(infixes); i++)
        if (parser_sees(parser, infixes[i].symbol))
            return &infixes[i];
    return NULL;
}

const char *parser_augmented_operator(const struct parser *parser) {
    for (int i = 0; i < COUNT(infixes) && parser->token.kind == TOKEN_SYMBOL; i++) {
        size_t length = strlen(infixes[i].symbol);
        if (infixes[i].precedence > COMPARISON && strncmp(parser->token.text, infixes[i].symbol, length) == 0 &&
            strcmp(parser->token.text + length, "=") == 0)
            return infixes[i].name;
    }
    return NULL;
}

/* The current token, and then what `operand` reads. */
static struct syntax *prefixed(struct parser *parser, enum syntax_kind kind, parse_function *operand) {
    struct syntax *node = parser_begin(parser, kind, NULL);
    parser_advance(parser);
    node->a = parser_nest(parser, operand);
    return parser_end(parser, node);
}

static struct syntax *disjunction(struct parser *parser) {
    return operation(parser, OR);
}

static struct syntax *negated(struct parser *parser) {
    return operation(parser, NOT);
}

static struct syntax *arithmetic(struct parser *parser) {
    return operation(parser, BIT_OR);
}

static struct syntax *factor(struct parser *parser) {
    return operation(parser, SIGN);
}

static struct syntax *item(struct parser *parser) {
    return parser_sees(parser, "*") ? prefixed(parser, SYNTAX_STAR, arithmetic) : parser_expression(parser);
}

static struct syntax *target(struct parser *parser) {
    return parser_sees(parser, "*") ? prefixed(parser, SYNTAX_STAR, arithmetic) : arithmetic(parser);
}

/* Whether the current token ends a list whose last item had a comma after it. */
static bool ends_list(const struct parser *parser) {
    static const char *const enders[] = {")", "]", "}", "=", ";", "in"};
    for (int i = 0; i < COUNT(enders); i++)
        if (parser_sees(parser, enders[i]))
            return true;
    return parser->token.kind == TOKEN_NEWLINE;
}

static struct syntax *bare_tuple(struct parser *parser, parse_function *element) {
    struct syntax *tuple = parser_begin(parser, SYNTAX_TUPLE, NULL), *first = element(parser);
    if (!parser_sees(parser, ",") && first->kind != SYNTAX_STAR)
        return first;
    PUSH(parser->arena, tuple->items, first);
    while (parser_accept(parser, ",") && !ends_list(parser))
        PUSH(parser->arena, tuple->items, element(parser));
    return parser_end(parser, tuple);
}

struct syntax *parser_expressions(struct parser *parser) {
    return bare_tuple(parser, item);
}

void parser_check_target(const struct parser *parser, const struct syntax *target) {
    if (target->kind == SYNTAX_NAME || target->kind == SYNTAX_SUBSCRIPT || target->kind == SYNTAX_ATTRIBUTE)
        return;
    if (target->kind != SYNTAX_TUPLE && target->kind != SYNTAX_LIST)
        PARSER_FAIL(parser, target->begin, "cannot assign to this expression");
    for (int i = 0, stars = 0; i < target->items.count; i++) {
        const struct syntax *part = target->items.items[i];
        if (part->kind == SYNTAX_STAR && stars++)
            PARSER_FAIL(parser, part->begin, "only one target may have a star");
        parser_check_target(parser, part->kind == SYNTAX_STAR ? part->a : part);
    }
}

struct syntax *parser_targets(struct parser *parser) {
    struct syntax *targets = bare_tuple(parser, target);
    parser_check_target(parser, targets);
    return targets;
}

/* Wraps an element in the `for` and `if` clauses that follow it, the first of them outermost. */
static struct syntax *with_clauses(struct parser *parser, struct syntax *element) {
    struct syntax *outermost = element, **innermost = &outermost;
    while (parser_sees(parser, "for") || (outermost != element && parser_sees(parser, "if"))) {
        bool loops = parser_sees(parser, "for");
        struct syntax *clause = parser_begin(parser, loops ? SYNTAX_FOR_CLAUSE : SYNTAX_IF_CLAUSE, NULL);
        parser_advance(parser);
        clause->a = parser_nest(parser, loops ? parser_targets : disjunction);
        if (loops) {
            parser_expect(parser, "in");
            clause->b = parser_nest(parser, disjunction);
        }
        clause->c = element;
        *innermost = parser_end(parser, clause);
        innermost = &clause->c;
    }
    return outermost;
}

static void expect_closer(struct parser *parser, const char *closer) {
    if (!parser_accept(parser, closer))
        parser_expected(parser, arena_format(parser->arena, "',' or '%s'", closer));
}

/* Reads from an opening bracket to its closer. Parentheses around one element and no comma only group it. */
static struct syntax *display(struct parser *parser, enum syntax_kind kind, parse_function *element,
                              const char *closer) {
    struct syntax *node = parser_begin(parser, kind, NULL);
    bool comma = true;
    for (parser_advance(parser); comma && !parser_sees(parser, closer); comma = parser_accept(parser, ",")) {
        struct syntax *next = element(parser);
        PUSH(parser->arena, node->items, node->items.count ? next : with_clauses(parser, next));
        if (node->items.items[0]->kind == SYNTAX_FOR_CLAUSE)
            break;
    }
    expect_closer(parser, closer);
    if (kind == SYNTAX_TUPLE && node->items.count == 1 && !comma && node->items.items[0]->kind != SYNTAX_STAR) {
        node->items.items[0]->begin = node->begin;
        node = node->items.items[0];
    }
    return parser_end(parser, node);
}

static struct syntax *dict_entry(struct parser *parser) {
    struct syntax *pair = parser_begin(parser, SYNTAX_PAIR, NULL);
    if (parser_sees(parser, "**"))
        return prefixed(parser, SYNTAX_DOUBLE_STAR, arithmetic);
    PUSH(parser->arena, pair->items, item(parser));
    if (!parser_accept(parser, ":"))
        return pair->items.items[0];
    PUSH(parser->arena, pair->items, parser_expression(parser));
    return parser_end(parser, pair);
}

static bool gives_pairs(const struct syntax *entry) {
    while (entry->kind == SYNTAX_FOR_CLAUSE || entry->kind == SYNTAX_IF_CLAUSE)
        entry = entry->c;
    return entry->kind == SYNTAX_PAIR || entry->kind == SYNTAX_DOUBLE_STAR;
}

static struct syntax *dict_or_set(struct parser *parser) {
    struct syntax *node = display(parser, SYNTAX_DICT, dict_entry, "}");
    for (int i = 0; i < node->items.count; i++) {
        if (gives_pairs(node->items.items[i]) != gives_pairs(node->items.items[0]))
            PARSER_FAIL(parser, node->items.items[i]->begin, "either every item here has a key, or none has");
        node->kind = gives_pairs(node->items.items[0]) ? SYNTAX_DICT : SYNTAX_SET;
    }
    return node;
}

static struct syntax *strings(struct parser *parser) {
    struct syntax *node = parser_begin(parser, SYNTAX_STRING, NULL);
    struct text joined = {.arena = parser->arena};
    while (parser->token.kind == TOKEN_STRING) {
        node->integer |= parser->token.integer;
        text_print(&joined, "%s", parser_advance(parser).text);
    }
    node->text = joined.chars;
    return parser_end(parser, node);
}

static enum syntax_kind leaf_kind(const struct parser *parser) {
    switch (parser->token.kind) {
    case TOKEN_NAME: return SYNTAX_NAME;
    case TOKEN_INTEGER: return SYNTAX_INTEGER;
    case TOKEN_FLOAT: return SYNTAX_FLOAT;
    case TOKEN_IMAGINARY: return SYNTAX_IMAGINARY;
    default:
        if (parser_sees(parser, "True") || parser_sees(parser, "False"))
            return SYNTAX_BOOL;
        if (!parser_sees(parser, "None") && !parser_sees(parser, "..."))
            parser_expected(parser, "an expression");
        return parser_sees(parser, "None") ? SYNTAX_NONE : SYNTAX_ELLIPSIS;
    }
}

static struct syntax *atom(struct parser *parser) {
    if (parser_sees(parser, "("))
        return display(parser, SYNTAX_TUPLE, item, ")");
    if (parser_sees(parser, "["))
        return display(parser, SYNTAX_LIST, item, "]");
    if (parser_sees(parser, "{"))
        return dict_or_set(parser);
    if (parser->token.kind == TOKEN_STRING)
        return strings(parser);
    struct syntax *node = parser_begin(parser, leaf_kind(parser), NULL);
    node->text = parser->token.text;
    if (node->kind == SYNTAX_FLOAT || node->kind == SYNTAX_IMAGINARY)
        node->real = parser->token.real;
    else
        node->integer = parser_sees(parser, "True") ? 1 : parser->token.integer;
    parser_advance(parser);
    return parser_end(parser, node);
}

static struct syntax *slice_bound(struct parser *parser) {
    bool absent = parser_sees(parser, ":") || parser_sees(parser, ",") || parser_sees(parser, "]");
    return absent ? NULL : parser_expression(parser);
}

static struct syntax *index_item(struct parser *parser) {
    struct syntax *start = parser_sees(parser, ":") ? NULL : item(parser);
    if (start && (!parser_sees(parser, ":") || start->kind == SYNTAX_STAR))
        return start;
    struct syntax *slice = parser_begin(parser, SYNTAX_SLICE, start);
    parser_advance(parser);
    slice->b = slice_bound(parser);
    slice->c = parser_accept(parser, ":") ? slice_bound(parser) : NULL;
    return parser_end(parser, slice);
}

static struct syntax *argument(struct parser *parser) {
    if (parser_sees(parser, "**"))
        return prefixed(parser, SYNTAX_DOUBLE_STAR, parser_expression);
    struct syntax *node = item(parser);
    if (node->kind == SYNTAX_NAME && parser_accept(parser, "=")) {
        node->kind = SYNTAX_KEYWORD;
        node->a = parser_expression(parser);
    } else if (parser_sees(parser, "for")) {
        struct syntax *generator = parser_begin(parser, SYNTAX_TUPLE, NULL);
        generator->begin = generator->caret = node->begin;
        PUSH(parser->arena, generator->items, with_clauses(parser, node));
        node = generator;
    }
    return parser_end(parser, node);
}

static void arguments(struct parser *parser, struct syntax *call) {
    for (bool comma = true, named = false; comma && !parser_sees(parser, ")"); comma = parser_accept(parser, ",")) {
        struct syntax *next = argument(parser);
        if (next->kind == SYNTAX_KEYWORD || next->kind == SYNTAX_DOUBLE_STAR)
            named = true;
        else if (named)
            PARSER_FAIL(parser, next->begin, "a positional argument cannot follow a keyword argument");
        PUSH(parser->arena, call->items, next);
    }
    expect_closer(parser, ")");
}

/* An atom with its subscripts, calls and attributes. */
static struct syntax *primary(struct parser *parser) {
    for (struct syntax *node = atom(parser);; parser_end(parser, node)) {
        if (parser_accept(parser, "[")) {
            node = parser_begin(parser, SYNTAX_SUBSCRIPT, node);
            node->b = bare_tuple(parser, index_item);
            expect_closer(parser, "]");
        } else if (parser_accept(parser, "(")) {
            node = parser_begin(parser, SYNTAX_CALL, node);
            node->caret = node->a->caret;
            arguments(parser, node);
        } else if (parser_accept(parser, ".")) {
            node = parser_begin(parser, SYNTAX_ATTRIBUTE, node);
            node->text = parser_name(parser);
        } else {
            return node;
        }
    }
}

static struct syntax *operand(struct parser *parser, enum precedence lowest) {
    if (lowest <= NOT && parser_sees(parser, "not"))
        return prefixed(parser, SYNTAX_NOT, negated);
    const char *name = parser_sees(parser, "-") ? "neg" : parser_sees(parser, "+") ? "pos" : "invert";
    if (!parser_sees(parser, "-") && !parser_sees(parser, "+") && !parser_sees(parser, "~"))
        return primary(parser);
    struct syntax *node = prefixed(parser, SYNTAX_UNARY, factor);
    node->text = name;
    return node;
}

static struct syntax *comparison(struct parser *parser, struct syntax *first) {
    struct syntax *chain = parser_begin(parser, SYNTAX_COMPARISON, first);
    for (const struct infix *infix; (infix = seen_infix(parser)) && infix->precedence == COMPARISON;) {
        struct syntax *link = parser_begin(parser, SYNTAX_BINARY, NULL);
        parser_advance(parser);
        link->text = strcmp(infix->symbol, "is") == 0 && parser_accept(parser, "not") ? "is_not" : infix->name;
        if (strcmp(infix->symbol, "not") == 0)
            parser_expect(parser, "in");
        link->b = arithmetic(parser);
        PUSH(parser->arena, chain->items, parser_end(parser, link));
    }
    return parser_end(parser, chain);
}

/* An expression whose operators bind at least as tightly as `lowest`. */
static struct syntax *operation(struct parser *parser, enum precedence lowest) {
    struct syntax *node = operand(parser, lowest);
    for (const struct infix *infix; (infix = seen_infix(parser)) && infix->precedence >= lowest;) {
        enum precedence precedence = infix->precedence;
        if (precedence == COMPARISON) {
            node = comparison(parser, node);
            continue;
        }
        node = parser_begin(parser,
                            precedence == OR    ? SYNTAX_OR
                            : precedence == AND ? SYNTAX_AND
                                                : SYNTAX_BINARY,
                            node);
        node->text = infix->name;
        parser_advance(parser);
        node->b = precedence == POWER ? parser_nest(parser, factor) : operation(parser, precedence + 1);
        parser_end(parser, node);
    }
    return node;
}

/* Reads what follows any stars. Returns NULL for a lone `*` or `/`. */
static struct syntax *parameter(struct parser *parser, enum parameter_role role, bool annotated) {
    if (parser_accept(parser, "/") || (role == ROLE_OTHER_POSITIONAL && parser_sees(parser, ",")))
        return NULL;
    struct syntax *node = parser_begin(parser, SYNTAX_PARAMETER, NULL);
    node->role = role;
    node->text = parser_name(parser);
    if (annotated && parser_accept(parser, ":"))
        node->a = parser_expression(parser);
    if (role <= ROLE_KEYWORD_ONLY && parser_accept(parser, "="))
        node->b = parser_expression(parser);
    return parser_end(parser, node);
}

void parser_parameters(struct parser *parser, struct syntax *function, const char *closer) {
    struct table names = {.arena = parser->arena};
    bool after_star = false, after_default = false;
    for (bool comma = true; comma && !parser_sees(parser, closer); comma = parser_accept(parser, ",")) {
        enum parameter_role role = after_star ? ROLE_KEYWORD_ONLY : ROLE_POSITIONAL;
        if (parser_accept(parser, "**"))
            role = ROLE_OTHER_KEYWORDS;
        else if (!after_star && parser_accept(parser, "*"))
            role = ROLE_OTHER_POSITIONAL;
        after_star = role != ROLE_POSITIONAL;
        struct syntax *next = parameter(parser, role, *closer == ')');
        if (!next)
            continue;
        void **seen = table_slot(&names, next->text, strlen(next->text));
        if (*seen)
            PARSER_FAIL(parser, next->begin, "there are two parameters named '%s'", next->text);
        if (after_default && !after_star && !next->b)
            PARSER_FAIL(parser, next->begin, "'%s' needs a default, since a parameter before it has one", next->text);
        after_default = next->b != NULL;
        *seen = next;
        PUSH(parser->arena, function->items, next);
    }
    expect_closer(parser, closer);
}

static struct syntax *lambda(struct parser *parser) {
    struct syntax *function = parser_begin(parser, SYNTAX_FUNCTION, NULL);
    function->text = parser_advance(parser).text;
    parser_parameters(parser, function, ":");
    function->a = parser_begin(parser, SYNTAX_RETURN, NULL);
    struct locals locals = parser_locals(parser, function), *outer = parser->locals;
    parser->locals = &locals;
    function->a->a = parser_expression(parser);
    parser->locals = outer;
    parser_end(parser, function->a);
    return parser_end(parser, function);
}

static struct syntax *any_expression(struct parser *parser) {
    if (parser_sees(parser, "lambda"))
        return lambda(parser);
    struct syntax *node = disjunction(parser);
    if (node->kind == SYNTAX_NAME && parser_accept(parser, ":=")) {
        node->kind = SYNTAX_NAMED;
        parser_bind(parser, node->text);
        node->a = parser_expression(parser);
    } else if (parser_sees(parser, "if")) {
        node = parser_begin(parser, SYNTAX_CONDITIONAL, node);
        parser_advance(parser);
        node->b = node->a;
        node->a = disjunction(parser);
        parser_expect(parser, "else");
        node->c = parser_expression(parser);
    }
    return parser_end(parser, node);
}

struct syntax *parser_expression(struct parser *parser) {
    return parser_nest(parser, any_expression);
}
