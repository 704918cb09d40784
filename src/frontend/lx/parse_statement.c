/* Python's statements and blocks. */
#include "frontend/lx/parser.h"

static void statement(struct parser *parser, struct syntax *block);

static bool ends_statement(const struct parser *parser) {
    return parser->token.kind == TOKEN_NEWLINE || parser_sees(parser, ";");
}

/* A node that starts with the current keyword. */
static struct syntax *keyword(struct parser *parser, enum syntax_kind kind) {
    struct syntax *node = parser_begin(parser, kind, NULL);
    parser_advance(parser);
    return parser_end(parser, node);
}

/* Reads a dotted name as an import. It binds the name's first part, as in `import numpy.lib`. */
static struct syntax *imported_name(struct parser *parser) {
    struct syntax *import = parser_begin(parser, SYNTAX_IMPORT, parser_begin(parser, SYNTAX_NAME, NULL));
    struct text path = {.arena = parser->arena};
    text_print(&path, "%s", import->text = parser_name(parser));
    while (parser_accept(parser, "."))
        text_print(&path, ".%s", parser_name(parser));
    import->a->text = path.chars;
    return import;
}

static void import_modules(struct parser *parser, struct syntax *block) {
    do {
        struct syntax *import = imported_name(parser);
        if (parser_accept(parser, "as"))
            import->text = parser_name(parser);
        else
            import->a->text = import->text;
        parser_bind(parser, import->text);
        PUSH(parser->arena, block->items, parser_end(parser, import));
    } while (parser_accept(parser, ","));
}

static void import_names(struct parser *parser, struct syntax *block) {
    struct syntax *module = imported_name(parser);
    parser_expect(parser, "import");
    if (parser_accept(parser, "*")) {
        module->text = NULL;
        PUSH(parser->arena, block->items, parser_end(parser, module));
        return;
    }
    bool enclosed = parser_accept(parser, "(");
    do {
        struct syntax *import = imported_name(parser);
        import->a->text = arena_format(parser->arena, "%.200s.%s", module->a->text, import->a->text);
        if (parser_accept(parser, "as"))
            import->text = parser_name(parser);
        parser_bind(parser, import->text);
        PUSH(parser->arena, block->items, parser_end(parser, import));
    } while (parser_accept(parser, ",") && !parser_sees(parser, ")"));
    if (enclosed)
        parser_expect(parser, ")");
}

/* An expression statement is an assignment with no target. */
static struct syntax *assignment(struct parser *parser) {
    struct syntax *node = parser_begin(parser, SYNTAX_ASSIGN, NULL);
    node->a = parser_expressions(parser);
    if ((node->text = parser_augmented_operator(parser))) {
        parser_check_target(parser, node->a);
        if (node->a->kind == SYNTAX_TUPLE || node->a->kind == SYNTAX_LIST)
            PARSER_FAIL(parser, node->a->begin, "'%s' takes only one target", parser->token.text);
        parser_bind_target(parser, node->a);
        node->kind = SYNTAX_AUGMENTED;
        node->caret = parser_advance(parser).begin;
        node->b = parser_expressions(parser);
        return node;
    }
    if (node->a->kind == SYNTAX_NAME && parser_accept(parser, ":")) {
        parser_expression(parser); /* as in Python, a variable's annotation does nothing */
        if (!parser_sees(parser, "="))
            node->kind = SYNTAX_BLOCK;
    }
    while (parser_accept(parser, "=")) {
        parser_check_target(parser, node->a);
        parser_bind_target(parser, node->a);
        PUSH(parser->arena, node->items, node->a);
        node->a = parser_expressions(parser);
    }
    return node;
}

static struct syntax *jump(struct parser *parser, enum syntax_kind kind) {
    if (kind == SYNTAX_RETURN ? !parser->locals : !parser->in_loop)
        PARSER_FAIL(parser, parser->token.begin, "'%s' is outside a %s", parser->token.text,
                    kind == SYNTAX_RETURN ? "function" : "loop");
    struct syntax *node = keyword(parser, kind);
    if (kind == SYNTAX_RETURN && !ends_statement(parser))
        node->a = parser_expressions(parser);
    return node;
}

