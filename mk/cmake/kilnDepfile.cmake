# cmake -Dfolder=DIR -Dmake=PROGRAM -P kilnDepfile.cmake: lists in DIR/built.d the files that the rules
# read. kilnCheck.cmake runs before Ninja has generated anything, so this is how Ninja knows to run Make
# after it has changed one of them.
cmake_policy(VERSION 3.20...3.25)

set(ENV{LC_ALL} C)
unset(ENV{MAKEFLAGS})
execute_process(COMMAND "${make}" -r -n --debug=v -f "${folder}/Makefile" kiln.embedded
  OUTPUT_VARIABLE trace COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "(Considering target file|Reading makefile) '[^\n]*'" considered "${trace}")
if(NOT considered MATCHES "Considering")
  message(FATAL_ERROR "kiln: ${make} does not say which files it considers; set KILN_MAKE to GNU Make")
endif()
list(TRANSFORM considered REPLACE "^[^']*'(.*)'$" "\\1")

list(REMOVE_DUPLICATES considered)

function(escape out path)
  string(REPLACE "$" "$$" path "${path}")
  string(REGEX REPLACE "([ #])" "\\\\\\1" path "${path}")
  set(${out} "${path}" PARENT_SCOPE)
endfunction()

# Make's working files are no inputs.
file(REAL_PATH "${folder}" own)
escape(text "${folder}/built")
string(APPEND text ":")
foreach(word IN LISTS considered)
  cmake_path(ABSOLUTE_PATH word OUTPUT_VARIABLE path)
  if(NOT EXISTS "${path}")
    continue()
  endif()
  file(REAL_PATH "${path}" real)
  cmake_path(IS_PREFIX own "${real}" working)
  if(NOT working)
    escape(path "${path}")
    string(APPEND text " \\\n  ${path}")
  endif()
endforeach()
file(WRITE "${folder}/built.d" "${text}\n")
