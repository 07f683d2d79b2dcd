/* .Renviron is read too late for the loader, so the profile turns the shim on instead. */
#include "base/files.h"
#include "base/installation.h"
#include "base/output.h"
#include "common/json_text.h"
#include "setup/setup.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_LINE "# cudashim: begin (`cudashim setup rstudio --undo` removes this)"
#define LAST_LINE "# cudashim: end"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* R reads a JSON string as one of its own. */
static char *own_lines(void)
{
    char *library = installed_file(LIBRARY_FILE);
    json_t *path = json_string(library);
    char *quoted = json_dumps(path, JSON_ENCODE_ANY);
    char *lines =
        quoted ? string_format(FIRST_LINE
                               "\n"
                               "if (nzchar(system.file(package = \"cudashim\"))) "
                               "try(cudashim::activate()) else\n"
                               "  if (file.exists(%1$s)) "
                               "invisible(.C(dyn.load(%1$s)$cudashim_activate))\n" LAST_LINE "\n",
                               quoted)
               : NULL;
    if (!lines)
        output_line("cannot find " LIBRARY_FILE " under a path that R can read");
    free(quoted);
    json_decref(path);
    free(library);
    return lines;
}

/* New lines go first, ahead of any package that the profile loads. */
static char *with_lines(const char *profile, const char *lines)
{
    const char *start = strstr(profile, FIRST_LINE);
    const char *end = text_after(start, LAST_LINE);
    if (end) {
        end += *end == '\r';
        end += *end == '\n';
    } else if (!start) {
        start = end =
            profile + (starts_with(profile, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    }
    return end ? string_format("%.*s%s%s", (int)(start - profile), profile, lines, end) : NULL;
}

static bool change(const char *path, const char *profile, const char *lines)
{
    char *changed = with_lines(profile, lines);
    bool same = changed && strcmp(changed, profile) == 0;
    bool done = changed && (same || setting_save(path, changed));
    if (!changed)
        output_line("%s has cudashim's first line without its last; remove it by hand", path);
    else if (done)
        setting_show(same     ? "Nothing needs to change in"
                     : *lines ? "Added to"
                              : "Removed cudashim's lines from",
                     path, same || !*lines ? NULL : lines);
    if (done && *lines)
        puts("It holds for new R sessions, unless a project has an .Rprofile of its own.");
    free(changed);
    return done;
}

bool set_up_rstudio(bool undo)
{
    const char *chosen = getenv("R_PROFILE_USER");
    const char *in_home = !chosen || !*chosen         ? "/.Rprofile"
                          : starts_with(chosen, "~/") ? chosen + 1
                                                      : NULL;
    char *path = in_home ? string_format("%s%s", getenv("HOME") ?: "~", in_home) : strdup(chosen);
    size_t size = 0;
    char *profile = file_read(path, 16 << 20, &size);
    bool readable = profile ? strlen(profile) == size : errno == ENOENT;
    if (!readable)
        output_line("cannot read %s: %s", path, profile ? "it is not plain text" : strerror(errno));
    char *lines = !readable ? NULL : undo ? strdup("") : own_lines();
    bool done = lines && change(path, profile ? profile : "", lines);
    free(lines);
    free(profile);
    free(path);
    return done;
}
