/* Reads the part of PTX that LLVM writes for lazix. ptxas is the judge of what is valid, so this checks little. */
#include "simulator.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_SLOTS = 1 << 16 };

/* A register, a variable or a label. Only the variables of the module outlive their kernel. */
struct name {
    char *text;
    const struct kernel *kernel;
    struct operand meaning;
};

struct parser {
    const char *next;
    int line;
    char token[NAME_SIZE];
    struct module *module;
    struct kernel *kernel;
    struct name names[NAME_SLOTS];
    int name_count;
    jmp_buf refusal;
};

static _Noreturn void refuse(struct parser *parser) {
    longjmp(parser->refusal, 1);
}

static bool is_in_word(char c) {
    return isalnum((unsigned char)c) || (c && strchr("_$%.", c));
}

static void advance(struct parser *parser) {
    for (;; parser->next++) {
        if (!strncmp(parser->next, "//", 2))
            parser->next += strcspn(parser->next, "\n");
        if (!isspace((unsigned char)*parser->next))
            break;
        parser->line += *parser->next == '\n';
    }
    size_t length = *parser->next != '\0';
    while (is_in_word(*parser->next) && is_in_word(parser->next[length]))
        length++;
    if (length >= NAME_SIZE || (!length && !*parser->token))
        refuse(parser);
    memcpy(parser->token, parser->next, length);
    parser->token[length] = '\0';
    parser->next += length;
}

static bool take(struct parser *parser, const char *token) {
    if (strcmp(parser->token, token) != 0)
        return false;
    advance(parser);
    return true;
}

static void expect(struct parser *parser, const char *token) {
    if (!take(parser, token))
        refuse(parser);
}

static struct name *find_name(struct parser *parser, const char *text, const struct kernel *kernel) {
    size_t hash = (uintptr_t)kernel;
    for (const char *at = text; *at; at++)
        hash = hash * 131 + (unsigned char)*at;
    for (hash = hash * 0x9e3779b97f4a7c15U >> 32;; hash++) {
        struct name *name = &parser->names[hash % NAME_SLOTS];
        if (!name->text || (name->kernel == kernel && !strcmp(name->text, text)))
            return name;
    }
}

/* Whatever has not been declared is a register. A label is one too, until its place is known. */
static struct operand *meaning_of(struct parser *parser, const char *text) {
    struct name *name = find_name(parser, text, NULL);
    name = name->text ? name : find_name(parser, text, parser->kernel);
    if (!name->text) {
        if (++parser->name_count == NAME_SLOTS)
            refuse(parser);
        *name =
            (struct name){checked(strdup(text)), parser->kernel, {parser->kernel ? parser->kernel->registers++ : 0, 0}};
    }
    return &name->meaning;
}

static uint64_t read_number(struct parser *parser) {
    bool negative = take(parser, "-");
    const char *text = parser->token;
    if (!isdigit((unsigned char)*text))
        refuse(parser);
    uint64_t value =
        text[0] == '0' && text[1] && strchr("fFdD", text[1]) ? strtoull(text + 2, NULL, 16) : strtoull(text, NULL, 0);
    advance(parser);
    return negative ? -value : value;
}

static struct operand read_operand(struct parser *parser) {
    if (isdigit((unsigned char)*parser->token) || *parser->token == '-')
        return (struct operand){ZERO_REGISTER, read_number(parser)};
    bool is_address = take(parser, "[");
    struct operand operand = {.reg = strcmp(parser->token, "%tid.x") != 0 ? BLOCK_REGISTER : THREAD_REGISTER};
    if (!strchr(parser->token, '.'))
        operand = *meaning_of(parser, parser->token);
    else if (operand.reg == BLOCK_REGISTER && strcmp(parser->token, "%ctaid.x") != 0)
        refuse(parser);
    advance(parser);
    operand.constant += take(parser, "+") ? read_number(parser) : 0;
    if (is_address)
        expect(parser, "]");
    return operand;
}

