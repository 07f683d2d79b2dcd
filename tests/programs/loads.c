/* Usage: loads module|library|link FILE; prints the result of starting CUDA and loading the file.
 */
#include "scenes.h"

#include <stdio.h>

static CUresult load(void *driver, const char *how, const char *path)
{
    CUmodule module;
    CUlibrary library;
    CUlinkState link;
    void *cubin;
    size_t size;
    if (strcmp(how, "module") == 0)
        return LOOK_UP(driver, cuModuleLoad)(&module, path);
    if (strcmp(how, "library") == 0)
        return LOOK_UP(driver, cuLibraryLoadFromFile)(&library, path, NULL, NULL, 0, NULL, NULL, 0)
                   ?: LOOK_UP(driver, cuLibraryGetModule)(&module, library)
                   ?: LOOK_UP(driver, cuLibraryUnload)(library);
    return LOOK_UP(driver, cuLinkCreate_v2)(0, NULL, NULL, &link)
               ?: LOOK_UP(driver, cuLinkAddFile_v2)(link, CU_JIT_INPUT_PTX, path, 0, NULL, NULL)
               ?: LOOK_UP(driver, cuLinkComplete)(link, &cubin, &size)
               ?: LOOK_UP(driver, cuLinkDestroy)(link);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    void *driver = open_driver();
    CUcontext context;
    CUresult result = LOOK_UP(driver, cuInit)(0);
    result = result ?: LOOK_UP(driver, cuDevicePrimaryCtxRetain)(&context, 0);
    result = result ?: LOOK_UP(driver, cuCtxSetCurrent)(context);
    printf("%d\n", result ?: load(driver, argv[1], argv[2]));
    return 0;
}
