#include "remedy/choose_driver.h"

#include "base/files.h"
#include "base/installation.h"
#include "base/settings.h"
#include "base/trust.h"
#include "driver/alternatives.h"
#include "trace/record.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What the loader would do with one request. */
struct prospect {
    const struct need *need;
    const struct machine *machine;
    struct driver_file pick;
};

static bool choosing_makes_sense(const struct machine *machine)
{
    return remedy_allowed(REMEDY_CHOOSE_DRIVER) && machine_has_kernel_driver(machine) &&
           !gpus_hidden_on_purpose();
}

static bool asks_for(const struct need *need, const char *name)
{
    return strcmp(need->name, name) == 0;
}

static char *probe_alternatives(const struct prospect *prospect, const char *preferred)
{
    /* Only successes are cached on disk, and one process may ask for the driver many times. */
    static atomic_bool gave_up[2];
    atomic_bool *name_gave_up = &gave_up[asks_for(prospect->need, DRIVER_NAME)];
    if (*name_gave_up || prospect->pick.flaw == FLAW_NONE)
        return NULL;
    char *works =
        driver_that_works(&prospect->pick, preferred, prospect->machine, prospect->need->search);
    *name_gave_up = !works;
    return works;
}

/* libcuda.so should be whatever libcuda.so.1 is: a second driver in one process helps nobody. */
// NOLINTNEXTLINE(misc-no-recursion): once, for the other name
static char *replace_link_name(const struct prospect *prospect, struct choices *choices)
{
    const struct need *need = prospect->need;
    if (prospect->pick.flaw == FLAW_NONE)
        return NULL;
    struct driver_file twin = driver_file_picked(DRIVER_NAME, prospect->machine, need->search);
    const char *usable_twin = flaw_is_fatal(twin.flaw) ? NULL : twin.path;
    char *replacement;
    if (prospect->pick.flaw == FLAW_ABSENT) {
        const char *chosen =
            choose_library(&(struct need){DRIVER_NAME, need->needed_by, need->search}, true,
                           choices)
                ->replacement;
        if (!chosen && path_is_trusted(usable_twin, geteuid()))
            chosen = usable_twin;
        replacement = string_copy(chosen);
    } else {
        replacement = probe_alternatives(prospect, usable_twin);
    }
    driver_file_free(&twin);
    return replacement;
}

static char *replace_jit_library(const struct prospect *prospect)
{
    const struct need *need = prospect->need;
    bool asked_by_driver = starts_with(path_name(need->needed_by), DRIVER_LINK_NAME);
    struct driver_file driver =
        asked_by_driver ? driver_file_judge(strdup(need->needed_by), prospect->machine)
                        : driver_file_picked(DRIVER_NAME, prospect->machine, need->search);
    char *replacement =
        jit_library_is_wrong(&prospect->pick, &driver) ? own_jit_library(&driver) : NULL;
    driver_file_free(&driver);
    return replacement;
}

/* Healthy machines lack libcuda.so, and WSL's loader path lacks the JIT library. Whoever tries
 * such a name with dlopen usually has another to try, and would not have failed. */
static bool is_routine(const struct prospect *prospect, bool linked)
{
    return !linked && prospect->pick.flaw == FLAW_ABSENT &&
           (asks_for(prospect->need, JIT_NAME) ? prospect->machine->wsl
                                               : !asks_for(prospect->need, DRIVER_NAME));
}

static void trace_choice(const struct choice *choice, enum flaw flaw)
{
    static const char flaws[][32] = {"",
                                     ", older than the kernel module",
                                     ", newer than the kernel module",
                                     "",
                                     ", which is damaged",
                                     ", which is the stub",
                                     ", a Linux driver on WSL"};
    /* A program that finds no driver may go on asking. */
    enum { MOST_TRACED = 32 };
    static atomic_int count;
    if ((choice->picked || choice->replacement || settings()->trace_folder) &&
        count++ < MOST_TRACED)
        trace_decision("library", "for %s the loader finds %s%s%s%s", choice->name,
                       choice->picked ?: "nothing", flaws[flaw],
                       choice->replacement ? "; using " : "", choice->replacement ?: "");
}

