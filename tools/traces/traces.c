#include "traces/traces.h"

#include "base/cuda_api.h"
#include "base/files.h"
#include "base/patterns.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct place {
    uint64_t time;
    uint32_t process;
    uint32_t index;
};

/* A block that is being read. */
struct cursor {
    uint64_t time; /* of the event at `at` */
    size_t at;
    struct process *process;
    union {
        struct block block;
        char bytes[BLOCK_SIZE];
    };
};

static void *need(void *memory)
{
    if (!memory) {
        output_line(OUT_OF_MEMORY);
        exit(1);
    }
    return memory;
}

/* Doubles the array whenever `count` reaches a power of two. */
static void *with_room(void *array, size_t count, size_t item_size)
{
    return count & (count - 1) ? array : need(realloc(array, (count ? 2 * count : 1) * item_size));
}

static const struct event *event_at(const struct cursor *cursor)
{
    return (const struct event *)(cursor->bytes + cursor->at);
}

static void index_blocks(struct traces *traces, struct process *process)
{
    struct cursor cursor;
    int fd = open(process->path, O_RDONLY | O_CLOEXEC);
    for (uint32_t index = 1; index < process->header.block_count; index++) {
        struct block *block = &cursor.block;
        bool lasting =
            pread(fd, block, sizeof *block, (off_t)index * BLOCK_SIZE) != sizeof *block ||
            !block->thread;
        if (lasting && !process_read_block(process, fd, index, block))
            continue;
        for (cursor.at = sizeof *block; lasting && cursor.at < block->used;
             cursor.at += event_at(&cursor)->size)
            process_learn(process, event_at(&cursor));
        traces->places = with_room(traces->places, traces->place_count, sizeof *traces->places);
        traces->places[traces->place_count++] =
            (struct place){block->time, (uint32_t)traces->count, index};
    }
    close(fd);
    const char *pattern = traces->selection.calls;
    for (size_t i = 0; i < MAX_CALL_KINDS; i++)
        if (process->calls[i])
            process->calls[i]->selected =
                !pattern || fnmatch(pattern, process->calls[i]->names.name, 0) == 0;
}

static bool add_file(struct traces *traces, const char *path)
{
    struct process *process = need(malloc(sizeof *process));
    const char *problem = process_open(process, path);
    const struct selection *wanted = &traces->selection;
    if (problem)
        output_line("cannot read %s: %s", path, problem);
    if (problem || !process->header.version ||
        (wanted->pid && wanted->pid != process->header.pid) ||
        (wanted->rank != NO_RANK && wanted->rank != process->header.rank)) {
        process_free(process);
        free(process);
    } else {
        process->index = traces->count;
        index_blocks(traces, process);
        traces->processes = with_room(traces->processes, traces->count, sizeof *traces->processes);
        traces->processes[traces->count++] = process;
    }
    return !problem;
}

static int compare_places(const void *one, const void *other)
{
    uint64_t a = ((const struct place *)one)->time;
    uint64_t b = ((const struct place *)other)->time;
    return (a > b) - (a < b);
}

bool traces_open(struct traces *traces, char *const *paths, struct selection selection)
{
    *traces = (struct traces){.selection = selection};
    bool any = false;
    for (; *paths; paths++) {
        struct strings files = {0};
        struct stat status;
        if (stat(*paths, &status) == 0 && S_ISDIR(status.st_mode))
            paths_matching(&files, *paths, "*" TRACE_SUFFIX);
        else
            strings_add(&files, *paths);
        if (!files.count)
            output_line("%s holds no trace; a process that never asks for CUDA leaves none",
                        *paths);
        for (size_t i = 0; i < files.count; i++)
            any |= add_file(traces, files.items[i]);
        strings_free(&files);
    }
    if (traces->place_count) {
        qsort(traces->places, traces->place_count, sizeof *traces->places, compare_places);
        traces->first_time = traces->places[0].time;
    }
    return any;
}

void traces_free(struct traces *traces)
{
    for (size_t i = 0; i < traces->count; i++) {
        process_free(traces->processes[i]);
        free(traces->processes[i]);
    }
    free(traces->processes);
    free(traces->places);
}

