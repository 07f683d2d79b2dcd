#include "doctor/checkup.h"

#include "base/helper_call.h"
#include "base/installation.h"
#include "diagnose/causes.h"
#include "doctor/environments.h"
#include "image/versions.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/utsname.h>

struct facts checkup_facts(const struct checkup *checkup, enum topic topic)
{
    struct facts facts = {.topic = topic, .driver_cuda = checkup->platform.cuda};
    gather_basics(&facts, checkup->view->program);
    gather_pick(&facts, DRIVER_NAME, checkup->view);
    return facts;
}

void checkup_list(struct checkup *checkup, const char *list, json_t *item)
{
    json_array_append_new(json_object_get(checkup->result, list), item);
}

/* Keeps the worst first, and each cause once. Among equals, the driver's come before the build's,
 * as they do in the tables. */
static void add_finding(struct checkup *checkup, const struct cause *cause,
                        const struct facts *facts, enum severity severity)
{
    json_t *list =
        json_object_get(checkup->result, severity == SEVERITY_NOTE ? "notes" : "findings");
    size_t place = 0;
    size_t i;
    json_t *other;
    json_array_foreach(list, i, other)
    {
        struct message said = message_from_json(other);
        const struct cause *said_cause = cause_named(said.cause);
        if (said_cause == cause && said.severity <= severity)
            return;
        place += said.severity < severity ||
                 (said.severity == severity && cause_rank(said_cause) < cause_rank(cause));
    }
    struct message message = cause_message(cause, facts, severity);
    json_array_insert_new(list, place, message_as_json(&message));
    message_free(&message);
    if (severity == SEVERITY_ERROR)
        json_object_set_new(checkup->result, "healthy", json_false());
}

bool checkup_judge(struct checkup *checkup, const struct facts *facts, enum severity severity)
{
    const struct cause *cause = cause_judge(facts, NULL);
    if (cause)
        add_finding(checkup, cause, facts, severity);
    return cause != NULL;
}

void checkup_judge_all(struct checkup *checkup, const struct facts *facts, enum severity severity)
{
    for (const struct cause *cause = NULL; (cause = cause_judge(facts, cause));)
        add_finding(checkup, cause, facts, severity);
}

static json_t *machine_as_json(const struct facts *facts, const struct process_view *view)
{
    static const char *const containers[] = {NULL, "docker", "podman", "apptainer", "kubernetes"};
    const struct machine *machine = &facts->machine;
    struct utsname kernel = {0};
    uname(&kernel);
    return json_pack("{ss so so ss ss? ss? sb so so}", "kind",
                     machine->wsl      ? "wsl"
                     : machine->jetson ? "jetson"
                                       : "linux",
                     "system", text_as_json(*facts->here.system ? facts->here.system : NULL),
                     "kernel", text_as_json(kernel.release), "processor", kernel.machine,
                     "kernel_module", *machine->module_version ? machine->module_version : NULL,
                     "container", containers[facts->here.container], "slurm_job",
                     facts->here.slurm_job, "library_path", text_as_json(view->library_path),
                     "preloads", text_as_json(view->preloads));
}

bool checkup_is_possible(void)
{
    if (!helper_path())
        output_line(HELPER_FILE " is missing from this installation, or others can change it");
    return helper_path() != NULL;
}

static void *try_driver(void *data)
{
    struct checkup *checkup = data;
    struct driver_file driver =
        driver_file_picked(DRIVER_NAME, &checkup->machine, &checkup->view->search);
    if (machine_has_nvidia_hardware(&checkup->machine) && !gpus_hidden_on_purpose() &&
        !flaw_stops_loader(driver.flaw))
        checkup->exam = examine(driver.path, DEPTH_KERNEL, checkup->view->preloads);
    driver_file_free(&driver);
    return NULL;
}

json_t *checkup_run(const struct process_view *view)
{
    struct checkup checkup = {.view = view, .machine = machine_read()};
    pthread_t trial;
    bool in_parallel = pthread_create(&trial, NULL, try_driver, &checkup) == 0;

    struct facts facts = checkup_facts(&checkup, TOPIC_DRIVER);
    checkup.result =
        json_pack("{si ss sb so s[] sn s[] s[] s[] s[] s[]}", "schema", 1, "cudashim",
                  CUDASHIM_VERSION, "healthy", true, "machine", machine_as_json(&facts, view),
                  "drivers", "trial", "gpus", "toolkits", "environments", "findings", "notes");
    facts_free(&facts);
    list_drivers(&checkup);
    check_builds(&checkup);
    struct environments environments = environments_find(view);

    if (in_parallel)
        pthread_join(trial, NULL);
    else
        try_driver(&checkup);
    checkup.platform = checkup.exam.platform;
    checkup.platform.ptx_limit = ptx_limit_of(checkup.platform.cuda) ?: INT_MAX;
    check_driver(&checkup);
    check_environments(&checkup, &environments);
    environments_free(&environments);
    return checkup.result;
}
