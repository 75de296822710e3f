# kiln_shrink(<target> [COMPRESS <level>] [TARGETS <target>...] [BESIDE <group>...] [EAGER])
#
# Links the static shim into an executable or a shared library, and runs `kiln shrink` on it after each
# link. That serves a static and a shared runtime alike, and leaves no second file to install.
function(kiln_shrink target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EAGER" "COMPRESS" "TARGETS;BESIDE")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "kiln_shrink(${target}): cannot use '${arg_UNPARSED_ARGUMENTS}${arg_KEYWORDS_MISSING_VALUES}'; "
                        "the options are COMPRESS <level>, TARGETS <target>..., BESIDE <group>... and EAGER")
  endif()
  if(NOT TARGET ${target})
    message(FATAL_ERROR "kiln_shrink: there is no target '${target}'; call it after add_library or add_executable")
  endif()
  get_target_property(type ${target} TYPE)
  if(NOT type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
    message(FATAL_ERROR "kiln_shrink: '${target}' is not linked by itself; "
                        "call kiln_shrink on the executable or shared library that links it")
  endif()

  get_property(folder GLOBAL PROPERTY KILN_PREFIX)
  string(APPEND folder "lib")
  if(CMAKE_CROSSCOMPILING AND NOT CMAKE_SYSTEM_PROCESSOR STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
    string(APPEND folder "/${CMAKE_SYSTEM_PROCESSOR}-linux")
  endif()
  if(NOT EXISTS "${folder}/libkiln-shrink.a")
    message(FATAL_ERROR "kiln_shrink: there is no ${folder}/libkiln-shrink.a; building kiln says why it left the shim "
                        "out, and `make CROSS=<processor>-linux` builds it for another processor")
  endif()
  file(STRINGS "${folder}/pkgconfig/kiln-shrink.pc" flags REGEX "^Libs: ")
  string(REGEX MATCHALL "--(wrap|undefined)=[A-Za-z0-9_]+" flags "${flags}")
  list(TRANSFORM flags REPLACE "^.+$" "$<HOST_LINK:LINKER:\\0>")

  # The properties, unlike target_link_libraries, suit a project that uses either of its signatures.
  set_property(TARGET ${target} APPEND PROPERTY LINK_OPTIONS ${flags})
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES "${folder}/libkiln-shrink.a" dl pthread)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "$<TARGET_FILE:kiln::command>")

  set(options "")
  foreach(option IN ITEMS COMPRESS TARGETS BESIDE)
    if(DEFINED arg_${option})
      string(TOLOWER "--${option}" flag)
      list(JOIN arg_${option} " " value)
      list(APPEND options "${flag}" "${value}")
    endif()
  endforeach()
  if(arg_EAGER)
    list(APPEND options --eager)
  endif()
  add_custom_command(TARGET ${target} POST_BUILD
    COMMAND kiln::command shrink "$<TARGET_FILE:${target}>" -o "$<TARGET_FILE:${target}>" ${options}
    COMMENT "Shrinking ${target}" VERBATIM)
endfunction()
