# For FetchContent and add_subdirectory. The rules are read while a project is configured, so kiln is
# built then, by its own Makefile, and used as an installed one would be.
cmake_minimum_required(VERSION 3.20...3.25)
project(kiln LANGUAGES NONE)

include(mk/cmake/kilnPaths.cmake)
_kiln_find_make()
set(prefix "${CMAKE_CURRENT_BINARY_DIR}/prefix")
file(MAKE_DIRECTORY "${prefix}")
_kiln_path_for_make(build "${CMAKE_CURRENT_SOURCE_DIR}" "${prefix}")
cmake_host_system_information(RESULT jobs QUERY NUMBER_OF_LOGICAL_CORES)
set(compiler "")
if(CMAKE_C_COMPILER AND NOT CMAKE_CROSSCOMPILING)
  set(compiler "CC='${CMAKE_C_COMPILER}' ${CMAKE_C_COMPILER_ARG1}")
endif()

# A newer compiler's warnings must not stop a user's build.
message(STATUS "kiln: building in ${prefix}")
execute_process(
  COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS "${KILN_MAKE}" -s -j${jobs} "BUILD=${build}" WARNINGS= ${compiler} all
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  RESULT_VARIABLE status OUTPUT_VARIABLE log ERROR_VARIABLE log)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "kiln could not be built:\n${log}")
endif()

file(GLOB_RECURSE inputs runtime/* embed/* tools/* mk/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Makefile ${inputs})
include("${prefix}/lib/cmake/kiln/kilnConfig.cmake")

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  install(CODE "execute_process(COMMAND [[${KILN_MAKE}]] -s -o all install [[BUILD=${build}]]
    \"PREFIX=\${CMAKE_INSTALL_PREFIX}\" WORKING_DIRECTORY [[${CMAKE_CURRENT_SOURCE_DIR}]] COMMAND_ERROR_IS_FATAL ANY)")
endif()
