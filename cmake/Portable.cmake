# A toolchain file for the packages: conda-forge's gcc with glibc 2.17, for the processor in
# $CUDASHIM_PROCESSOR. scripts/package has fetched the parts.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR $ENV{CUDASHIM_PROCESSOR})
set(tools $ENV{CUDASHIM_KIT}/toolchain-${CMAKE_SYSTEM_PROCESSOR}/bin/${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu)
set(CMAKE_C_COMPILER ${tools}-gcc)
set(LIBRARY_PREFIX $ENV{CUDASHIM_KIT}/archives-${CMAKE_SYSTEM_PROCESSOR} CACHE PATH "")
set(UNWIND_PREFIX $ENV{CUDASHIM_KIT}/libunwind-${CMAKE_SYSTEM_PROCESSOR} CACHE PATH "")
set(DECODERS_PREFIX $ENV{CUDASHIM_KIT}/decoders-${CMAKE_SYSTEM_PROCESSOR} CACHE PATH "")
