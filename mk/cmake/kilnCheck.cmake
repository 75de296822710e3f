# cmake -Droot=DIR -Dmake=PROGRAM -P kilnCheck.cmake: for each configuration below DIR that has been built,
# touches the file `suspect` if Make finds it out of date. Ninja's step that runs Make depends on that file.
cmake_policy(VERSION 3.20...3.25)

unset(ENV{MAKEFLAGS})
file(GLOB stamps "${root}/built" "${root}/*/built")
foreach(stamp IN LISTS stamps)
  cmake_path(GET stamp PARENT_PATH folder)
  execute_process(COMMAND "${make}" -r -q -f "${folder}/Makefile" kiln.embedded
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0 OR NOT EXISTS "${folder}/suspect")
    file(TOUCH "${folder}/suspect")
  endif()
endforeach()

# This script's nominal output keeps its time, or CMake would run again.
if(NOT EXISTS "${root}/checked")
  file(WRITE "${root}/checked" "")
endif()
