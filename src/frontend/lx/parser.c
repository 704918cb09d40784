#include "frontend/lx/parser.h"

struct token parser_advance(struct parser *parser) {
    struct token left = parser->token;
    parser->last_end = left.end;
    parser->token = lexer_next(&parser->lexer);
    return left;
}

bool parser_accept(struct parser *parser, const char *symbol) {
    bool seen = parser_sees(parser, symbol);
    if (seen)
        parser_advance(parser);
    return seen;
}

const char *parser_refusal(const struct parser *parser) {
    static const struct {
        const char *keyword, *advice;
    } refused[] = {
        {"async", "use a plain function"},     {"await", "use a plain function"},
        {"class", "use functions and tuples"}, {"global", "pass the value in, and return it"},
        {"nonlocal", "return the new value"},  {"yield", "return a list"},
        {"try", "test for the case with if"},
    };
    for (int i = 0; i < COUNT(refused); i++)
        if (parser_sees(parser, refused[i].keyword))
            return arena_format(parser->arena, "'%s' is not part of the .lx language; %s", refused[i].keyword,
                                refused[i].advice);
    return NULL;
}

void parser_expected(const struct parser *parser, const char *what) {
    const char *refusal = parser_refusal(parser);
    if (refusal)
        source_fail(parser->lexer.source, parser->token.begin, LX_UNSUPPORTED, "%s", refusal);
    if (parser->token.kind == TOKEN_INDENT)
        PARSER_FAIL(parser, parser->token.begin, "this line is indented, but no block starts here");
    PARSER_FAIL(parser, parser->token.begin, "expected %s", what);
}

void parser_expect(struct parser *parser, const char *symbol) {
    if (!parser_accept(parser, symbol))
        parser_expected(parser, arena_format(parser->arena, "'%s'", symbol));
}

const char *parser_name(struct parser *parser) {
    if (parser->token.kind != TOKEN_NAME)
        parser_expected(parser, "a name");
    return parser_advance(parser).text;
}

struct syntax *parser_begin(struct parser *parser, enum syntax_kind kind, struct syntax *first) {
    struct syntax *node = NEW(parser->arena, struct syntax, 1);
    node->kind = kind;
    node->a = first;
    node->caret = parser->token.begin;
    node->begin = first ? first->begin : node->caret;
    return node;
}

struct syntax *parser_end(const struct parser *parser, struct syntax *node) {
    node->end = parser->last_end;
    return node;
}

struct syntax *parser_nest(struct parser *parser, struct syntax *(*parse)(struct parser *parser)) {
    if (parser->depth++ == MAX_NESTING)
        source_fail(parser->lexer.source, parser->token.begin, LX_UNSUPPORTED,
                    "this nests more than %d deep; give parts of it names", MAX_NESTING);
    struct syntax *node = parse(parser);
    parser->depth--;
    return node;
}

struct locals parser_locals(struct parser *parser, struct syntax *function) {
    function->b = parser_begin(parser, SYNTAX_TUPLE, NULL);
    return (struct locals){function->b, {.arena = parser->arena}};
}

void parser_bind(struct parser *parser, const char *name) {
    void **seen = parser->locals ? table_slot(&parser->locals->seen, name, strlen(name)) : NULL;
    if (!seen || *seen)
        return;
    struct syntax *local = *seen = parser_begin(parser, SYNTAX_NAME, NULL);
    local->text = name;
    PUSH(parser->arena, parser->locals->names->items, local);
}

void parser_bind_target(struct parser *parser, const struct syntax *target) {
    if (target->kind == SYNTAX_NAME)
        parser_bind(parser, target->text);
    else if (target->kind == SYNTAX_STAR)
        parser_bind_target(parser, target->a);
    for (int i = 0; (target->kind == SYNTAX_TUPLE || target->kind == SYNTAX_LIST) && i < target->items.count; i++)
        parser_bind_target(parser, target->items.items[i]);
}
