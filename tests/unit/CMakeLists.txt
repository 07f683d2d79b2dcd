# scripts/demo builds without cmocka; scripts/test installs it, and fails if these are missing.
find_library(CMOCKA cmocka)
if(NOT CMOCKA)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *_test.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} command ${CMOCKA})
endforeach()
