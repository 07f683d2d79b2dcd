/* The hooked driver calls. A row gives a call its wrappers and its look-up entry.
 *
 *   X(name in the driver, name for cuGetProcAddress, shape)
 *
 * A shape has a PARAMS and an ARGS macro here, and a handler on_SHAPE in handlers.h. */
#pragma once

#include "base/cuda_api.h"

// clang-format off
#define HOOKED_CALLS(X) \
    X(cuInit,                      cuInit,                      init) \
    X(cuDeviceGetCount,            cuDeviceGetCount,            device_count) \
    X(cuGetProcAddress,            cuGetProcAddress,            look_up_v1) \
    X(cuGetProcAddress_v2,         cuGetProcAddress,            look_up_v2) \
    X(cuDeviceGet,                 cuDeviceGet,                 device) \
    X(cuDevicePrimaryCtxRetain,    cuDevicePrimaryCtxRetain,    primary_context) \
    X(cuCtxCreate_v2,              cuCtxCreate,                 context_v2) \
    X(cuCtxCreate_v3,              cuCtxCreate,                 context_v3) \
    X(cuCtxCreate_v4,              cuCtxCreate,                 context_v4) \
    X(cuMemAllocManaged,           cuMemAllocManaged,           managed_memory) \
    X(cuMemAddressReserve,         cuMemAddressReserve,         address_range) \
    X(cuMemGetAllocationGranularity, cuMemGetAllocationGranularity, granularity) \
    X(cuLinkCreate,                cuLinkCreate,                link_create) \
    X(cuLinkCreate_v2,             cuLinkCreate,                link_create) \
    X(cuLinkAddData,               cuLinkAddData,               link_data) \
    X(cuLinkAddData_v2,            cuLinkAddData,               link_data) \
    X(cuLinkAddFile,               cuLinkAddFile,               link_file) \
    X(cuLinkAddFile_v2,            cuLinkAddFile,               link_file) \
    X(cuLinkComplete,              cuLinkComplete,              link_complete) \
    X(cuLinkDestroy,               cuLinkDestroy,               link_destroy) \
    X(cuModuleLoad,                cuModuleLoad,                module_file) \
    X(cuModuleLoadData,            cuModuleLoadData,            module_data) \
    X(cuModuleLoadDataEx,          cuModuleLoadDataEx,          module_data_ex) \
    X(cuModuleLoadFatBinary,       cuModuleLoadFatBinary,       module_data) \
    X(cuLibraryLoadData,           cuLibraryLoadData,           library_data) \
    X(cuLibraryLoadFromFile,       cuLibraryLoadFromFile,       library_file) \
    X(cuLibraryGetModule,          cuLibraryGetModule,          library_module) \
    X(cuLibraryGetKernel,          cuLibraryGetKernel,          library_kernel) \
    X(cuLibraryGetGlobal,          cuLibraryGetGlobal,          library_variable) \
    X(cuLibraryGetManaged,         cuLibraryGetManaged,         library_variable) \
    X(cuLibraryGetUnifiedFunction, cuLibraryGetUnifiedFunction, library_function) \
    X(cuLibraryGetKernelCount,     cuLibraryGetKernelCount,     library_count) \
    X(cuLibraryEnumerateKernels,   cuLibraryEnumerateKernels,   library_kernels) \
    X(cuLibraryUnload,             cuLibraryUnload,             library_unload)

/* The rows up to this one are so quick and frequent that their repeats are recorded only in a
 * trace. */
#define LAST_QUERY HOOK_cuDeviceGet

#define JIT_PARAMS unsigned count, CUjit_option *keys, void **values
#define JIT_ARGS   count, keys, values
#define LIBRARY_PARAMS CUjit_option *keys, void **values, unsigned count, \
    CUlibraryOption *library_keys, void **library_values, unsigned library_count
#define LIBRARY_ARGS keys, values, count, library_keys, library_values, library_count

#define PARAMS_init unsigned flags
#define ARGS_init   flags