// NOLINTNEXTLINE(misc-no-recursion)
static struct choice choose(const struct need *need, bool linked, struct choices *choices)
{
    struct choice choice = {.name = driver_library_name(need->name)};
    bool jit = asks_for(need, JIT_NAME);
    if (object_named(need->name, NULL))
        return choice;
    if (pinned_driver() && !jit)
        return (struct choice){choice.name, .replacement = strdup(pinned_driver()),
                               .routine = true};

    struct machine machine = machine_read();
    struct prospect prospect = {need, &machine,
                                driver_file_judge(search_pick(need->search, need->name), &machine)};
    if (choosing_makes_sense(&machine))
        choice.replacement = jit ? replace_jit_library(&prospect)
                             : asks_for(need, DRIVER_LINK_NAME)
                                 ? replace_link_name(&prospect, choices)
                                 : probe_alternatives(&prospect, NULL);
    choice.picked = prospect.pick.path;
    choice.unloadable = !jit && !choice.replacement && flaw_stops_loader(prospect.pick.flaw);
    choice.routine = is_routine(&prospect, linked) && settings()->log != LOG_CALLS;
    if (!linked || prospect.pick.flaw != FLAW_NONE)
        trace_choice(&choice, prospect.pick.flaw);
    free(prospect.pick.real_path);
    return choice;
}

// NOLINTNEXTLINE(misc-no-recursion)
const struct choice *choose_library(const struct need *need, bool linked, struct choices *choices)
{
    struct choice choice = choose(need, linked, choices);
    choices->made[choices->count] = choice;
    return &choices->made[choices->count++];
}

static void preload_for(const struct need *need, void *data)
{
    struct choices *choices = data;
    const struct choice *choice = choose_library(need, true, choices);
    /* The loader matches a DT_NEEDED entry against the SONAMEs of what is loaded, and no driver
     * has the SONAME libcuda.so. The alias does, and needs libcuda.so.1 in turn. */
    if (strings_add(&choices->preloads, choice->replacement) && asks_for(need, DRIVER_LINK_NAME))
        strings_take(&choices->preloads, trusted_installed_file(DRIVER_ALIAS_FILE));
}

struct choices choose_for_needs(const char *path, const struct search *process)
{
    struct choices choices = {.count = 0};
    needs_walk(path, process, preload_for, &choices);
    return choices;
}

void choices_free(struct choices *choices)
{
    for (size_t i = 0; i < choices->count; i++) {
        free(choices->made[i].picked);
        free(choices->made[i].replacement);
    }
    strings_free(&choices->preloads);
}

bool needs_may_go_wrong(void)
{
    if (pinned_driver())
        return true;
    struct machine machine = machine_read();
    if (!choosing_makes_sense(&machine))
        return false;

    struct search search = search_from((const void *)needs_may_go_wrong);
    bool flawed = false;
    for (size_t i = 0; !flawed && i < DRIVER_LIBRARY_COUNT; i++) {
        const char *name = driver_library_names[i];
        struct driver_file pick = driver_file_picked(name, &machine, &search);
        /* Many healthy machines have no JIT library on the path: the driver opens its own. */
        flawed = pick.flaw != FLAW_NONE && (pick.path || strcmp(name, JIT_NAME) != 0);
        driver_file_free(&pick);
    }
    bool repairable = flawed && driver_has_alternative(&machine, &search);
    search_free(&search);
    return repairable;
}

char *better_than_loaded_driver(void)
{
    struct machine machine = machine_read();
    if (!object_named(DRIVER_NAME, NULL) || !machine_has_kernel_driver(&machine))
        return NULL;
    struct search search = search_from(NULL);
    struct driver_file loaded = driver_file_picked(DRIVER_NAME, &machine, &search);
    char *better =
        loaded.flaw != FLAW_NONE ? driver_that_works(&loaded, NULL, &machine, &search) : NULL;
    driver_file_free(&loaded);
    search_free(&search);
    return better;
}
