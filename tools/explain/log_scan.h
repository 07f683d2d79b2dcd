/* Finds the known phrases in a log of any size, in one pass and constant memory. */
#pragma once

#include "base/strings.h"
#include "diagnose/phrase.h"

#include <stdio.h>

enum { MAX_SYMPTOMS = 16 };

struct sighting {
    const char *value; /* NULL if it was not seen */
    const char *line;
    size_t line_number;
};

struct symptom {
    int error;
    const char *cause; /* if `error` is 0 */
    struct sighting seen;
};

struct clues {
    struct sighting of[CLUE_COUNT]; /* the first of each */
    struct symptom symptoms[MAX_SYMPTOMS];
    size_t symptom_count;
    struct strings kept;
};

/* Returns false, with errno set, if the log cannot be read. */
bool log_scan(FILE *log, struct clues *clues);
void clues_free(struct clues *clues);
