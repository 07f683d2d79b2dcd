#include "explain/phrases.h"

#define ON_CUDA "CUDA|cuda"

// clang-format off
const struct phrase common_phrases[] = {
    /* The runtime's messages that other software prints too, and frameworks' own words for them. */
    {"initialization error", ON_CUDA, .error = 3},
    {"CUDA driver initialization failed", .error = 3},
    {"No CUDA GPUs are available", .error = 100},
    {"No CUDA device found", .error = 100},
    {"invalid device function", .error = 209},
    {"has no device code compatible with CUDA arch", .error = 209},
    {"file not found", "CUDA (driver )?error", .error = 301},
    {"operation not supported", "CUDA (driver )?error: operation", .error = 801},
    {"CUDA unknown error", .error = 999},
    {"unknown error", "(CUDA|cuInit)[^.]*: unknown error", .error = 999},
    {"Unexpected error from cudaGetDeviceCount", "Error ([0-9]+):", .clues = {CLUE_ERROR_NUMBER}},
    {"failed call to cuInit", "UNKNOWN ERROR \\(([0-9]+)\\)", .clues = {CLUE_ERROR_NUMBER}},

    {"cudashim: error", "error\\[([a-z-]+)", .clues = {CLUE_CAUSE}},

    {"compute capability", "compute capability:? ([0-9]+\\.[0-9])", .clues = {CLUE_GPU}},
    {"of cuda capability", "capability ([0-9]+\\.[0-9])", .clues = {CLUE_GPU}},

    {"Driver Version", "Driver Version *: ([0-9]{3}\\.[0-9.]+)", .clues = {CLUE_DRIVER}},
    {"Nvidia driver version", "version: " NUMBER, .clues = {CLUE_DRIVER}},
    {"kernel reported version is", "is: " NUMBER, .clues = {CLUE_DRIVER}},
    {"CUDA Version", "CUDA Version: " NUMBER, .clues = {CLUE_DRIVER_CUDA}},
    {"CUDA Driver Version", "Version *: ([0-9]{4,5}|[0-9]{2}\\.[0-9])", .clues = {CLUE_DRIVER_CUDA}},
    {"CUDA Runtime Version", "Version *: " NUMBER, .clues = {CLUE_RUNTIME}},
    {"CUDA used to build PyTorch", "PyTorch: " NUMBER, .clues = {CLUE_RUNTIME}},
    {"jax_plugins", "jax_plugins.xla_cuda([0-9]+)", .clues = {CLUE_RUNTIME}},
    {"CUDA_VISIBLE_DEVICES", "DEVICES=(\"[^\"]*\"|[^ ]*)", .clues = {CLUE_VISIBLE}},

    {"Cuda compilation tools", "release " NUMBER, .clues = {CLUE_NVCC}},
    {"CUDA compiler identification is", "NVIDIA " NUMBER, .clues = {CLUE_NVCC}},
    {"CXX compiler identification is", "GNU " NUMBER, .clues = {CLUE_GCC}},

    {"microsoft-standard", .clues = {CLUE_WSL}},
    {"/usr/lib/wsl", .clues = {CLUE_WSL}},
    {"packages/torch", .clues = {CLUE_PYTORCH}},
    {"packages/triton", .clues = {CLUE_TRITON}},
    {.text = NULL},
};
// clang-format on