bool call_has_failed(const struct event *call)
{
    return call->result != CUDA_SUCCESS && call->result != CUDA_ERROR_NOT_READY;
}

static uint64_t as_nanoseconds(const struct process *process, uint64_t ticks)
{
    double time = (double)(int64_t)ticks * process->header.nanoseconds_per_tick;
    return time > 0 && time < 1e18 ? (uint64_t)(int64_t)time : 0;
}

/* False at the block's end. */
static bool move_to(struct cursor *cursor, size_t at)
{
    cursor->at = at;
    if (at >= cursor->block.used)
        return false;
    cursor->time = cursor->block.time +
                   as_nanoseconds(cursor->process, event_at(cursor)->start - cursor->block.ticks);
    return true;
}

static struct cursor *open_cursor(const struct traces *traces, const struct place *place)
{
    struct cursor *cursor = need(malloc(sizeof *cursor));
    cursor->process = traces->processes[place->process];
    /* There may be more files than descriptors. */
    int fd = open(cursor->process->path, O_RDONLY | O_CLOEXEC);
    bool read = process_read_block(cursor->process, fd, place->index, &cursor->block);
    close(fd);
    if (read && move_to(cursor, sizeof cursor->block))
        return cursor;
    free(cursor);
    return NULL;
}

static void offer(const struct traces *traces, const struct cursor *cursor, moment_function *visit,
                  void *context)
{
    const struct event *event = event_at(cursor);
    struct process *process = cursor->process;
    struct call_info *call = process_call(process, event);
    if (call && call->selected && (!traces->selection.failed_only || call_has_failed(event)))
        visit(&(struct moment){process, event, call, cursor->block.thread, cursor->time,
                               as_nanoseconds(process, event->duration)},
              context);
    else if (event->kind == EVENT_NOTE && !traces->selection.calls)
        visit(&(struct moment){process, event, NULL, (int)event->duration, cursor->time, 0},
              context);
    else if (!call && event->kind >= FIRST_CALL && !process->damage)
        process->damage = strdup("has calls whose names are lost");
}

/* The cursor with the earliest event is first. */
struct heap {
    struct cursor **items;
    size_t count;
};

static void heap_add(struct heap *heap, struct cursor *cursor)
{
    size_t at = heap->count++;
    for (; at && heap->items[(at - 1) / 2]->time > cursor->time; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = cursor;
}

static void heap_replace_first(struct heap *heap, struct cursor *cursor)
{
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && heap->items[child + 1]->time < heap->items[child]->time;
        if (heap->items[child]->time >= cursor->time)
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = cursor;
}

static void show_progress(const struct traces *traces, size_t done)
{
    enum { FEWEST_BLOCKS = 4096, WIDTH = 40 };
    size_t total = traces->place_count;
    if (!traces->shows_progress || total < FEWEST_BLOCKS ||
        (done < total && done % (total / WIDTH)))
        return;
    if (done < total)
        fprintf(stderr, "\r[%-*.*s] %zu%%", WIDTH, (int)(done * WIDTH / total),
                "########################################", done * 100 / total);
    else
        fputs("\r\033[K", stderr);
}

void traces_visit(struct traces *traces, bool in_order, moment_function *visit, void *context)
{
    struct heap heap = {need(calloc(traces->place_count + 1, sizeof *heap.items)), 0};
    for (size_t next = 0; next < traces->place_count || heap.count;) {
        struct cursor *cursor = heap.count ? heap.items[0] : NULL;
        if (!cursor ||
            (in_order && next < traces->place_count && traces->places[next].time <= cursor->time)) {
            cursor = open_cursor(traces, &traces->places[next++]);
            if (cursor)
                heap_add(&heap, cursor);
            show_progress(traces, next);
            continue;
        }
        offer(traces, cursor, visit, context);
        if (move_to(cursor, cursor->at + event_at(cursor)->size)) {
            heap_replace_first(&heap, cursor);
        } else {
            heap_replace_first(&heap, heap.items[--heap.count]);
            free(cursor);
        }
    }
    free(heap.items);
}
