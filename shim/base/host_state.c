#include "base/host_state.h"

/* Sanitizers see what the shim has libc do, but not its own stores or atomic operations. */
#define IF_PRESENT __attribute__((weak, visibility("default")))
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
IF_PRESENT void __msan_scoped_disable_interceptor_checks(void);
IF_PRESENT void __msan_scoped_enable_interceptor_checks(void);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
IF_PRESENT void AnnotateIgnoreWritesBegin(const char *file, int line);
IF_PRESENT void AnnotateIgnoreWritesEnd(const char *file, int line);

#ifdef __SANITIZE_THREAD__
enum { HIDES_FROM_THREAD_SANITIZER = 0 };
#else
enum { HIDES_FROM_THREAD_SANITIZER = 1 };
#endif

struct host_state host_state_save(void)
{
    struct host_state state = {.saved_errno = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state.cancel_state);
    if (__msan_scoped_disable_interceptor_checks)
        __msan_scoped_disable_interceptor_checks();
    if (HIDES_FROM_THREAD_SANITIZER && AnnotateIgnoreWritesBegin && AnnotateIgnoreWritesEnd)
        AnnotateIgnoreWritesBegin("", 0);
    return state;
}

void host_state_restore(struct host_state state)
{
    if (HIDES_FROM_THREAD_SANITIZER && AnnotateIgnoreWritesBegin && AnnotateIgnoreWritesEnd)
        AnnotateIgnoreWritesEnd("", 0);
    if (__msan_scoped_enable_interceptor_checks)
        __msan_scoped_enable_interceptor_checks();
    pthread_setcancelstate(state.cancel_state, NULL);
    errno = state.saved_errno;
}

bool host_has_thread_sanitizer(void)
{
    return AnnotateIgnoreWritesBegin != NULL;
}
