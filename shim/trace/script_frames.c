#include "trace/script_frames.h"

#include "base/files.h"
#include "base/objects.h"
#include "base/readable.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_FRAMES = 24, MOST_STEPS = 200, LONGEST_TEXT = 300 };

static const void *pointer_at(const void *base, size_t offset)
{
    const void *const *place = (const void *)((uintptr_t)base + offset);
    return base && memory_is_readable(place, sizeof *place) ? *place : NULL;
}

/* Up to 3.12, Python exports what its fault handler uses: `  File "x.py", line 3 in f`. */
static void add_dumped_frames(struct strings *frames, void (*dump)(int, const void *),
                              const void *thread)
{
    int ends[2];
    /* The linker keeps pipe2 itself from libunwind. */
    if (syscall(SYS_pipe2, ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return;
    dump(ends[1], thread);
    close(ends[1]);
    char *text = descriptor_read(ends[0], SIZE_MAX / 2, NULL);
    close(ends[0]);
    for (char *rest = text, *line; frames->count < MOST_FRAMES && (line = strsep(&rest, "\n"));) {
        const char *file = text_after(line, "File \"");
        const char *function = text_after(text_after(file, "\", line "), " in ");
        if (file && function)
            strings_take(frames, string_format("%.*s:%d %s", (int)strcspn(file, "\""), file,
                                               number_after(file, "\", line "), function));
    }
    free(text);
}

/* The layout of Python 3.13 and 3.14. Each step checks a type, so another layout gives nothing. */
enum {
    THREAD_FRAME = 72,
    FRAME_CODE = 0,
    FRAME_PREVIOUS = 8,
    OBJECT_TYPE = 8,
    CODE_FILE = 112,
    CODE_NAME = 120,
    TEXT_LENGTH = 16,
    TEXT_STATE = 32,
    ASCII_DATA = 40,
    WIDE_DATA = 56,
    COMPACT = 0x20,
    ASCII = 0x40
};

static char *python_text(const struct object *python, const void *text)
{
    size_t length = (size_t)pointer_at(text, TEXT_LENGTH);
    size_t state = (size_t)pointer_at(text, TEXT_STATE);
    size_t width = state >> 2 & 7;
    const unsigned char *data =
        (const unsigned char *)text + (state & ASCII ? ASCII_DATA : WIDE_DATA);
    char *copy = pointer_at(text, OBJECT_TYPE) == object_variable(python, "PyUnicode_Type") &&
                         (state & COMPACT) && length < LONGEST_TEXT && width && width <= 4 &&
                         memory_is_readable(data, length * width)
                     ? calloc(length + 1, 1)
                     : NULL;
    for (size_t i = 0; copy && i < length; i++) {
        uint32_t letter = 0;
        memcpy(&letter, data + i * width, width);
        copy[i] = (char)(letter < 0x80 && letter != '\n' ? letter : '?');
    }
    return copy;
}

static void add_walked_frames(struct strings *frames, const struct object *python,
                              const void *thread)
{
    int (*line_of)(const void *) = object_function(python, "PyUnstable_InterpreterFrame_GetLine");
    const void *frame = line_of ? pointer_at(thread, THREAD_FRAME) : NULL;
    for (int step = 0; frame && step < MOST_STEPS && frames->count < MOST_FRAMES; step++) {
        const void *code = (const void *)((uintptr_t)pointer_at(frame, FRAME_CODE) & ~(uintptr_t)7);
        bool is_code =
            code && pointer_at(code, OBJECT_TYPE) == object_variable(python, "PyCode_Type");
        char *file = is_code ? python_text(python, pointer_at(code, CODE_FILE)) : NULL;
        char *name = is_code ? python_text(python, pointer_at(code, CODE_NAME)) : NULL;
        if (file && name)
            strings_take(frames, string_format("%s:%d %s", file, line_of(frame), name));
        free(file);
        free(name);
        frame = pointer_at(frame, FRAME_PREVIOUS);
    }
}

/* Before 3.11 it may count references, which takes the interpreter's lock or having it alone. A
 * thread's state starts with links to its neighbours. */
static bool dump_is_safe(const struct object *python, const void *thread)
{
    int (*holds_lock)(void) = object_function(python, "PyGILState_Check");
    return object_variable(python, "Py_Version") || (holds_lock && holds_lock()) ||
           (!pointer_at(thread, 0) && !pointer_at(thread, sizeof(void *)));
}

static void add_python_frames(struct strings *frames)
{
    static const char own_state[] = "PyGILState_GetThisThreadState";
    struct object python;
    if (!object_find(object_has_function, own_state, &python))
        return;
    int (*is_running)(void) = object_function(&python, "Py_IsInitialized");
    void (*dump)(int, const void *) = object_function(&python, "_Py_DumpTraceback");
    const void *thread = is_running && is_running()
                             ? ((void *(*)(void))object_function(&python, own_state))()
                             : NULL;
    if (thread && dump && dump_is_safe(&python, thread))
        add_dumped_frames(frames, dump, thread);
    else if (thread && !dump)
        add_walked_frames(frames, &python, thread);
}

/* The start of R's RCNTXT. R's own accessors raise errors, so its objects are read directly too. */
struct r_context {
    const struct r_context *next;
    int flags;
    sigjmp_buf jump;
    int stack_top;
    int depth;
    const void *promises;
    const void *function;
    const void *parent;
    const void *call;
};

enum {
    R_FUNCTION_CONTEXT = 4,
    R_SYMBOL = 1,
    R_CALL = 6,
    R_TEXT = 9,
    R_FIRST_FIELD = 32,
    R_TEXT_DATA = 48
};

/* A call's function, a symbol's name, or a text's length. */
static const void *r_first_field(const void *object, uintptr_t type)
{
    return ((uintptr_t)pointer_at(object, 0) & 31) == type ? pointer_at(object, R_FIRST_FIELD)
                                                           : NULL;
}

static void add_r_frames(struct strings *frames)
{
    struct object r;
    /* R runs in the main thread only. */
    if (syscall(SYS_gettid) != getpid() || !object_find(object_has_function, "Rf_eval", &r))
        return;
    const struct r_context *context = pointer_at(object_variable(&r, "R_GlobalContext"), 0);
    for (int step = 0; step < MOST_STEPS && frames->count < MOST_FRAMES &&
                       memory_is_readable(context, sizeof *context);
         step++) {
        const void *name = r_first_field(r_first_field(context->call, R_CALL), R_SYMBOL);
        size_t length = (size_t)r_first_field(name, R_TEXT);
        const char *text = (const char *)((uintptr_t)name + R_TEXT_DATA);
        if ((context->flags & R_FUNCTION_CONTEXT) && length && length < LONGEST_TEXT &&
            memory_is_readable(text, length))
            strings_take(frames, string_format("%.*s() in R", (int)length, text));
        context = context->next;
    }
}

char *script_frames(void)
{
    struct strings frames = {0};
    readable_memory_reset(NULL);
    add_python_frames(&frames);
    add_r_frames(&frames);
    char *text = frames.count ? strings_join(&frames, "\n") : NULL;
    strings_free(&frames);
    return text;
}
