/* ptxas, and the nvlink beside it for links. */
#include "base/folders.h"
#include "base/trust.h"
#include "diagnose/toolkit.h"
#include "helper/compiler.h"
#include "image/compiler_log.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_LOG_SIZE = 64 << 20 };

static volatile sig_atomic_t running_tool;
static volatile sig_atomic_t stop_signal;

/* The helper goes on for just long enough to remove its folder. A tool may be a script, so its
 * whole group is ended. */
static void stop_tool(int number)
{
    stop_signal = number;
    if (running_tool > 0)
        kill(-running_tool, SIGKILL);
}

static void set_stop_handler(sighandler_t handler)
{
    static const int numbers[] = {SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (signal(numbers[i], handler) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
}

/* Returns what the command printed, or NULL. `folder`, unless NULL, is where it runs. */
static char *run(char *const *command, const char *folder, bool *succeeded)
{
    int output[2];
    *succeeded = false;
    if (stop_signal || !command || !command[0] || pipe2(output, O_CLOEXEC) != 0)
        return NULL;
    pid_t child = fork();
    if (child == 0) {
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(output[1], STDOUT_FILENO);
        dup2(output[1], STDERR_FILENO);
        if (!folder || chdir(folder) == 0)
            execv(command[0], command);
        _exit(127);
    }
    setpgid(child, child);
    running_tool = child;
    close(output[1]);
    char *log = descriptor_read(output[0], MAX_LOG_SIZE, NULL);
    close(output[0]);
    int status;
    *succeeded = child > 0 && waitpid(child, &status, 0) == child && status == 0;
    running_tool = 0;
    return log;
}

/* Frees `command`, and returns the problem or NULL. */
static const char *run_tool(struct strings *command, const char *folder)
{
    bool succeeded;
    char *log = run(command->items, folder, &succeeded);
    const char *problem = succeeded ? NULL : compiler_refusal(log);
    free(log);
    strings_free(command);
    return problem;
}

static struct strings start_command(const char *tool, const struct compile_task *task,
                                    const char *output)
{
    struct strings command = {0};
    strings_add(&command, tool);
    strings_take(&command, string_format("-arch=%s", task->gpu));
    strings_take(&command, string_format("--output-file=%s", output));
    return command;
}

/* Leaves the input in `folder` as a file that nvlink takes, and adds its name to `objects`. */
static const char *prepare(const char *ptxas, const struct compile_task *task, size_t index,
                           const char *folder, bool relocatable, struct strings *objects)
{
    static const char *const extensions[] = {
        [JOB_PTX] = "cubin", [JOB_CUBIN] = "cubin", [JOB_OBJECT] = "o", [JOB_ARCHIVE] = "a"};
    const struct compile_input *input = &task->inputs[index];
    const char *object =
        strings_take(objects, string_format("%zu.%s", index, extensions[input->kind]));
    char *path = string_format("%s/%s", folder, input->kind == JOB_PTX ? "input.ptx" : object);
    bool written = object && path && file_replace(path, input->content);
    free(path);
    if (!written || input->kind != JOB_PTX)
        return written ? NULL : "could not write to the temporary folder";

    struct strings command = start_command(ptxas, task, object);
    strings_add_all(&command, &input->flags);
    strings_add(&command, relocatable ? "--compile-only" : NULL);
    strings_add(&command, "input.ptx");
    return run_tool(&command, folder);
}

static struct product compile_in(const char *folder, const char *ptxas, const char *nvlink,
                                 const struct compile_task *task)
{
    struct strings objects = {0};
    const char *problem = NULL;
    for (size_t i = 0; !problem && i < task->count; i++)
        problem = prepare(ptxas, task, i, folder, nvlink != NULL, &objects);
    bool check = strcmp(task->mode, JOB_CHECK) == 0;
    if (!problem && nvlink && !check) {
        struct strings command = start_command(nvlink, task, "linked.cubin");
        strings_add(&command, task->debug ? "--debug" : NULL);
        strings_add_all(&command, &objects);
        problem = run_tool(&command, folder);
    }
    strings_free(&objects);
    if (problem || check)
        return (struct product){.data = problem ? NULL : strdup(""), .problem = problem};

    struct product cubin = {.problem = "made no cubin"};
    char *path = string_format("%s/%s", folder, nvlink ? "linked.cubin" : "0.cubin");
    cubin.data = file_read(path, MAX_MODULE_SIZE, &cubin.size);
    free(path);
    return cubin;
}

static struct product compile(const char *ptxas, const struct compile_task *task)
{
    bool links = strcmp(task->mode, JOB_MODULE) != 0 || task->count != 1;
    char *tools = path_folder(ptxas);
    char *nvlink = links && tools ? string_format("%s/nvlink", tools) : NULL;
    set_stop_handler(stop_tool);
    char *folder = temporary_folder();
    struct product cubin = {.problem = "could not make a temporary folder"};
    if (links &&
        (!path_is_trusted(nvlink, geteuid()) || tool_version(nvlink) != tool_version(ptxas))) {
        cubin.problem = "cannot link: there is no nvlink beside it";
    } else if (folder) {
        cubin = compile_in(folder, ptxas, nvlink, task);
    }
    folder_remove(folder);
    set_stop_handler(SIG_DFL);
    if (stop_signal)
        raise(stop_signal);
    free(folder);
    free(nvlink);
    free(tools);
    return cubin;
}

const struct backend ptxas_backend = {"ptxas", tool_version, compile};
