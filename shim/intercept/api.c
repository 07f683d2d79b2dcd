/* The functions of cudashim.h. */
#include "base/host_state.h"
#include "base/installation.h"
#include "base/output.h"
#include "base/preloads.h"
#include "base/settings.h"
#include "diagnose/start_failures.h"
#include "intercept/repoint.h"
#include "loader/process_view.h"

#pragma GCC visibility push(default)
#include "cudashim.h"
#pragma GCC visibility pop

static bool activate_here_and_in_children(void)
{
    if (!repoint_to_shim()) {
        output_line(
            "cannot be turned on in a running process here (%m); start it with `cudashim run`");
        return false;
    }
    struct strings preloads = {0};
    if (preloads_with_shim(&preloads, LIBRARY_FILE))
        variable_set_list("LD_PRELOAD", &preloads);
    strings_free(&preloads);
    return true;
}

enum cudashim_state cudashim_activate(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct host_state host = host_state_save();
    pthread_mutex_lock(&lock);
    settings_check();
    enum cudashim_state state = !shim_is_in_place() && !activate_here_and_in_children()
                                    ? CUDASHIM_FAILED
                                : explain_if_too_late() ? CUDASHIM_NEEDS_RESTART
                                                        : CUDASHIM_ACTIVE;
    pthread_mutex_unlock(&lock);
    host_state_restore(host);
    return state;
}

void cudashim_send_to_function(int (*sink)(const char *text))
{
    output_redirect_to_function(sink);
}

void cudashim_send_to_descriptor(int descriptor)
{
    output_redirect_to_descriptor(descriptor);
}

const char *cudashim_command(void)
{
    static char *_Atomic path;
    if (!path)
        path = trusted_installed_file(COMMAND_FILE);
    return path;
}

int cudashim_save_view(const char *path)
{
    return process_view_write(path, NULL) ? 0 : -1;
}
