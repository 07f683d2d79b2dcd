#include "base/output.h"
#include "base/standard_error.h"
#include "cudashim/commands.h"
#include "image/versions.h"

#include <stdlib.h>
#include <string.h>

static const struct command *const commands[] = {
    &run_command,  &doctor_command, &explain_command, &report_command,
    &show_command, &setup_command,  &inspect_command, &lower_command};

int usage_error(const struct command *command, const char *problem)
{
    output_line("%s; usage: cudashim %s %s", problem, command->name, command->arguments);
    return EXIT_USAGE;
}

int next_option(const struct command *command, int argc, char **argv, const char *letters,
                const struct option *options)
{
    opterr = 0;
    int option = getopt_long(argc, argv, letters, options, NULL);
    if (option == 'h') {
        printf("Usage: cudashim %s %s\n\n%s.\n\n%s", command->name, command->arguments,
               command->summary, command->details);
        exit(0);
    }
    if (option == '?' || option == ':') {
        const char *word = argv[optind - 1];
        char letter[] = {'-', (char)optopt, '\0'};
        char *problem =
            string_format(option == ':' ? "%s needs a value" : "%s is not a valid option",
                          starts_with(word, "--") ? word : letter);
        usage_error(command, problem ? problem : "bad option");
        free(problem);
        exit(EXIT_USAGE);
    }
    return option;
}

bool is_version(const char *text, int *major, int *minor)
{
    return *text && version_parse(text, strlen(text), major, minor) == strlen(text);
}

static void print_overview(FILE *stream)
{
    fputs("Usage: cudashim COMMAND [ARGUMENTS]\n\n"
          "Repairs CUDA failures that can be repaired, and explains the rest.\n\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-9s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nEach command has --help. Example: cudashim run -- python train.py\n", stream);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_overview(stdout);
        return 0;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("cudashim " CUDASHIM_VERSION);
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(argv[1], commands[i]->name) == 0)
            return commands[i]->main(argc - 1, argv + 1);

    struct output out;
    output_begin(&out);
    output_text(&out, "%s is not a command; use ", argv[1]);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        output_text(&out, "%s, ", commands[i]->name);
    output_text(&out, "--help or --version");
    output_end(&out);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    standard_error_note_inherited();
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        output_line("cannot write the output: %m");
        return status ? status : 1;
    }
    return status;
}
