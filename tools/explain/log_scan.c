#include "explain/log_scan.h"

#include "diagnose/causes.h"
#include "explain/error_codes.h"
#include "explain/phrases.h"
#include "explain/plain_text.h"
#include "loader/load_error.h"

#include <ctype.h>
#include <regex.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Every second position of the text is hashed, so a phrase is filed under the eight bytes that end
 * it and the eight before its last. Of a long line, only REACH bytes on each side are read. */
enum { GRAM = SHORTEST_PHRASE - 1, HASH_BITS = 15, REACH = 512, MAX_ATTEMPTS = 2000 };

struct row {
    struct phrase phrase;
    const char *proven_cause;
    /* A key is 1 + 2 * row + how far before the phrase's end its bytes end. */
    uint32_t next_key[2];
    size_t length;
    int attempts_left;
    bool compiled;
    regex_t pattern;
};

struct scanner {
    struct row *rows;
    size_t row_count;
    uint32_t first_key[1 << HASH_BITS];
    struct clues *clues;
    const char *counted_to;
    size_t line_number;
};

static size_t hash_at(const char *text)
{
    uint64_t gram;
    memcpy(&gram, text, GRAM);
    return (gram * 0x9e3779b97f4a7c15) >> (64 - HASH_BITS);
}

static void add_row(struct scanner *scanner, struct phrase phrase, const char *cause)
{
    size_t index = scanner->row_count++;
    if (!scanner->rows)
        return;
    struct row *row = &scanner->rows[index];
    *row = (struct row){phrase, phrase.proves ? cause : NULL, .length = strlen(phrase.text),
                        .attempts_left = MAX_ATTEMPTS};
    if (row->length < SHORTEST_PHRASE)
        abort();
    for (size_t back = 0; back < 2; back++) {
        uint32_t *first = &scanner->first_key[hash_at(phrase.text + row->length - GRAM - back)];
        row->next_key[back] = *first;
        *first = (uint32_t)(1 + 2 * index + back);
    }
}

/* While there is no room for the rows, they are only counted. */
static void add_rows(struct scanner *scanner)
{
    scanner->row_count = 0;
    for (size_t i = 0; i < error_spelling_count; i++)
        if (error_spellings[i].code)
            add_row(scanner,
                    (struct phrase){error_spellings[i].text, .error = error_spellings[i].code},
                    NULL);
    for (const struct phrase *phrase = common_phrases; phrase->text; phrase++)
        add_row(scanner, *phrase, NULL);
    for (const struct cause *const *cause = all_causes; *cause; cause++)
        for (const struct phrase *phrase = (*cause)->phrases; phrase && phrase->text; phrase++)
            add_row(scanner, *phrase, (*cause)->id);
}

static void count_lines(struct scanner *scanner, const char *end)
{
    const char *at = scanner->counted_to;
    for (; at < end && (at = memchr(at, '\n', (size_t)(end - at))); at++)
        scanner->line_number++;
    if (end > scanner->counted_to)
        scanner->counted_to = end;
}

static void add_symptom(struct clues *clues, struct symptom symptom)
{
    for (size_t i = 0; i < clues->symptom_count; i++)
        if (clues->symptoms[i].error == symptom.error && clues->symptoms[i].cause == symptom.cause)
            return;
    if (clues->symptom_count < MAX_SYMPTOMS)
        clues->symptoms[clues->symptom_count++] = symptom;
}

/* The loader has the same words for every library. */
static bool is_about_cuda(const struct phrase *phrase, const char *line, const regmatch_t *groups)
{
    if (phrase->clues[0] != CLUE_LOAD_ERROR)
        return true;
    struct load_error error = load_error_read(line + groups->rm_so);
    bool about_cuda = error.library != NULL;
    load_error_free(&error);
    return about_cuda;
}

