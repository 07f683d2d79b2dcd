/* The remedies for GPU code, in the order in which they are tried, and what came of them. */
#pragma once

#include "base/settings.h"
#include "image/program.h"
#include "remedy/code_load.h"
#include "remedy/recompile.h"

/* A program, and how it suits this machine. */
struct assessment {
    struct program program;
    struct platform platform;
    struct fit fit;
};

enum step { STEP_CACHED, STEP_REPACK, STEP_RECOMPILE, STEP_NONE_LEFT };

struct repair {
    struct driver_entry *entry;
    struct assessment assessment;
    struct jit_flags flags;
    enum step next;
    CUresult repack_refusal; /* CUDA_SUCCESS unless the driver refused the repacked image */

    const char *call;
    const void *address; /* where the caller had the code; it may be gone */
    char *file;          /* NULL unless the caller named one */
    struct code_summary code;
    enum remedy remedy;   /* the last one tried */
    char *repack_note;    /* why that did not help, or NULL */
    char *recompile_note; /* which compiler was used, or why none was */
};

enum fate {
    FATE_UNREMARKABLE,
    FATE_ACCEPTED, /* as it was */
    FATE_REPAIRED, /* and the driver has taken the repaired code */
    FATE_NOT_REPAIRED,
    FATE_UNFIT, /* no remedy applies to it */
};

/* What became of the code in one call. The caller starts it as FATE_UNREMARKABLE. */
struct outcome {
    enum fate fate;
    struct repair repair; /* a copy, from FATE_REPAIRED on */
};

typedef CUresult submit_function(void *context, struct bytes image);

/* Whether a result can mean that the driver could not read the code. */
bool is_refusal(CUresult result);
/* The same, or that it found no code for this GPU, which is also how a failed link shows. */
bool is_code_failure(CUresult result);

void repair_start(struct repair *repair, const struct code_load *load,
                  const struct assessment *assessment);
/* Submits repaired images, up to those of step `last`, and returns the first that is accepted.
 * Its data is NULL if none is. */
struct owned_program repair_try(struct repair *repair, enum step last, submit_function *submit,
                                void *context);
/* Takes note that the driver refused the last image after all. */
void repair_note_refusal(struct repair *repair, CUresult result);
/* Takes note of a newer compiler's outcome, and ownership of its sentence. */
void repair_note_recompile(struct repair *repair, struct recompiled *outcome);
/* The same for the repacked image, in the compiler's words if `log` has any. */
void repair_note_log(struct repair *repair, CUresult result, const char *log);
/* Asks the driver what it has against the repacked image, which takes a compilation. */
void repair_find_complaint(struct repair *repair);
void repair_end(struct repair *repair);

void outcome_set(struct outcome *outcome, enum fate fate, const struct repair *repair);
/* Repaired if `result` is success, and not repaired if it is a refusal. */
void outcome_of_repair(struct outcome *outcome, const struct repair *repair, CUresult result);
void outcome_free(struct outcome *outcome);
