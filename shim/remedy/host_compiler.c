#include "remedy/host_compiler.h"

#include "base/helper_call.h"
#include "base/settings.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { CHOICE_SECONDS = 120 };

/* Three words, and then nvcc's own arguments. Empty if memory runs out. */
static struct strings command_with(const char *const first[3], char *const *argv)
{
    struct strings command = {0};
    bool whole = true;
    for (size_t i = 0; whole && i < 3; i++)
        whole = strings_add(&command, first[i]);
    while (whole && *++argv)
        whole = strings_add(&command, *argv);
    if (!whole)
        strings_free(&command);
    return command;
}

char *host_compiler_choose(const char *nvcc, char *const *argv)
{
    if (!remedy_allowed(REMEDY_HOST_COMPILER))
        return NULL;
    struct strings command = command_with((const char *[]){"host-compiler", nvcc, "--"}, argv);
    struct bytes answer = {0};
    if (command.count)
        answer = helper_call(&(struct helper_call){
            .arguments = command.items, .answer_limit = PATH_MAX, .seconds = CHOICE_SECONDS});
    char *compiler = answer.size ? strdup(answer.data) : NULL;
    helper_answer_free(answer);
    strings_free(&command);
    return compiler;
}

/* No variable for the compiler works in every version of nvcc. */
void host_compiler_restart(const char *compiler, char *const *argv)
{
    struct strings command = command_with((const char *[]){*argv, "-ccbin", compiler}, argv);
    if (command.count)
        execv((const char *)getauxval(AT_EXECFN), command.items);
    strings_free(&command);
}
