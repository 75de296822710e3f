# find_package(kiln): the kiln:: targets and kiln_add_library.
if(CMAKE_VERSION VERSION_LESS 3.20)
  message(FATAL_ERROR "kiln needs CMake 3.20 or later, and this is ${CMAKE_VERSION}")
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.25)

function(_kiln_import_targets)
  # /lib is often a link to /usr/lib.
  file(REAL_PATH "${CMAKE_CURRENT_FUNCTION_LIST_DIR}" prefix)
  cmake_path(SET prefix NORMALIZE "${prefix}/../../../")
  set_property(GLOBAL PROPERTY KILN_PREFIX "${prefix}")
  file(STRINGS "${prefix}lib/pkgconfig/kiln.pc" libraries REGEX "^Libs: ")
  string(REGEX REPLACE "^.*libkiln\\.a +" "" libraries "${libraries}")

  add_library(kiln::kiln STATIC IMPORTED GLOBAL)
  add_library(kiln::shared SHARED IMPORTED GLOBAL)
  add_executable(kiln::command IMPORTED GLOBAL)
  set_target_properties(kiln::kiln kiln::shared PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${prefix}include")
  set_target_properties(kiln::kiln PROPERTIES
    IMPORTED_LOCATION "${prefix}lib/libkiln.a" INTERFACE_LINK_LIBRARIES "${libraries}")
  set_target_properties(kiln::shared PROPERTIES
    IMPORTED_LOCATION "${prefix}lib/libkiln.so.0" IMPORTED_SONAME libkiln.so.0)
  set_target_properties(kiln::command PROPERTIES IMPORTED_LOCATION "${prefix}bin/kiln")

  add_library(kiln::tune STATIC IMPORTED GLOBAL)
  set_target_properties(kiln::tune PROPERTIES
    IMPORTED_LOCATION "${prefix}lib/libkiln-tune.a" INTERFACE_LINK_LIBRARIES kiln::kiln)

  foreach(stub IN ITEMS cuda nvrtc hip hiprtc)
    if(EXISTS "${prefix}lib/libkiln-${stub}.a")
      add_library(kiln::${stub} STATIC IMPORTED GLOBAL)
      set_target_properties(kiln::${stub} PROPERTIES
        IMPORTED_LOCATION "${prefix}lib/libkiln-${stub}.a" INTERFACE_LINK_LIBRARIES dl)
    endif()
  endforeach()
endfunction()

if(NOT TARGET kiln::kiln)
  _kiln_import_targets()
  include("${CMAKE_CURRENT_LIST_DIR}/kilnLibrary.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/kilnShrink.cmake")
endif()
cmake_policy(POP)
