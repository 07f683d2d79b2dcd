#include "remedy/jit_flags.h"

#include <stdio.h>
#include <string.h>

/* Newer than the oldest cuda.h that the shim builds with. */
enum {
    JIT_POSITION_INDEPENDENT_CODE = 30,
    JIT_MIN_CTA_PER_SM = 31,
    JIT_MAX_THREADS_PER_BLOCK = 32,
    JIT_OVERRIDE_DIRECTIVE_VALUES = 33,
    JIT_SPLIT_COMPILE = 34,
    SPECIFIC_TARGET = 0x10000,
};

/* It only brings a result back to the caller. */
static bool is_output(CUjit_option key)
{
    return key >= CU_JIT_WALL_TIME && key <= CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES;
}

/* The flag, with %u for the value; "" if none is needed; NULL if there is no such flag. */
static const char *flag_for(int key, unsigned value)
{
    switch (key) {
    case CU_JIT_MAX_REGISTERS:
        return value ? " --maxrregcount=%u" : "";
    case CU_JIT_OPTIMIZATION_LEVEL:
        return " --opt-level=%u";
    case CU_JIT_GENERATE_DEBUG_INFO:
        return value ? " --device-debug" : "";
    case CU_JIT_GENERATE_LINE_INFO:
        return value ? " --generate-line-info" : "";
    case CU_JIT_CACHE_MODE:
        return value == CU_JIT_CACHE_OPTION_CG   ? " --def-load-cache=cg"
               : value == CU_JIT_CACHE_OPTION_CA ? " --def-load-cache=ca"
                                                 : "";
    case JIT_POSITION_INDEPENDENT_CODE:
        return value ? " --position-independent-code=true" : " --position-independent-code=false";
    case JIT_MIN_CTA_PER_SM:
        return value ? " --minnctapersm=%u" : "";
    case JIT_MAX_THREADS_PER_BLOCK:
        return value ? " --maxntid=%u" : "";
    case JIT_OVERRIDE_DIRECTIVE_VALUES:
        return value ? " --override-directive-values" : "";
    case CU_JIT_TARGET:
    case CU_JIT_TARGET_FROM_CUCONTEXT:
    case CU_JIT_FALLBACK_STRATEGY:
    case CU_JIT_LOG_VERBOSE:
    case JIT_SPLIT_COMPILE:
        return "";
    case CU_JIT_FAST_COMPILE:
    case CU_JIT_LTO:
        return value ? NULL : "";
    default:
        return is_output((CUjit_option)key) ? "" : NULL;
    }
}

void jit_flags_add(struct jit_flags *flags, struct jit_options options)
{
    for (unsigned i = 0; options.keys && options.values && i < options.count; i++) {
        unsigned value = (unsigned)(uintptr_t)options.values[i];
        const char *flag = flag_for((int)options.keys[i], value);
        size_t room = sizeof flags->text - strlen(flags->text);
        if (!flag ||
            (*flag && (size_t)snprintf(strchr(flags->text, '\0'), room, flag, value) >= room)) {
            flags->declined = true;
            flags->declined_option = (int)options.keys[i];
        }
        if (options.keys[i] == CU_JIT_TARGET)
            flags->target =
                (struct target){(int)(value & 0xffff), {value & SPECIFIC_TARGET ? 'a' : '\0'}};
    }
}
