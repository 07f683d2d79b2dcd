#include "remedy/modules.h"

#include "base/host_state.h"
#include "remedy/assess.h"

CUresult module_load(const struct code_load *load, struct outcome *outcome)
{
    /* A fatbin's headers lie pages apart. With no logs to spoil, let the driver try first. */
    bool driver_first = !load->options.count && load->image.data && is_container(load->image);
    CUresult result = driver_first ? load->submit(load, NULL) : CUDA_SUCCESS;
    if (driver_first && result == CUDA_SUCCESS) {
        outcome->fate = FATE_ACCEPTED;
        return result;
    }

    struct assessment assessment;
    assess(load, 0, &assessment);
    bool needed = !driver_first && repair_is_needed(&assessment);
    struct saved_logs logs = logs_save(load, (struct jit_logs){0}, needed);
    if (!needed && !driver_first)
        result = load->submit(load, NULL);
    if (!needed && !repair_may_help(load, &assessment, result, outcome))
        return result;

    struct host_state host = host_state_save();
    struct repair repair;
    repair_start(&repair, load, &assessment);
    struct owned_program accepted = repair_try(&repair, STEP_RECOMPILE, submit_afresh, &logs);
    if (accepted.bytes.data) {
        result = CUDA_SUCCESS;
    } else if (needed || logs.submitted) {
        logs_restore(&logs);
        result = load->submit(load, NULL);
    }
    if (accepted.bytes.data || result != CUDA_SUCCESS)
        outcome_of_repair(outcome, &repair, result);
    program_free(&accepted);
    repair_end(&repair);
    logs_free(&logs);
    host_state_restore(host);
    return result;
}