#define PARAMS_device_count int *count
#define ARGS_device_count   count

#define PARAMS_look_up_v1 const char *name, void **function, int version, cuuint64_t flags
#define ARGS_look_up_v1   name, function, version, flags

#define PARAMS_look_up_v2 PARAMS_look_up_v1, CUdriverProcAddressQueryResult *status
#define ARGS_look_up_v2   ARGS_look_up_v1, status

#define PARAMS_device CUdevice *handle, int device
#define ARGS_device   handle, device

#define PARAMS_primary_context CUcontext *context, CUdevice device
#define ARGS_primary_context   context, device

#define PARAMS_context_v2 CUcontext *context, unsigned flags, CUdevice device
#define ARGS_context_v2   context, flags, device

#define PARAMS_context_v3 CUcontext *context, CUexecAffinityParam *affinities, int count, \
    unsigned flags, CUdevice device
#define ARGS_context_v3   context, affinities, count, flags, device

#define PARAMS_context_v4 CUcontext *context, struct CUctxCreateParams_st *settings, \
    unsigned flags, CUdevice device
#define ARGS_context_v4   context, settings, flags, device

#define PARAMS_managed_memory CUdeviceptr *address, size_t size, unsigned flags
#define ARGS_managed_memory   address, size, flags

#define PARAMS_address_range CUdeviceptr *address, size_t size, size_t alignment, \
    CUdeviceptr wanted, unsigned long long flags
#define ARGS_address_range   address, size, alignment, wanted, flags

#define PARAMS_granularity size_t *granularity, const CUmemAllocationProp *properties, \
    CUmemAllocationGranularity_flags option
#define ARGS_granularity   granularity, properties, option

#define PARAMS_link_create JIT_PARAMS, CUlinkState *state
#define ARGS_link_create   JIT_ARGS, state

#define PARAMS_link_data CUlinkState state, CUjitInputType type, void *data, size_t size, \
    const char *name, JIT_PARAMS
#define ARGS_link_data   state, type, data, size, name, JIT_ARGS

#define PARAMS_link_file CUlinkState state, CUjitInputType type, const char *path, JIT_PARAMS
#define ARGS_link_file   state, type, path, JIT_ARGS

#define PARAMS_link_complete CUlinkState state, void **cubin, size_t *size
#define ARGS_link_complete   state, cubin, size

#define PARAMS_link_destroy CUlinkState state
#define ARGS_link_destroy   state

#define PARAMS_module_file CUmodule *module, const char *path
#define ARGS_module_file   module, path

#define PARAMS_module_data CUmodule *module, const void *image
#define ARGS_module_data   module, image

#define PARAMS_module_data_ex PARAMS_module_data, JIT_PARAMS
#define ARGS_module_data_ex   ARGS_module_data, JIT_ARGS

#define PARAMS_library_data CUlibrary *library, const void *image, LIBRARY_PARAMS
#define ARGS_library_data   library, image, LIBRARY_ARGS

#define PARAMS_library_file CUlibrary *library, const char *path, LIBRARY_PARAMS
#define ARGS_library_file   library, path, LIBRARY_ARGS

#define PARAMS_library_module CUmodule *module, CUlibrary library
#define ARGS_library_module   module, library

#define PARAMS_library_kernel CUkernel *kernel, CUlibrary library, const char *name
#define ARGS_library_kernel   kernel, library, name

#define PARAMS_library_variable CUdeviceptr *address, size_t *size, CUlibrary library, \
    const char *name
#define ARGS_library_variable   address, size, library, name

#define PARAMS_library_function void **function, CUlibrary library, const char *name
#define ARGS_library_function   function, library, name

#define PARAMS_library_count unsigned *count, CUlibrary library
#define ARGS_library_count   count, library

#define PARAMS_library_kernels CUkernel *kernels, unsigned count, CUlibrary library
#define ARGS_library_kernels   kernels, count, library

#define PARAMS_library_unload CUlibrary library
#define ARGS_library_unload   library
// clang-format on