/* Passes over a simple statement that the language lacks. */
static struct syntax *refused_statement(struct parser *parser, const char *why) {
    bool yields = parser_sees(parser, "yield");
    struct syntax *node = keyword(parser, SYNTAX_REFUSED);
    node->text = why;
    while (!ends_statement(parser) && parser->token.kind != TOKEN_END)
        parser_advance(parser);
    parser->yield = yields ? node : parser->yield;
    return node;
}

static struct syntax *simple_statement(struct parser *parser) {
    if (parser_refusal(parser))
        return refused_statement(parser, parser_refusal(parser));
    if (parser_sees(parser, "pass"))
        return keyword(parser, SYNTAX_BLOCK);
    if (parser_sees(parser, "return"))
        return jump(parser, SYNTAX_RETURN);
    if (parser_sees(parser, "break") || parser_sees(parser, "continue"))
        return jump(parser, parser_sees(parser, "break") ? SYNTAX_BREAK : SYNTAX_CONTINUE);
    if (parser_sees(parser, "del")) {
        struct syntax *node = keyword(parser, SYNTAX_DELETE);
        node->a = parser_targets(parser);
        parser_bind_target(parser, node->a);
        return node;
    }
    if (parser_sees(parser, "assert") || parser_sees(parser, "raise")) {
        struct syntax *node = keyword(parser, parser_sees(parser, "raise") ? SYNTAX_RAISE : SYNTAX_ASSERT);
        node->a = parser_expression(parser);
        node->b = parser_accept(parser, node->kind == SYNTAX_ASSERT ? "," : "from") ? parser_expression(parser) : NULL;
        return node;
    }
    return assignment(parser);
}

static void end_line(struct parser *parser) {
    if (parser->token.kind != TOKEN_NEWLINE)
        parser_expected(parser, "the end of the statement");
    parser_advance(parser);
}

static void simple_line(struct parser *parser, struct syntax *block) {
    do {
        if (parser_accept(parser, "import"))
            import_modules(parser, block);
        else if (parser_accept(parser, "from"))
            import_names(parser, block);
        else
            PUSH(parser->arena, block->items, parser_end(parser, simple_statement(parser)));
    } while (parser_accept(parser, ";") && parser->token.kind != TOKEN_NEWLINE);
    end_line(parser);
}

/* A colon and the statements that it governs. */
static struct syntax *suite(struct parser *parser) {
    parser_expect(parser, ":");
    struct syntax *block = parser_begin(parser, SYNTAX_BLOCK, NULL);
    if (parser->token.kind != TOKEN_NEWLINE) {
        simple_line(parser, block);
        return parser_end(parser, block);
    }
    parser_advance(parser);
    if (parser->token.kind != TOKEN_INDENT)
        parser_expected(parser, "an indented block");
    parser_advance(parser);
    while (parser->token.kind != TOKEN_DEDENT)
        statement(parser, block);
    parser_advance(parser);
    return parser_end(parser, block);
}

static struct syntax *branch(struct parser *parser) {
    struct syntax *node = keyword(parser, SYNTAX_IF);
    node->a = parser_expression(parser);
    node->b = suite(parser);
    if (parser_sees(parser, "elif"))
        node->c = parser_nest(parser, branch);
    else if (parser_accept(parser, "else"))
        node->c = suite(parser);
    return node;
}

static struct syntax *loop(struct parser *parser) {
    struct syntax *node = keyword(parser, parser_sees(parser, "for") ? SYNTAX_FOR : SYNTAX_WHILE);
    if (node->kind == SYNTAX_FOR) {
        PUSH(parser->arena, node->items, parser_targets(parser));
        parser_bind_target(parser, node->items.items[0]);
        parser_expect(parser, "in");
    }
    node->a = parser_expressions(parser);
    bool was_in_loop = parser->in_loop;
    parser->in_loop = true;
    node->b = suite(parser);
    parser->in_loop = was_in_loop;
    node->c = parser_accept(parser, "else") ? suite(parser) : NULL;
    return node;
}

static struct syntax *with(struct parser *parser) {
    struct syntax *node = keyword(parser, SYNTAX_WITH);
    do {
        PUSH(parser->arena, node->items, parser_expression(parser));
        if (parser_accept(parser, "as"))
            parser_expression(parser);
    } while (parser_accept(parser, ","));
    node->a = suite(parser);
    return node;
}

