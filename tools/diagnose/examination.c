#include "diagnose/examination.h"

#include "base/helper_call.h"

#include <string.h>

struct examination examine(const char *driver, enum depth depth, const char *preloads)
{
    struct examination examination = {0};
    char digit[] = {(char)('0' + depth), '\0'};
    struct bytes answer = helper_call(
        &(struct helper_call){.arguments = (char *[]){"examine", (char *)driver, digit, NULL},
                              .preloads = preloads,
                              .answer_limit = 1 << 20,
                              .seconds = 2 * EXAMINATION_SECONDS});
    /* A preloaded library may have printed something first. */
    if (answer.size >= sizeof examination)
        memcpy(&examination, answer.data + answer.size - sizeof examination, sizeof examination);
    helper_answer_free(answer);
    return examination;
}
