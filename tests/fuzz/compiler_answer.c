/* What comes back from a compiler: its log, and the helper's answer or a cache entry. */
#include "fuzz.h"
#include "image/compiler_log.h"
#include "remedy/compile_job.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes answer = {(const char *)data, size};
    for (struct item item; packet_next(&answer, &item);)
        HOLDS(strlen(item.content.data) <= item.content.size && answer.size < size);

    char *log = strndup((const char *)data, size);
    char *refusal = compiler_refusal(log);
    HOLDS(ptx_limit_in_log(log) >= 0 && !strchr(refusal, '\n'));
    free(refusal);
    free(log);
    return 0;
}
