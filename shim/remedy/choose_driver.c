#include "remedy/choose_driver.h"

#include "base/files.h"
#include "base/installation.h"
#include "base/settings.h"
#include "base/trust.h"
#include "diagnose/gather.h"
#include "diagnose/report.h"
#include "driver/alternatives.h"
#include "trace/record.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool choosing_makes_sense(const struct machine *machine)
{
    return remedy_allowed(REMEDY_CHOOSE_DRIVER) && machine_has_kernel_driver(machine) &&
           !gpus_hidden_on_purpose();
}

static char *probe_alternatives(const struct facts *facts, const char *preferred,
                                const struct search *search)
{
    /* Only successes are cached on disk, and one process may ask for the driver many times. */
    static atomic_bool gave_up[2];
    atomic_bool *name_gave_up = &gave_up[strcmp(facts->library_name, DRIVER_NAME) == 0];
    if (*name_gave_up || facts->driver.flaw == FLAW_NONE)
        return NULL;
    char *works = driver_that_works(&facts->driver, preferred, &facts->machine, search);
    *name_gave_up = !works;
    return works;
}

/* libcuda.so should be whatever libcuda.so.1 is: a second driver in one process helps nobody. */
// NOLINTNEXTLINE(misc-no-recursion): once, for the other name
static char *replace_link_name(const struct facts *facts, const struct need *need)
{
    if (facts->driver.flaw == FLAW_NONE)
        return NULL;
    struct driver_file twin = driver_file_picked(DRIVER_NAME, &facts->machine, need->search);
    const char *usable_twin = flaw_is_fatal(twin.flaw) ? NULL : twin.path;
    char *replacement;
    if (facts->driver.flaw == FLAW_ABSENT) {
        replacement =
            choose_library(&(struct need){DRIVER_NAME, need->needed_by, need->search}, true)
                .replacement;
        if (!replacement && usable_twin && path_is_trusted(usable_twin, geteuid()))
            replacement = strdup(usable_twin);
    } else {
        replacement = probe_alternatives(facts, usable_twin, need->search);
    }
    driver_file_free(&twin);
    return replacement;
}

static char *replace_jit_library(const struct facts *facts, const struct need *need)
{
    bool asked_by_driver = starts_with(path_name(need->needed_by), DRIVER_LINK_NAME);
    struct driver_file driver =
        asked_by_driver ? driver_file_judge(strdup(need->needed_by), &facts->machine)
                        : driver_file_picked(DRIVER_NAME, &facts->machine, need->search);
    char *replacement =
        jit_library_is_wrong(&facts->driver, &driver) ? own_jit_library(&driver) : NULL;
    driver_file_free(&driver);
    return replacement;
}

/* Healthy machines lack libcuda.so, and WSL's loader path lacks the JIT library. Whoever tries
 * such a name with dlopen usually has another to try, and would not have failed. */
static bool is_routine(const struct facts *facts, bool linked)
{
    return !linked && facts->driver.flaw == FLAW_ABSENT &&
           (facts->topic == TOPIC_JIT_LIBRARY ? facts->machine.wsl
                                              : strcmp(facts->library_name, DRIVER_NAME) != 0);
}

static void trace_choice(const struct facts *facts)
{
    static const char *const flaws[] = {"",
                                        ", older than the kernel module",
                                        ", newer than the kernel module",
                                        "",
                                        ", which is damaged",
                                        ", which is the stub",
                                        ", a Linux driver on WSL"};
    /* A program that finds no driver may go on asking. */
    enum { MOST_TRACED = 32 };
    static atomic_int count;
    if ((facts->driver.path || facts->replacement || settings()->trace_folder) &&
        count++ < MOST_TRACED)
        trace_decision("library", "for %s the loader finds %s%s%s%s", facts->library_name,
                       facts->driver.path ?: "nothing", flaws[facts->driver.flaw],
                       facts->replacement ? "; using " : "", facts->replacement ?: "");
}

// NOLINTNEXTLINE(misc-no-recursion)
struct choice choose_library(const struct need *need, bool linked)
{
    settings_check();
    bool jit = strcmp(need->name, JIT_NAME) == 0;
    if (object_named(need->name, NULL))
        return (struct choice){0};
    if (pinned_driver() && !jit)
        return (struct choice){.replacement = strdup(pinned_driver())};

    struct facts facts = {.topic = jit ? TOPIC_JIT_LIBRARY : TOPIC_DRIVER,
                          .repaired = true,
                          .machine = machine_read(),
                          .library_name = need->name};
    facts.driver = driver_file_judge(search_pick(need->search, need->name), &facts.machine);
    if (choosing_makes_sense(&facts.machine))
        facts.replacement = jit ? replace_jit_library(&facts, need)
                            : strcmp(need->name, DRIVER_LINK_NAME) == 0
                                ? replace_link_name(&facts, need)
                                : probe_alternatives(&facts, NULL, need->search);

    if (!linked || facts.driver.flaw != FLAW_NONE)
        trace_choice(&facts);
    if (facts.replacement && (!is_routine(&facts, linked) || settings()->log == LOG_CALLS) &&
        report_is_due(&facts)) {
        gather_basics(&facts, NULL);
        facts.package = package_owning(facts.driver.real_path);
        report(&facts);
    }
    struct choice choice = {facts.replacement,
                            !jit && !facts.replacement && flaw_stops_loader(facts.driver.flaw)};
    facts.replacement = NULL;
    facts_free(&facts);
    return choice;
}

static void preload_for(const struct need *need, void *data)
{
    struct preloads *preloads = data;
    struct choice choice = choose_library(need, true);
    bool link_name = strcmp(need->name, DRIVER_LINK_NAME) == 0;
    if (choice.unloadable)
        preloads->unloadable = link_name ? DRIVER_LINK_NAME : DRIVER_NAME;
    /* The loader matches a DT_NEEDED entry against the SONAMEs of what is loaded, and no driver
     * has the SONAME libcuda.so. The alias does, and needs libcuda.so.1 in turn. */
    if (strings_take(&preloads->paths, choice.replacement) && link_name)
        strings_take(&preloads->paths, trusted_installed_file(DRIVER_ALIAS_FILE));
}

struct preloads choose_for_needs(const char *path, const struct search *process)
{
    struct preloads preloads = {0};
    needs_walk(path, process, preload_for, &preloads);
    return preloads;
}

bool needs_may_go_wrong(void)
{
    if (pinned_driver())
        return true;
    struct machine machine = machine_read();
    if (!choosing_makes_sense(&machine))
        return false;

    static const char *const names[] = {DRIVER_NAME, DRIVER_LINK_NAME, JIT_NAME};
    struct search search = search_from((const void *)needs_may_go_wrong);
    bool flawed = false;
    for (size_t i = 0; !flawed && i < COUNT_OF(names); i++) {
        struct driver_file pick = driver_file_picked(names[i], &machine, &search);
        /* Many healthy machines have no JIT library on the path: the driver opens its own. */
        flawed = pick.flaw != FLAW_NONE && (pick.path || strcmp(names[i], JIT_NAME) != 0);
        driver_file_free(&pick);
    }
    bool repairable = flawed && driver_has_alternative(&machine, &search);
    search_free(&search);
    return repairable;
}
