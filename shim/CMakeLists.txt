# Everything but the hooks: the command and the helper share it with the library.
file(GLOB core_sources CONFIGURE_DEPENDS base/*.[cS] diagnose/*.c driver/*.c image/*.c loader/*.c remedy/*.c trace/*.c)
list(FILTER core_sources EXCLUDE REGEX "driver_alias.c")
add_library(core STATIC ${core_sources})
set_source_files_properties(base/symbols.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
target_include_directories(core PUBLIC . ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/generated)
target_include_directories(core SYSTEM PUBLIC ${CUDA_INCLUDE_DIR}
                                       PRIVATE ${UNWIND_PREFIX}/include)
target_compile_definitions(core PUBLIC
  CUDASHIM_VERSION="${PROJECT_VERSION}"
  BINDIR_TO_LIBDIR="${bindir_to_libdir}" LIBDIR_TO_BINDIR="${libdir_to_bindir}" MULTIARCH="${CMAKE_SYSTEM_PROCESSOR}-linux-gnu")
target_compile_options(core PUBLIC -fvisibility=hidden -ffunction-sections -fdata-sections)
target_link_libraries(core PUBLIC ${UNWIND_PREFIX}/lib/libunwind.a ${zstd_LIBRARY} ${lz4_LIBRARY}
                                  -Wl,--as-needed dl pthread)
target_link_options(core PUBLIC LINKER:--gc-sections)

file(GLOB hook_sources CONFIGURE_DEPENDS intercept/*.c intercept/*.S)
function(add_shim target name)
  add_library(${target} SHARED ${hook_sources})
  target_link_libraries(${target} PRIVATE core)
  # Lazy binding and two segments instead of four keep the start of every process cheap.
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--exclude-libs,ALL
    LINKER:--wrap=pipe2 LINKER:-z,defs LINKER:-z,lazy LINKER:-z,noseparate-code LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endfunction()
add_shim(cudashim_library cudashim)
# A library of its own, so that the usual one neither exports nor relocates 700 more names.
add_shim(all_calls_library cudashim-all-calls)
target_compile_definitions(all_calls_library PRIVATE __CUDA_API_VERSION_INTERNAL)
# clang-tidy checks the same sources in the usual library.
set_target_properties(all_calls_library PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_library(driver_name SHARED remedy/driver_alias.c)
set_target_properties(driver_name PROPERTIES NO_SONAME ON)
target_link_options(driver_name PRIVATE LINKER:-soname,libcuda.so.1)
add_library(driver_alias MODULE remedy/driver_alias.c)
add_dependencies(driver_alias driver_name)
target_link_options(driver_alias PRIVATE
  LINKER:-soname,libcuda.so LINKER:--no-as-needed $<TARGET_FILE:driver_name>)
set_target_properties(driver_alias PROPERTIES PREFIX "" OUTPUT_NAME driver-alias
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/cudashim.d)
