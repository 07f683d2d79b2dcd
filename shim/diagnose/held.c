#include "diagnose/held.h"

#include "base/host_state.h"
#include "base/output.h"
#include "base/settings.h"
#include "trace/record.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

struct held {
    struct message message;
    char *text;
    bool (*matters)(void);
    pid_t process; /* a forked child inherits the message, but not the failure */
    struct held *sent_before;
};

static struct held *_Atomic slots[HOLD_COUNT];

/* Allocates and frees nothing, because the program may have aborted inside malloc. Returns the
 * last one sent. */
static const struct held *send_all(void)
{
    static struct held *volatile taken[HOLD_COUNT]; /* so that a leak checker finds them */
    struct host_state host = host_state_save();
    struct held *last = NULL;
    for (int slot = 0; slot < HOLD_COUNT; slot++) {
        struct held *held = taken[slot] = atomic_exchange(&slots[slot], NULL);
        if (!held || held->process != getpid() || (held->matters && !held->matters()))
            continue;
        if (held->text)
            output_send_to_standard_error(held->text);
        held->sent_before = last;
        last = held;
    }
    host_state_restore(host);
    return last;
}

static void on_program_exit(int status, void *unused)
{
    (void)unused;
    const struct held *last = status != 0 ? send_all() : NULL;
    for (const struct held *held = last; held; held = held->sent_before)
        message_record(&held->message, SEVERITY_ERROR);
    if (last)
        trace_save(SAVED_FAILURES);
}

/* The default action is back, and ends the program when this returns. */
static void on_abort(int number)
{
    send_all();
    raise(number);
}

static void watch_for_failure(void)
{
    static atomic_bool watching;
    if (atomic_exchange(&watching, true))
        return;
    on_exit(on_program_exit, NULL);
    struct sigaction current;
    if (settings()->run_pid && sigaction(SIGABRT, NULL, &current) == 0 &&
        current.sa_handler == SIG_DFL)
        sigaction(
            SIGABRT,
            &(struct sigaction){.sa_handler = on_abort, .sa_flags = (int)SA_RESETHAND | SA_ONSTACK},
            NULL);
}

static void replace(enum hold slot, struct held *held)
{
    struct held *old = atomic_exchange(&slots[slot], held);
    if (old) {
        message_free(&old->message);
        free(old->text);
    }
    free(old);
}

void held_keep(enum hold slot, struct message *message, char *text, bool (*matters)(void))
{
    watch_for_failure();
    struct held *held = malloc(sizeof *held);
    if (held) {
        *held = (struct held){*message, text, matters, getpid(), NULL};
    } else {
        message_free(message);
        free(text);
    }
    replace(slot, held);
}

void held_drop(enum hold slot)
{
    if (atomic_load_explicit(&slots[slot], memory_order_relaxed))
        replace(slot, NULL);
}