static void record(struct scanner *scanner, const struct row *row, const char *line,
                   const regmatch_t *groups)
{
    const struct phrase *phrase = &row->phrase;
    struct clues *clues = scanner->clues;
    struct sighting seen = {phrase->text, strings_add(&clues->kept, line + strspn(line, " \t")),
                            scanner->line_number};
    if (!seen.line)
        return;
    if (phrase->error || row->proven_cause)
        add_symptom(clues, (struct symptom){phrase->error, row->proven_cause, seen});
    for (size_t i = 0; i < MAX_CAPTURES && phrase->clues[i]; i++) {
        if (groups)
            seen.value =
                strings_take(&clues->kept, strndup(line + groups[i].rm_so,
                                                   (size_t)(groups[i].rm_eo - groups[i].rm_so)));
        if (phrase->clues[i] == CLUE_ERROR_NUMBER)
            add_symptom(clues, (struct symptom){number_after(seen.value, ""), NULL, seen});
        else if (phrase->clues[i] == CLUE_CAUSE)
            add_symptom(clues, (struct symptom){0, seen.value, seen});
        else if (!clues->of[phrase->clues[i]].value)
            clues->of[phrase->clues[i]] = seen;
    }
}

static bool ends_line(char letter)
{
    return letter == '\n' || letter == '\r';
}

static void try_row(struct scanner *scanner, struct row *row, struct bytes text, size_t end)
{
    size_t start = end - row->length;
    size_t first = start;
    size_t last = end;
    while (first > 0 && start - first < REACH && !ends_line(text.data[first - 1]))
        first--;
    while (last < text.size && last - end < REACH && !ends_line(text.data[last]))
        last++;
    char *line = strndup(text.data + first, last - first);
    const char *pattern = row->phrase.pattern;
    if (pattern && !row->compiled &&
        !(row->compiled = regcomp(&row->pattern, pattern, REG_EXTENDED) == 0))
        abort();
    regmatch_t groups[1 + MAX_CAPTURES];
    row->attempts_left--;
    if (line && (!pattern || (regexec(&row->pattern, line, COUNT_OF(groups), groups, 0) == 0 &&
                              is_about_cuda(&row->phrase, line, groups + 1)))) {
        count_lines(scanner, text.data + start);
        record(scanner, row, line, pattern ? groups + 1 : NULL);
        row->attempts_left = 0;
    }
    free(line);
}

/* One error's name may begin another's. */
static bool ends_at(const struct row *row, struct bytes text, size_t end)
{
    return row->attempts_left && end >= row->length && end <= text.size &&
           memcmp(text.data + end - row->length, row->phrase.text, row->length) == 0 &&
           (end == text.size || !(isalnum((unsigned char)text.data[end]) || text.data[end] == '_'));
}

/* The first `seen` bytes, and the last `ahead`, are there only to complete lines. */
static void scan_block(struct bytes text, size_t seen, size_t ahead, void *data)
{
    struct scanner *scanner = data;
    scanner->counted_to = text.data + seen;
    size_t stop = text.size - ahead;
    for (size_t end = seen > GRAM ? seen : GRAM; end <= stop; end += 2) {
        for (size_t key = scanner->first_key[hash_at(text.data + end - GRAM)]; key;
             key = scanner->rows[(key - 1) / 2].next_key[(key - 1) % 2]) {
            struct row *row = &scanner->rows[(key - 1) / 2];
            if (ends_at(row, text, end + (key - 1) % 2))
                try_row(scanner, row, text, end + (key - 1) % 2);
        }
    }
    count_lines(scanner, text.data + stop);
}

bool log_scan(FILE *log, struct clues *clues)
{
    *clues = (struct clues){0};
    struct scanner *scanner = calloc(1, sizeof *scanner);
    if (!scanner)
        return false;
    scanner->clues = clues;
    scanner->line_number = 1;
    add_rows(scanner);
    scanner->rows = calloc(scanner->row_count + 1, sizeof *scanner->rows);
    add_rows(scanner);

    bool read = scanner->rows && plain_text_read(log, (size_t)2 * REACH, scan_block, scanner);
    for (size_t i = 0; scanner->rows && i < scanner->row_count; i++)
        if (scanner->rows[i].compiled)
            regfree(&scanner->rows[i].pattern);
    free(scanner->rows);
    free(scanner);
    return read;
}

void clues_free(struct clues *clues)
{
    strings_free(&clues->kept);
}