static struct type type_named(const char *word) {
    if (!strcmp(word, "pred"))
        return (struct type){'u', 1};
    char *end = NULL;
    long bits = *word && strchr("busf", *word) ? strtol(word + 1, &end, 10) : 0;
    return bits && !*end ? (struct type){(char)(*word == 'b' ? 'u' : *word), (uint8_t)bits} : (struct type){0};
}

static int place_in(struct parser *parser, const char *const *words, int count, const char *word) {
    for (int i = 0; i < count; i++)
        if (!strcmp(words[i], word))
            return i;
    refuse(parser);
}

#define AS_TEXT(name) #name,

static void read_mnemonic(struct parser *parser, struct instruction *instruction) {
    static const char *const opcodes[] = {OPCODES(AS_TEXT)}, *const modifiers[] = {MODIFIERS(AS_TEXT)};
    char words[NAME_SIZE], *rest = memcpy(words, parser->token, sizeof words);
    instruction->opcode = (enum opcode)place_in(parser, opcodes, LENGTH(opcodes), strsep(&rest, "."));
    for (const char *word; (word = strsep(&rest, "."));) {
        struct type type = type_named(word);
        if (type.bits)
            *(instruction->type.bits ? &instruction->source : &instruction->type) = type;
        else
            instruction->modifiers |= (uint64_t)1 << place_in(parser, modifiers, LENGTH(modifiers), word);
    }
    advance(parser);
}

static void read_instruction(struct parser *parser) {
    struct instruction instruction = {.packed = -1, .line = parser->line};
    if (take(parser, "@")) {
        instruction.negated = take(parser, "!");
        instruction.guard = read_operand(parser).reg;
    }
    read_mnemonic(parser, &instruction);
    while (!take(parser, ";")) {
        if (instruction.count == MOST_OPERANDS)
            refuse(parser);
        instruction.packed = take(parser, "{") ? instruction.count : instruction.packed;
        instruction.operands[instruction.count++] = read_operand(parser);
        take(parser, "}");
        take(parser, ",");
    }
    struct kernel *kernel = parser->kernel;
    if (!(kernel->length & (kernel->length + 1)))
        kernel->code = checked(realloc(kernel->code, sizeof instruction * (2 * (size_t)kernel->length + 1)));
    kernel->code[kernel->length++] = instruction;
}

struct variable {
    struct operand *meaning;
    size_t item, bytes;
};

static struct variable read_variable(struct parser *parser) {
    struct variable variable = {0};
    while (*parser->token == '.' || isdigit((unsigned char)*parser->token)) {
        variable.item += *parser->token == '.' ? type_named(parser->token + 1).bits / 8 : 0;
        advance(parser);
    }
    variable.meaning = meaning_of(parser, parser->token);
    variable.bytes = variable.item;
    advance(parser);
    if (take(parser, "[")) {
        variable.bytes *= read_number(parser);
        expect(parser, "]");
    }
    return variable;
}

static void place_variable(struct parser *parser, enum window window, size_t *used, size_t alignment) {
    struct variable variable = read_variable(parser);
    *used = (*used + alignment - 1) / alignment * alignment;
    *variable.meaning = (struct operand){ZERO_REGISTER, WINDOW(window) + *used};
    *used += variable.bytes;
}

static void read_global(struct parser *parser) {
    struct variable variable = read_variable(parser);
    struct module *module = parser->module;
    uint64_t address = variable.meaning->constant = memory_create(variable.bytes, false);
    module->globals = checked(realloc(module->globals, sizeof address * ((size_t)module->global_count + 1)));
    module->globals[module->global_count++] = address;
    char *data = memset(checked(memory_at(address, variable.bytes)), 0, variable.bytes);
    if (take(parser, "=")) {
        take(parser, "{");
        do {
            data = mempcpy(data, &(uint64_t){read_number(parser)}, variable.item);
        } while (take(parser, ","));
        take(parser, "}");
    }
    expect(parser, ";");
}

