# cmake -Dfolder=DIR -Dmake=PROGRAM -P kilnDepfile.cmake: tells Ninja, in DIR/built.d, when to run Make
# again. The list is Make's own, so it holds whatever the rules read, and the tools that the recipes name.
cmake_policy(VERSION 3.20...3.25)

set(ENV{LC_ALL} C)
unset(ENV{MAKEFLAGS})
execute_process(COMMAND "${make}" -r -n --debug=v -f "${folder}/Makefile" kernels
  OUTPUT_VARIABLE trace COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "(Considering target file|Reading makefile) '[^\n]*'" considered "${trace}")
if(NOT considered MATCHES "Considering")
  message(FATAL_ERROR "kiln: ${make} does not say which files it considers; set KILN_MAKE to GNU Make")
endif()
list(TRANSFORM considered REPLACE "^[^']*'(.*)'$" "\\1")

set(recipes ${considered})
list(FILTER recipes INCLUDE REGEX "\\.recipe$")
foreach(recipe IN LISTS recipes)
  # Both the name that was asked for and the file that it leads to, since either can change.
  file(STRINGS "${recipe}" tools ENCODING UTF-8 REGEX "^(kiln|file|program)\t.*, ([0-9]+ bytes, modified|contents )")
  list(TRANSFORM tools REPLACE "^[a-z]+\t([^\t]*)\t(.*), ([0-9]+ bytes, modified|contents ).*" "\\1;\\2")
  list(APPEND considered ${tools})
endforeach()
list(REMOVE_DUPLICATES considered)
list(REMOVE_ITEM considered kernels)

# Until a tuning file exists, its name here has Ninja ask Make every time.
include("${folder}/settings.cmake")
set(awaited ${variable.${name}.tuning})

function(escape out path)
  string(REPLACE "$" "$$" path "${path}")
  string(REGEX REPLACE "([ #])" "\\\\\\1" path "${path}")
  set(${out} "${path}" PARENT_SCOPE)
endfunction()

# Make's working files are no inputs.
file(REAL_PATH "${folder}" own)
escape(text "${folder}/built")
string(APPEND text ":")
foreach(word IN LISTS considered awaited)
  cmake_path(ABSOLUTE_PATH word OUTPUT_VARIABLE path)
  set(real "${path}")
  if(EXISTS "${path}")
    file(REAL_PATH "${path}" real)
  elseif(NOT word IN_LIST awaited)
    continue()
  endif()
  cmake_path(IS_PREFIX own "${real}" working)
  if(NOT working)
    escape(path "${path}")
    string(APPEND text " \\\n  ${path}")
  endif()
endforeach()
file(WRITE "${folder}/built.d" "${text}\n")
