#include "cli/command.h"

#include "cli/files.h"
#include "cli/job.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

static const struct option options[] = {
    {"fn", required_argument, NULL, 'f'},
    {"output", required_argument, NULL, 'o'},
    {"stage", required_argument, NULL, 's'},
    {"after-each", no_argument, NULL, 'a'},
    {"cpu", required_argument, NULL, 'c'},
    {"device", required_argument, NULL, 'd'},
    {"target", required_argument, NULL, 't'},
    {"arch", required_argument, NULL, 'A'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

static const struct command {
    const char *name;
    void (*perform)(const struct job *job);
    const char *letters; /* of the options that it takes; with 'o', it needs that one */
    const char *usage, *summary;
} commands[] = {
    {"run", command_run, "focd", "FILE [NAME=VALUE ...] -o DIR",
     "Runs a function. Writes DIR/NAME.npy for each argument that it assigns to, and\n"
     "      DIR/out0.npy, DIR/out1.npy, ... for its results. Never changes an input file."},
    {"dump", command_dump, "fsacd", "FILE [NAME=VALUE ...] [--stage STAGE] [--after-each]",
     "Prints a stage of compilation."},
    {"explain", command_explain, "fcd", "FILE [NAME=VALUE ...]",
     "Tells the kernels, temporaries, bytes moved and checks, and why anything is not fused."},
    {"compile", command_compile, "foctA", "FILE [NAME=VALUE ...] -o DIR",
     "Writes libSTEM.a, libSTEM.so and STEM.h, which need neither lazix nor LLVM."},
    {"export", command_export, "fo", "FILE [NAME=VALUE ...] -o MODEL.onnx",
     "Writes an ONNX model with symbolic sizes. Its outputs are the assigned arguments, then the results."},
};

static const char *const stages[] = {"graph", "optimized", "loops", "llvm", "asm", "ptx", "dot"};
static const char *const devices[] = {"cpu", "cuda"};

static const char help_ending[] =
    "FILE is .lx source, an .onnx model or a dumped graph. A VALUE is a .npy file, a number, True or False.\n"
    "A ragged array is VALUES.npy:OFFSETS.npy.\n"
    "With no arguments, types and sizes come from the function's annotations.\n"
    "\n"
    "Options:\n"
    "  --fn NAME          the function, where the file has several\n"
    "  -o, --output PATH  where to write\n"
    "  --stage STAGE      graph, optimized (the default), loops, llvm, asm, ptx or dot\n"
    "  --after-each       also print the graph after each pass\n"
    "  --cpu NAME         the processor to compile for, by its LLVM name\n"
    "  --device DEVICE    cpu (the default) or cuda\n"
    "  --target DEVICE    the same, for a compiled library\n"
    "  --arch NAME        x86_64 or aarch64, for a library that will run on another machine\n"
    "  -h, --help         print this\n"
    "  --version          print the version\n"
    "\n"
    "The exit status is 0 on success, 1 after an error and 2 for wrong usage.\n";

static void print_help(void) {
    puts("lazix compiles NumPy-style array indexing into fused loops.\n\nUsage:");
    for (size_t i = 0; i < LENGTH(commands); i++)
        printf("  lazix %s %s\n      %s\n", commands[i].name, commands[i].usage, commands[i].summary);
    printf("\n%s", help_ending);
}

static void check_choice(const char *what, const char *value, const char *const *choices, size_t count) {
    const char *list = "";
    for (size_t i = 0; i < count && value; i++) {
        if (strcmp(value, choices[i]) == 0)
            return;
        list = format_or_quit("%s%s%s", list, i ? ", " : "", choices[i]);
    }
    if (value)
        quit(EXIT_USAGE, "unknown %s '%s'; there are %s", what, value, list);
}

/* Sets given[letter] for each option, and leaves the other words from argv[optind] on. */
static void read_options(int argc, char **argv, const char *given[128]) {
    optind = opterr = 0;
    for (int letter; (letter = getopt_long(argc, argv, ":o:h", options, NULL)) != -1;) {
        if (letter == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
            quit(EXIT_USAGE, "unknown option '-%c'", optopt);
        if (letter == '?')
            quit(EXIT_USAGE, "unknown option '%s'", argv[optind - 1]);
        if (letter == ':' || (optarg && !*optarg))
            quit(EXIT_USAGE, "an option lacks its value: '%s'", argv[optind - 1 - !*argv[optind - 1]]);
        given[letter] = optarg ? optarg : "";
    }
}

static const struct command *find_command(const char *name, const char *const given[128]) {
    const struct command *command = commands;
    while (strcmp(command->name, name) != 0)
        if (++command == commands + LENGTH(commands))
            quit(EXIT_USAGE, "unknown command '%s'", name);
    for (const struct option *option = options; option->name; option++)
        if (given[option->val] && !strchr(command->letters, option->val))
            quit(EXIT_USAGE, "%s does not take --%s", name, option->name);
    return command;
}

static void set_option(const struct job *job, const char *option, const char *value) {
    if (value)
        quit_unless_ok(job->context, lx_context_set(job->context, option, value));
}

static void perform(int count, char **words, const char *const given[128]) {
    if (count == 0)
        quit(EXIT_USAGE, "no command was given");
    const struct command *command = find_command(words[0], given);
    if (count == 1 || (strchr(command->letters, 'o') && !given['o']))
        quit(EXIT_USAGE, "%s is missing: lazix %s %s", count == 1 ? "FILE" : "-o", command->name, command->usage);
    for (int i = 2; i < count; i++)
        if (!strchr(words[i], '=') || !strchr(words[i], '=')[1])
            quit(EXIT_USAGE, "'%s' is not of the form NAME=VALUE", words[i]);
    check_choice("stage", given['s'], stages, LENGTH(stages));
    check_choice("target", given['t'], devices, LENGTH(devices));
    check_choice("device", given['d'], devices, LENGTH(devices));

    struct job job = {.file = words[1],
                      .function = given['f'],
                      .output = given['o'],
                      .stage = given['s'],
                      .cpu = given['c'],
                      .architecture = given['A'],
                      .device = given['d'] && strcmp(given['d'], "cuda") == 0 ? LX_CUDA : LX_CPU,
                      .target = given['t'] && strcmp(given['t'], "cuda") == 0 ? LX_CUDA : LX_CPU,
                      .after_each = given['a'] != NULL,
                      .argument_count = count - 2,
                      .arguments = words + 2};
    if (!(job.context = lx_context_create()))
        quit(EXIT_ERROR, "out of memory");
    set_option(&job, "cpu", job.architecture ? NULL : job.cpu);
    set_option(&job, "device", given['d']);
    struct bytes source = input_read(job.file);
    quit_unless_ok(job.context, lx_parse(job.context, source.data, source.length, job.file, &job.module));
    command->perform(&job);
}

int command_main(int argc, char **argv) {
    const char *given[128] = {0};
    read_options(argc, argv, given);
    if (given['h'] || (optind < argc && strcmp(argv[optind], "help") == 0))
        print_help();
    else if (given['V'])
        printf("lazix %s\n", lx_version());
    else
        perform(argc - optind, argv + optind, given);
    if (fflush(stdout) != 0 || ferror(stdout))
        quit(EXIT_ERROR, "cannot write the output: %s", strerror(errno));
    return 0;
}
