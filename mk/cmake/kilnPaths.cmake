# What both an installed kiln and a checkout need in order to run Make.

function(_kiln_find_make)
  find_program(KILN_MAKE NAMES gmake make NO_CMAKE_FIND_ROOT_PATH DOC "GNU Make 4.3 or later, which runs kiln's rules")
  if(NOT KILN_MAKE)
    message(FATAL_ERROR "kiln needs GNU Make, under Ninja too; install it, or set KILN_MAKE to its path")
  endif()
endfunction()

# Sets `out` to the absolute `path` as a Make that runs in `folder` can take it. Make has no blanks in
# file names, so a path that has some must leave them behind in what it shares with `folder`.
function(_kiln_path_for_make out folder path)
  set(unusable "[][ \t:;=%\\*?()|'\",<>$#]")
  if(path MATCHES "${unusable}")
    file(REAL_PATH "${folder}" folder)
    file(REAL_PATH "${path}" path)
    file(RELATIVE_PATH path "${folder}" "${path}")
  endif()
  if(path MATCHES "${unusable}")
    message(FATAL_ERROR "kiln: Make cannot take the '${CMAKE_MATCH_0}' in ${path}; rename that file or folder")
  endif()
  set(${out} "${path}" PARENT_SCOPE)
endfunction()
