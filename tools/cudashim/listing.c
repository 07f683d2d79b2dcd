#include "cudashim/listing.h"

#include "base/output.h"
#include "common/json_text.h"
#include "common/verdict.h"
#include "image/versions.h"

#include <stdlib.h>
#include <string.h>

struct row {
    struct entry entry;
    size_t number; /* among the entries of its kind, as cuobjdump -all counts */
    size_t module;
    bool relocatable;
    size_t count;
};

struct rows {
    struct row *items;
    size_t count;
};

static const char *kind_name(int kind)
{
    return kind == ENTRY_PTX     ? "ptx"
           : kind == ENTRY_CUBIN ? "cubin"
           : kind == ENTRY_LTO   ? "lto-ir"
                                 : "other";
}

static const char *const packing_names[] = {"none", "lz4", "zstd"};

static struct rows list_rows(const struct input *input)
{
    struct rows rows = {0};
    size_t numbers[3] = {0};
    FILE *stream = open_memstream((char **)&rows.items, &rows.count);
    for (size_t i = 0; stream && i < input->count; i++) {
        struct entries entries = entries_of((struct image){input->images[i].bytes, NULL});
        for (struct entry entry; entries_next(&entries, &entry);) {
            size_t number = ++numbers[entry.kind <= ENTRY_CUBIN ? entry.kind : 0];
            fwrite(&(struct row){entry, number, i + 1, input->images[i].relocatable, 1},
                   sizeof(struct row), 1, stream);
        }
    }
    if (!stream || ferror(stream) || fclose(stream) != 0) {
        output_line(OUT_OF_MEMORY);
        exit(1);
    }
    rows.count /= sizeof *rows.items;
    return rows;
}

static int compare_rows(const void *one, const void *other)
{
    const struct entry *a = &((const struct row *)one)->entry;
    const struct entry *b = &((const struct row *)other)->entry;
    const int differences[] = {b->kind - a->kind, a->target.sm - b->target.sm,
                               *a->target.suffix - *b->target.suffix, a->version - b->version,
                               (int)a->packing - (int)b->packing};
    for (size_t i = 0; i < COUNT_OF(differences); i++)
        if (differences[i])
            return differences[i];
    return 0;
}

static void merge_alike(struct rows *rows)
{
    qsort(rows->items, rows->count, sizeof *rows->items, compare_rows);
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++) {
        if (kept && compare_rows(&rows->items[kept - 1], &rows->items[i]) == 0) {
            rows->items[kept - 1].count++;
            rows->items[kept - 1].entry.unpacked_size += rows->items[i].entry.unpacked_size;
        } else {
            rows->items[kept++] = rows->items[i];
        }
    }
    rows->count = kept;
}

static void print_row(const struct row *row, bool every_entry)
{
    const struct entry *entry = &row->entry;
    char target[32];
    char version[32] = "";
    snprintf(target, sizeof target, "sm_%d%s", entry->target.sm, entry->target.suffix);
    if (entry->kind == ENTRY_PTX)
        snprintf(version, sizeof version, "%d.%d", PTX_PARTS(entry->version));
    printf("  %-6s %7zu  %-8s %-7s %-7s %12zu", kind_name(entry->kind),
           every_entry ? row->number : row->count, target, version, packing_names[entry->packing],
           entry->unpacked_size);
    char *options = every_entry && entry->options.size
                        ? strndup(entry->options.data, entry->options.size)
                        : NULL;
    if (options) {
        fputs("  ", stdout);
        write_escaped(stdout, options);
    }
    free(options);
    putchar('\n');
}

void print_listing(const struct input *input, const struct platform *platform, bool every_entry)
{
    struct rows rows = list_rows(input);
    write_escaped(stdout, input->path);
    printf(": %s%s\n", input->format, rows.count || input->problem ? "" : " without GPU code");
    if (rows.count)
        printf("  %-6s %7s  %-8s %-7s %-7s %12s%s\n", "kind", every_entry ? "number" : "count",
               "target", "version", "packing", "bytes", every_entry ? "  options" : "");
    if (!every_entry)
        merge_alike(&rows);
    for (size_t i = 0; i < rows.count; i++)
        print_row(&rows.items[i], every_entry);

    for (size_t i = 0; rows.count && !input->problem && i < platform->gpu_count; i++) {
        struct file_verdict verdict = judge_file(input, platform->gpus[i], platform);
        printf("  on sm_%d with ", platform->gpus[i]);
        if (platform->cuda == ANY_DRIVER)
            printf("a driver that is new enough: %s", verdict.sentence);
        else
            printf("a CUDA %d.%d driver: %s", CUDA_PARTS(platform->cuda), verdict.sentence);
        if (verdict.modules_without_code && verdict.modules_without_code < verdict.modules)
            printf(" (%zu of %zu modules have none)", verdict.modules_without_code,
                   verdict.modules);
        if (verdict.cause)
            printf("\n  more: cudashim explain %s", verdict.cause);
        putchar('\n');
    }
    free(rows.items);
}

static json_t *row_as_json(const struct row *row)
{
    const struct entry *entry = &row->entry;
    char *options = strndup(entry->options.size ? entry->options.data : "", entry->options.size);
    json_t *options_text = text_as_json(options);
    free(options);
    return json_pack(
        "{ss sI sI sb so so? ss sI so}", "kind", kind_name(entry->kind), "number",
        (json_int_t)row->number, "module", (json_int_t)row->module, "relocatable", row->relocatable,
        "target", json_sprintf("sm_%d%s", entry->target.sm, entry->target.suffix), "ptx_version",
        entry->kind == ENTRY_PTX ? json_sprintf("%d.%d", PTX_PARTS(entry->version)) : NULL,
        "packing", packing_names[entry->packing], "bytes", (json_int_t)entry->unpacked_size,
        "options", options_text);
}

json_t *listing_as_json(const struct input *input, const struct platform *platform)
{
    struct rows rows = list_rows(input);
    json_t *entries = json_array();
    json_t *verdicts = json_array();
    for (size_t i = 0; i < rows.count; i++)
        json_array_append_new(entries, row_as_json(&rows.items[i]));
    for (size_t i = 0; !input->problem && i < platform->gpu_count; i++) {
        struct file_verdict verdict = judge_file(input, platform->gpus[i], platform);
        json_t *driver = cuda_as_json(platform->cuda == ANY_DRIVER ? 0 : platform->cuda);
        json_array_append_new(verdicts,
                              json_pack("{so so? ss ss? sI sI}", "gpu",
                                        json_sprintf("sm_%d", platform->gpus[i]), "driver", driver,
                                        "verdict", verdict.id, "cause", verdict.cause, "modules",
                                        (json_int_t)verdict.modules, "modules_without_code",
                                        (json_int_t)verdict.modules_without_code));
    }
    free(rows.items);
    return json_pack("{so ss? ss? so so}", "path", text_as_json(input->path), "format",
                     input->count || !input->problem ? input->format : NULL, "problem",
                     input->problem, "entries", entries, "verdicts", verdicts);
}
