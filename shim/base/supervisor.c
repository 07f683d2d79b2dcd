#include "base/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

enum { KERNEL_SIGSET_SIZE = 8, LAST_SIGNAL = 64 };

/* glibc's clone under its other name, which sanitizers do not take for a fork. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

/* Both children share the host's memory, so they make raw system calls only. */
#define IN_CHILD __attribute__((no_sanitize("address", "thread")))

IN_CHILD static int exec_program(void *data)
{
    const struct supervision *job = data;
    /* Not SIGKILL, so that it can remove its temporary files. */
    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGTERM);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &(unsigned long){0}, NULL, KERNEL_SIGSET_SIZE);
    syscall(SYS_dup3, job->input_pipe[0], STDIN_FILENO, 0);
    syscall(SYS_dup3, job->answer_pipe[1], STDOUT_FILENO, 0);
    syscall(SYS_fcntl, STDIN_FILENO, F_SETFD, 0);
    syscall(SYS_fcntl, STDOUT_FILENO, F_SETFD, 0);
    syscall(SYS_execve, job->argv[0], job->argv, job->envp);
    return 127;
}

/* The kernel counts `left` down. */
IN_CHILD static bool is_ready(int fd, short event, struct timespec *left)
{
    return syscall(SYS_ppoll, &(struct pollfd){fd, event, 0}, 1, left, NULL, 0) > 0;
}

/* The helper reads all of it before it answers. A pipe, because sandboxes refuse memfd_create. */
IN_CHILD static bool write_input(struct supervision *job, struct timespec *left)
{
    int fd = job->input_pipe[1];
    size_t done = 0;
    syscall(SYS_fcntl, fd, F_SETFL, O_NONBLOCK);
    for (long written = 0; written >= 0 && (done += (size_t)written) < job->input.size;)
        written = is_ready(fd, POLLOUT, left)
                      ? syscall(SYS_write, fd, job->input.data + done, job->input.size - done)
                      : -1;
    syscall(SYS_close, fd);
    return done == job->input.size;
}

/* Returns whether the program closed its end in time. */
IN_CHILD static bool read_answer(struct supervision *job, struct timespec *left)
{
    int fd = job->answer_pipe[0];
    while (job->size <= job->limit && is_ready(fd, POLLIN, left)) {
        long got = syscall(SYS_read, fd, job->answer + job->size, job->limit + 1 - job->size);
        if (got <= 0)
            return got == 0;
        job->size += (size_t)got;
    }
    return false;
}

/* A helper stuck in the kernel's driver cannot be killed, so even this wait has a limit. */
IN_CHILD static bool exited_cleanly(int program)
{
    const unsigned long child_signal = 1UL << (SIGCHLD - 1);
    int status;
    while (syscall(SYS_wait4, program, &status, WNOHANG, NULL) != program)
        if (syscall(SYS_rt_sigtimedwait, &child_signal, NULL, &(struct timespec){.tv_sec = 1},
                    KERNEL_SIGSET_SIZE) < 0)
            return false;
    return status == 0;
}

/* They must not run in a child. What the host ignores, as under nohup, stays ignored. */
IN_CHILD static void drop_hosts_handlers(void)
{
    for (int number = 1; number <= LAST_SIGNAL; number++) {
        unsigned long action[4] = {(unsigned long)SIG_DFL};
        if (number != SIGCHLD && number != SIGTERM)
            syscall(SYS_rt_sigaction, number, NULL, action, KERNEL_SIGSET_SIZE);
        if (action[0] != (unsigned long)SIG_IGN)
            syscall(SYS_rt_sigaction, number, (unsigned long[4]){(unsigned long)SIG_DFL}, NULL,
                    KERNEL_SIGSET_SIZE);
    }
}

/* exec would restore this process's exit signal, so it stays in between and never execs. */
IN_CHILD static int run_supervisor(void *data)
{
    struct supervision *job = data;
    job->supervisor = (pid_t)syscall(SYS_getpid);
    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    drop_hosts_handlers();
    /* Copies of the host's descriptors would hold its pipes and locks open. */
    if (syscall(SYS_close_range, 0, ~0U, 0) != 0)
        for (int fd = 0; fd < 1024; fd++)
            syscall(SYS_close, fd);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
    if (syscall(SYS_pipe2, job->input_pipe, O_CLOEXEC) != 0 ||
        syscall(SYS_pipe2, job->answer_pipe, O_CLOEXEC) != 0)
        return 1;

    int program = __clone(exec_program, job->stacks[0] + CHILD_STACK_SIZE,
                          CLONE_VM | CLONE_VFORK | SIGCHLD, job);
    if (program < 0)
        return 1;
    syscall(SYS_close, job->input_pipe[0]);
    syscall(SYS_close, job->answer_pipe[1]);
    struct timespec left = {.tv_sec = job->seconds};
    bool complete = write_input(job, &left) && read_answer(job, &left);
    if (!complete)
        syscall(SYS_kill, program, SIGKILL);
    job->succeeded = exited_cleanly(program) && complete;
    return 0;
}

void supervise(struct supervision *job)
{
    int supervisor =
        __clone(run_supervisor, job->stacks[1] + CHILD_STACK_SIZE, CLONE_VM | CLONE_VFORK, job);
    job->supervisor = 0;
    if (supervisor > 0)
        syscall(SYS_wait4, supervisor, NULL, __WCLONE, NULL);
}
