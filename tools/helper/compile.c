#include "helper/compile.h"

#include "base/folders.h"
#include "helper/compile_store.h"
#include "helper/compiler.h"
#include "image/ptx.h"
#include "remedy/compilers.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ATTEMPTS = 4 };

struct job {
    struct compile_task task;
    int driver_cuda;
    struct compiler compilers[MAX_COMPILERS];
    size_t compiler_count;
};

static bool add_input(struct compile_task *task, struct item item, struct bytes flags)
{
    struct compile_input *inputs = realloc(task->inputs, (task->count + 1) * sizeof *inputs);
    if (!inputs)
        return false;
    struct compile_input *input = &inputs[task->count++];
    task->inputs = inputs;
    *input = (struct compile_input){(enum job_tag)item.tag, item.content, flag_words(flags)};
    task->debug |=
        strings_contain(&input->flags, "--device-debug") || strings_contain(&input->flags, "-g");
    return true;
}

/* Only a newer compiler of the driver's major version makes cubins that the driver can load. */
static void add_compiler(struct job *job, const char *path)
{
    const struct backend *backend =
        starts_with(path_name(path), "ptxas") ? &ptxas_backend : &nvjitlink_backend;
    int cuda = backend->version(path);
    if (cuda > job->driver_cuda && cuda / 1000 == job->driver_cuda / 1000 &&
        job->compiler_count < MAX_COMPILERS)
        job->compilers[job->compiler_count++] = (struct compiler){path, backend, cuda};
}

static bool read_job(struct bytes bytes, struct job *job)
{
    struct compile_task *task = &job->task;
    struct bytes flags = {0};
    for (struct item item; packet_next(&bytes, &item);) {
        const char *text = item.content.data;
        if (item.tag == JOB_MODE)
            task->mode = text;
        else if (item.tag == JOB_GPU && !(starts_with(task->gpu, text) && strchr(task->gpu, 'a')))
            task->gpu = text; /* One input for sm_90a makes the whole link so. */
        else if (item.tag == JOB_DRIVER)
            job->driver_cuda = (int)strtol(text, NULL, 10);
        else if (item.tag == JOB_COMPILER)
            add_compiler(job, text);
        else if (item.tag == JOB_FLAGS)
            flags = item.content;
        else if (item.tag > JOB_ARCHIVE || (item.tag >= JOB_PTX && !add_input(task, item, flags)))
            return false;
    }
    return bytes.size == 0 && task->mode && task->gpu;
}

/* The newest first; then ptxas, which honours each input's own options. */
static int by_preference(const void *one, const void *other)
{
    const struct compiler *a = one;
    const struct compiler *b = other;
    return a->cuda != b->cuda ? b->cuda - a->cuda
                              : (b->backend == &ptxas_backend) - (a->backend == &ptxas_backend);
}

/* The PTX may be newer than this compiler too. Attempts go from new to old, so lowering in place
 * loses nothing. */
static const char *lower_inputs(struct compile_task *task, int limit)
{
    for (struct compile_input *input = task->inputs; limit && input < task->inputs + task->count;
         input++) {
        if (input->kind != JOB_PTX || ptx_header_read(input->content).version <= limit)
            continue;
        struct product lowered = ptx_lower(input->content, limit);
        if (!lowered.data)
            return "cannot read this PTX either";
        input->content = (struct bytes){lowered.data, lowered.size};
    }
    return NULL;
}

/* Returns whether the answer holds a cubin. */
static bool write_answer(struct job *job, FILE *answer)
{
    const char *first_problem = NULL;
    qsort(job->compilers, job->compiler_count, sizeof *job->compilers, by_preference);
    for (size_t i = 0; i < job->compiler_count && i < MAX_ATTEMPTS; i++) {
        const struct compiler *compiler = &job->compilers[i];
        struct product cubin = {.problem = lower_inputs(&job->task, ptx_limit_of(compiler->cuda))};
        if (!cubin.problem)
            cubin = compiler->backend->compile(compiler->path, &job->task);
        const char *name = string_format("%s %d.%d (%s)", compiler->backend->name,
                                         CUDA_PARTS(compiler->cuda), compiler->path);
        if (cubin.data) {
            packet_write_text(answer, JOB_COMPILER, name);
            packet_write(answer, JOB_CUBIN, (struct bytes){cubin.data, cubin.size});
            return true;
        }
        if (!first_problem)
            first_problem = string_format("%s %s", name, cubin.problem ? cubin.problem : "failed");
    }
    if (!first_problem)
        first_problem =
            string_format("no ptxas or nvJitLink here is newer than CUDA %d.%d and still CUDA %d",
                          CUDA_PARTS(job->driver_cuda), job->driver_cuda / 1000);
    packet_write_text(answer, JOB_NOTE, first_problem);
    return false;
}

int compile_job(void)
{
    /* Whatever a compiler prints must not end up in the answer. */
    int out = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    struct bytes bytes = {0};
    bytes.data = descriptor_read(STDIN_FILENO, SIZE_MAX, &bytes.size);
    struct digest key = digest_of(bytes);
    char *folder = cache_folder(COMPILE_CACHE, true);

    /* Whoever held the lock may have compiled the same job meanwhile. */
    compile_store_lock(folder, key);
    struct product answer = compile_cache_read(folder, key);
    if (!answer.data) {
        static struct job job;
        FILE *stream = read_job(bytes, &job) ? open_memstream(&answer.data, &answer.size) : NULL;
        bool compiled = stream && write_answer(&job, stream);
        if (!stream || fclose(stream) != 0)
            return 1;
        if (compiled)
            compile_store_add(folder, key, (struct bytes){answer.data, answer.size});
    }
    return !descriptor_write(out, (struct bytes){answer.data, answer.size});
}