/* A branch's operand is the register that its label got, and `places` has where each of those is. */
static void read_body(struct parser *parser, int *places) {
    struct kernel *kernel = parser->kernel;
    for (int depth = 1; depth;) {
        if (take(parser, "{")) {
            depth++;
        } else if (take(parser, "}")) {
            depth--;
        } else if (take(parser, ".reg") || take(parser, ".pragma")) {
            while (!take(parser, ";"))
                advance(parser);
        } else if (take(parser, ".shared")) {
            place_variable(parser, SHARED_WINDOW, &kernel->shared_bytes, 16);
        } else if (take(parser, ".local")) {
            place_variable(parser, LOCAL_WINDOW, &kernel->local_bytes, 16);
        } else if (*parser->next == ':') {
            places[read_operand(parser).reg] = kernel->length;
            expect(parser, ":");
        } else if (!take(parser, ";")) {
            read_instruction(parser);
        }
    }
    for (int i = 0; i < kernel->length; i++)
        if (kernel->code[i].opcode == DO_bra)
            kernel->code[i].operands[0] =
                (struct operand){ZERO_REGISTER, (uint64_t)places[kernel->code[i].operands[0].reg]};
}

static void forget_names(struct parser *parser, const struct kernel *kernel) {
    for (struct name *name = parser->names; name < parser->names + NAME_SLOTS; name++)
        if (name->text && (!kernel || name->kernel == kernel)) {
            free(name->text);
            name->text = NULL;
            parser->name_count--;
        }
}

static void read_kernel(struct parser *parser) {
    static int places[NAME_SLOTS + FIRST_REGISTER];
    struct kernel *kernel = parser->kernel = checked(calloc(1, sizeof *kernel));
    kernel->next = parser->module->kernels;
    kernel->registers = FIRST_REGISTER;
    parser->module->kernels = kernel;
    memcpy(kernel->name, parser->token, NAME_SIZE);
    advance(parser);
    expect(parser, "(");
    for (size_t used = 0; take(parser, ".param") && kernel->parameters < MOST_PARAMETERS; take(parser, ",")) {
        place_variable(parser, PARAMETER_WINDOW, &used, 8);
        kernel->parameter_ends[kernel->parameters++] = used;
    }
    expect(parser, ")");
    expect(parser, "{");
    read_body(parser, places);
    if (parser->name_count > NAME_SLOTS / 4)
        forget_names(parser, kernel);
    parser->kernel = NULL;
}

static void read_module(struct parser *parser) {
    advance(parser);
    while (*parser->token) {
        if (take(parser, ".version") || take(parser, ".target") || take(parser, ".address_size"))
            advance(parser);
        else if (take(parser, ".global"))
            read_global(parser);
        else if (take(parser, ".entry"))
            read_kernel(parser);
        else
            expect(parser, ".visible");
    }
}

struct module *parse_module(const char *ptx, char *log, size_t log_size) {
    static struct parser parser;
    parser.next = ptx;
    parser.line = 1;
    parser.kernel = NULL;
    parser.module = checked(calloc(1, sizeof *parser.module));
    if (setjmp(parser.refusal)) {
        snprintf(log, log_size, "line %d: the simulator does not know '%s'", parser.line, parser.token);
        destroy_module(parser.module);
        parser.module = NULL;
    } else {
        read_module(&parser);
    }
    forget_names(&parser, NULL);
    return parser.module;
}

void destroy_module(struct module *module) {
    while (module->kernels) {
        struct kernel *kernel = module->kernels;
        module->kernels = kernel->next;
        free(kernel->code);
        free(kernel);
    }
    for (int i = 0; i < module->global_count; i++)
        memory_destroy(module->globals[i]);
    free(module->globals);
    free(module);
}
