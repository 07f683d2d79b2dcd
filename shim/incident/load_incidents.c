#include "incident/load_incidents.h"

#include "base/files.h"
#include "base/objects.h"
#include "incident/driver_incidents.h"
#include "incident/policy.h"
#include "loader/load_error.h"

bool load_failure_concerns_cuda(const char *error)
{
    if (!diagnoses_are_wanted())
        return false;
    struct load_error read = load_error_read(error);
    /* A failed dlsym reads like a library's missing symbol, but its file is loaded. */
    bool concerns = read.library && !(read.asker && object_named(read.asker, NULL));
    load_error_free(&read);
    return concerns || load_error_driver_name(error);
}

void report_load_failure(const char *error, const void *caller)
{
    const char *driver_name = load_error_driver_name(error);
    struct load_error read = load_error_read(error);
    if (driver_name) {
        process_view_save(VIEW_AT_DRIVER, caller);
        report_unloadable_driver(driver_name, caller);
    } else if (read.library) {
        /* PyTorch answers this failure by loading the library from its own wheels. */
        report_if_program_fails(&(struct incident){INCIDENT_LIBRARY_UNLOADABLE, .call = "dlopen",
                                                   .library_name = read.library,
                                                   .loader_error = error, .caller = caller},
                                WORK_LIBRARY, read.asker ? path_name(read.asker) : read.library);
    }
    load_error_free(&read);
}