/* Passes over the rest of a line, and over any block under it. */
static void skip_clause(struct parser *parser) {
    for (int depth = 0;;) {
        enum token_kind kind = parser_advance(parser).kind;
        depth += (kind == TOKEN_INDENT) - (kind == TOKEN_DEDENT);
        bool ends_line = kind == TOKEN_NEWLINE || kind == TOKEN_DEDENT || kind == TOKEN_END;
        if (ends_line && depth <= 0 && parser->token.kind != TOKEN_INDENT)
            return;
    }
}

static struct syntax *refused_block(struct parser *parser) {
    struct syntax *node = parser_begin(parser, SYNTAX_REFUSED, NULL);
    node->text = parser_refusal(parser);
    do
        skip_clause(parser);
    while (parser_sees(parser, "except") || parser_sees(parser, "else") || parser_sees(parser, "finally"));
    return node;
}

/* `@lazix.jit` asks for what happens anyway, so a file that has it can serve Python too. Returns whether it is that. */
static bool read_decorator(struct parser *parser) {
    const struct syntax *decorator = parser_expression(parser);
    const struct syntax *name = decorator->kind == SYNTAX_CALL ? decorator->a : decorator;
    end_line(parser);
    return (name->kind == SYNTAX_NAME || name->kind == SYNTAX_ATTRIBUTE) && strcmp(name->text, "jit") == 0;
}

/* What follows a function's name. One that yields is refused as soon as it is called. */
static void read_function(struct parser *parser, struct syntax *function) {
    parser_expect(parser, "(");
    parser_parameters(parser, function, ")");
    if (parser_accept(parser, "->"))
        parser_expression(parser);
    struct locals locals = parser_locals(parser, function), *outer = parser->locals;
    bool was_in_loop = parser->in_loop;
    struct syntax *outer_yield = parser->yield;
    parser->locals = &locals;
    parser->in_loop = false;
    parser->yield = NULL;
    function->a = suite(parser);
    if (parser->yield)
        function->a->items.items[0] = parser->yield;
    parser->locals = outer;
    parser->in_loop = was_in_loop;
    parser->yield = outer_yield;
}

static struct syntax *definition(struct parser *parser) {
    struct syntax *refusal = parser_begin(parser, SYNTAX_REFUSED, NULL);
    while (parser_accept(parser, "@"))
        refusal->text = read_decorator(parser) ? refusal->text : "the only decorator is lazix.jit";
    bool is_function = !parser_sees(parser, "class") && !parser_sees(parser, "async");
    refusal->text = is_function ? refusal->text : parser_refusal(parser);
    parser_accept(parser, "async");
    if (!parser_accept(parser, "class"))
        parser_expect(parser, "def");
    struct syntax *name = parser_begin(parser, SYNTAX_NAME, NULL);
    struct syntax *function = parser_begin(parser, SYNTAX_FUNCTION, NULL);
    struct syntax *node = parser_begin(parser, SYNTAX_ASSIGN, is_function ? function : refusal);
    function->text = name->text = parser_name(parser);
    parser_bind(parser, name->text);
    PUSH(parser->arena, node->items, parser_end(parser, name));
    if (is_function)
        read_function(parser, function);
    else
        skip_clause(parser);
    if (is_function && refusal->text)
        function->a->items.items[0] = refusal;
    parser_end(parser, function);
    return node;
}

static void statement(struct parser *parser, struct syntax *block) {
    static const struct {
        const char *keyword;
        struct syntax *(*parse)(struct parser *parser);
    } compounds[] = {{"if", branch},        {"for", loop},          {"while", loop},
                     {"with", with},        {"try", refused_block}, {"def", definition},
                     {"class", definition}, {"async", definition},  {"@", definition}};
    for (int i = 0; i < COUNT(compounds); i++)
        if (parser_sees(parser, compounds[i].keyword)) {
            PUSH(parser->arena, block->items, parser_end(parser, parser_nest(parser, compounds[i].parse)));
            return;
        }
    simple_line(parser, block);
}

struct syntax *syntax_parse(struct arena *arena, const struct source *source) {
    struct parser parser = {.arena = arena, .lexer = {.arena = arena, .source = source}};
    parser_advance(&parser);
    struct syntax *block = parser_begin(&parser, SYNTAX_BLOCK, NULL);
    while (parser.token.kind != TOKEN_END)
        statement(&parser, block);
    return parser_end(&parser, block);
}
