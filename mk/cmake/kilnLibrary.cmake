# kiln_add_library. docs/cmake.md describes it.
#
# kiln.mk does the building. This file records a library's settings, kilnMakefile.cmake turns them into
# the Makefile that a user would have written, and Make runs it in the folder of the CMakeLists.txt.

include("${CMAKE_CURRENT_LIST_DIR}/kilnLanguages.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/kilnPaths.cmake")

# Appends `set(name value)` to `settings`, to be read back once its generator expressions are evaluated.
function(_kiln_record name value)
  set(settings "${settings}set([=====[${name}]=====] [=====[${value}]=====])\n" PARENT_SCOPE)
endfunction()

# Sets the lists kiln_files, kiln_switches and kiln_keywords (keywords of kiln_add_library, by kind),
# kiln_variables (settings for all libraries) and kiln_shell_settings (those that Make gives a shell).
macro(_kiln_load_settings_table)
  get_property(table GLOBAL PROPERTY KILN_SETTINGS_TABLE)
  if(NOT table)
    get_target_property(command kiln::command IMPORTED_LOCATION)
    execute_process(COMMAND "${command}" settings --format cmake OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
    set_property(GLOBAL PROPERTY KILN_SETTINGS_TABLE "${table}")
  endif()
  cmake_language(EVAL CODE "${table}")
endmacro()

# Sets `out` to a file's absolute path, looking where add_library would.
function(_kiln_locate out file)
  cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" NORMALIZE OUTPUT_VARIABLE path)
  cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE OUTPUT_VARIABLE built)
  get_source_file_property(generated "${built}" GENERATED)
  if(NOT EXISTS "${path}" AND (generated OR EXISTS "${built}"))
    set(path "${built}")
  endif()
  set(${out} "${path}" PARENT_SCOPE)
endfunction()

# Rewrites the list `variable` for Make, and sets `out_paths` to the same files as CMake wants them.
function(_kiln_take_files variable out_paths)
  set(words "")
  set(inputs "")
  foreach(file IN LISTS ${variable})
    if(file MATCHES "\\$<")
      list(APPEND words "${file}")
      list(APPEND inputs "${file}")
      continue()
    endif()
    _kiln_locate(path "${file}")
    list(APPEND inputs "${path}")
    cmake_path(IS_PREFIX CMAKE_SOURCE_DIR "${path}" in_project)
    if(in_project) # so that no image depends on where the project is
      file(RELATIVE_PATH relative "${CMAKE_CURRENT_SOURCE_DIR}" "${path}")
      file(REAL_PATH "${CMAKE_CURRENT_SOURCE_DIR}" real)
      if(NOT relative MATCHES "^\\.\\./" OR real STREQUAL CMAKE_CURRENT_SOURCE_DIR)
        set(path "${relative}")
      endif()
    endif()
    _kiln_path_for_make(path "${CMAKE_CURRENT_SOURCE_DIR}" "${path}")
    list(APPEND words "${path}")
  endforeach()
  set(${variable} "${words}" PARENT_SCOPE)
  set(${out_paths} "${inputs}" PARENT_SCOPE)
endfunction()

# Records the Make variables that serve all libraries, and sets `out` to their names.
function(_kiln_shared_variables out)
  _kiln_choose_tools()
  set(KILN_COMPILE_COMMANDS "${CMAKE_BINARY_DIR}/compile_commands.json")
  list(REMOVE_ITEM kiln_variables KILN_LIBS KILN_BUILD CC)
  set(names "")
  foreach(name IN LISTS kiln_variables)
    if(${name})
      _kiln_record("variable.${name}" "${${name}}")
      list(APPEND names ${name})
    endif()
  endforeach()
  set(settings "${settings}" PARENT_SCOPE)
  set(${out} "${names}" PARENT_SCOPE)
endfunction()

# Runs when the whole project has been read.
function(_kiln_finish name)
  get_target_property(sources ${name} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.(c|cc|cpp|cxx|cu|hip)$")
  if(sources)
    message(FATAL_ERROR "kiln: target_sources cannot add ${sources} to '${name}'; list kernels in the SOURCES "
      "of kiln_add_library, and put host code in a target that links ${name}")
  endif()

  # The kernels wait for whatever the library and its links wait for, such as generated headers.
  set(queue ${name})
  set(seen "")
  while(queue)
    list(POP_FRONT queue target)
    if(NOT TARGET "${target}" OR target IN_LIST seen)
      continue()
    endif()
    list(APPEND seen ${target})
    get_property(waits TARGET ${target} PROPERTY MANUALLY_ADDED_DEPENDENCIES)
    get_property(links TARGET ${target} PROPERTY LINK_LIBRARIES)
    get_property(passed_on TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
    list(APPEND queue ${links} ${passed_on})
    list(REMOVE_ITEM waits ${name}-kernels)
    if(waits)
      add_dependencies(${name}-kernels ${waits})
    endif()
  endwhile()
endfunction()

# Ninja goes by times, so it misses a file that is replaced by an older one, a new header that hides
# another, and a change to the environment. Make's rules see those. They are asked in the phase in which
# Ninja brings its own build file up to date, so that an idle build still has no work to do.
function(_kiln_add_check name)
  set(root "${CMAKE_CURRENT_BINARY_DIR}/kiln/${name}")
  foreach(configuration IN LISTS CMAKE_CONFIGURATION_TYPES ITEMS "")
    string(REPLACE "$<CONFIG>" "${configuration}" path "${folder}")
    list(APPEND marks "${path}/suspect")
  endforeach()
  foreach(mark IN LISTS marks ITEMS "${root}/checked")
    if(NOT EXISTS "${mark}")
      file(WRITE "${mark}" "")
    endif()
  endforeach()
  add_custom_command(OUTPUT "${root}/always" COMMENT "")
  set_source_files_properties("${root}/always" PROPERTIES SYMBOLIC TRUE)
  add_custom_command(OUTPUT "${root}/checked"
    COMMAND "${CMAKE_COMMAND}" "-Droot=${root}" "-Dmake=${KILN_MAKE}" -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kilnCheck.cmake"
    DEPENDS "${root}/always" COMMENT "Checking the inputs of ${name}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)
  add_custom_target(${name}-check-inputs DEPENDS "${root}/checked")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${root}/checked")
endfunction()

# The step that runs Make. It needs `arg_DEPENDS`, `folder`, `inputs` and `outputs` from its caller.
function(_kiln_add_steps name)
  set(scripts "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  set(run -r --no-print-directory -f "${folder}/Makefile")
  add_custom_command(OUTPUT "${folder}/Makefile"
    COMMAND "${CMAKE_COMMAND}" "-Dfolder=${folder}" -P "${scripts}/kilnMakefile.cmake"
    DEPENDS "${folder}/settings.cmake" "${folder}/languages.cmake" "${folder}/CUDA.cmake" "${folder}/HIP.cmake"
            "${scripts}/kilnMakefile.cmake" "${scripts}/kilnPaths.cmake"
    COMMENT "Recording the settings of ${name}" VERBATIM)
  set(depends "${folder}/Makefile" ${inputs} ${arg_DEPENDS})
  set(goals kiln.embedded)
  if(CMAKE_EXPORT_COMPILE_COMMANDS)
    # Each time that CMake runs, it writes compile_commands.json anew, without the kernels.
    set(configured "${CMAKE_CURRENT_BINARY_DIR}/kiln/${name}/configured")
    file(WRITE "${configured}" "")
    list(APPEND depends "${configured}")
    list(PREPEND goals kiln-compile-commands)
  endif()
  set(common WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)

  if(CMAKE_GENERATOR MATCHES "Makefiles")
    # A recursive make shares the job slots, and finds out for itself what is stale.
    set(make "$(MAKE)" ${run})
    add_custom_target(${name}-kernels COMMAND ${make} ${goals} BYPRODUCTS ${outputs} DEPENDS ${depends} ${common})
  else()
    # Make uses every core, so the console pool runs one library at a time, and shows its steps.
    cmake_host_system_information(RESULT jobs QUERY NUMBER_OF_LOGICAL_CORES)
    set(KILN_JOBS "" CACHE STRING "Under Ninja, how many steps of a kiln library run at once (default: one a core)")
    if(KILN_JOBS)
      set(jobs ${KILN_JOBS})
    endif()
    set(make "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS "${KILN_MAKE}" -j${jobs} ${run})
    # The stamp gets the time at which the build began, so an edit made meanwhile is not missed.
    add_custom_command(OUTPUT "${folder}/built" BYPRODUCTS ${outputs}
      COMMAND "${CMAKE_COMMAND}" -E touch "${folder}/begun"
      COMMAND ${make} ${goals}
      COMMAND "${CMAKE_COMMAND}" "-Dfolder=${folder}" "-Dmake=${KILN_MAKE}" -P "${scripts}/kilnDepfile.cmake"
      COMMAND "${CMAKE_COMMAND}" -E rename "${folder}/begun" "${folder}/built"
      DEPENDS ${depends} "${folder}/suspect" DEPFILE "${folder}/built.d"
      COMMENT "Building the kernels of ${name}" USES_TERMINAL ${common})
    _kiln_add_check(${name})
    add_custom_target(${name}-kernels DEPENDS "${folder}/built")
  endif()
  add_custom_target(${name}-matrix COMMAND ${make} kiln-matrix DEPENDS ${depends} USES_TERMINAL ${common})
endfunction()

# The library <name>_ffi. It needs `all`, `folder` and `linker` from its caller.
function(_kiln_add_linkable_launchers name)
  if(NOT linker STREQUAL "C")
    message(FATAL_ERROR "kiln_add_library(${name} LINKABLE) needs the C language; name it in project()")
  endif()
  add_library(${name}_ffi STATIC ${all} "${folder}/embed/${name}_ffi.c")
  set_target_properties(${name}_ffi PROPERTIES POSITION_INDEPENDENT_CODE TRUE)
  target_link_libraries(${name}_ffi PUBLIC ${name})
  add_dependencies(${name}_ffi ${name}-kernels)
endfunction()

function(kiln_add_library name)
  # Each keyword is <name>.<keyword in lower case> in Make. SET reaches a source's own settings.
  set(kiln_files "")
  set(kiln_switches "")
  set(kiln_keywords "")
  set(kiln_variables "")
  set(kiln_shell_settings "")
  _kiln_load_settings_table()
  list(REMOVE_ITEM kiln_keywords DEPENDS) # CMake makes those itself
  set(keywords ${kiln_files} ${kiln_switches} ${kiln_keywords})
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXCLUDE_FROM_ALL" "" "${keywords};DEPENDS;LINK_LIBRARIES;SET")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "usage: kiln_add_library(${name} SOURCES file... TARGETS target... [KEYWORD value...]...)")
  endif()
  foreach(keyword IN LISTS arg_KEYWORDS_MISSING_VALUES)
    if(keyword IN_LIST kiln_switches)
      set(arg_${keyword} 1)
    elseif(NOT DEFINED arg_${keyword})
      set(arg_${keyword} "")
    endif()
  endforeach()
  if(NOT arg_TARGETS AND KILN_TARGETS)
    set(arg_TARGETS ${KILN_TARGETS})
  endif()
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  list(FILTER languages INCLUDE REGEX "^(C|CXX)$")
  if(NOT languages)
    message(FATAL_ERROR "kiln_add_library(${name}) needs the C or CXX language; name one in project()")
  endif()
  list(SORT languages)
  list(GET languages -1 language)
  _kiln_find_make()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/kiln/${name}")
  get_property(multi GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(multi)
    string(APPEND folder "/$<CONFIG>")
  endif()
  set(archive "${folder}/embed/lib${name}.a")
  set(outputs "${archive}" "${folder}/embed/${name}.h" "${folder}/embed/${name}.hpp" "${folder}/embed/${name}.kiln")
  if(arg_LINKABLE)
    list(APPEND outputs "${folder}/embed/${name}_ffi.c" "${folder}/embed/${name}_ffi.h")
  endif()

  set(settings "")
  set(inputs "")
  _kiln_shared_variables(variables)
  foreach(keyword IN LISTS keywords)
    if(NOT DEFINED arg_${keyword})
      continue()
    elseif(keyword IN_LIST kiln_files)
      _kiln_take_files(arg_${keyword} paths)
      if(NOT keyword STREQUAL "TUNING") # which need not exist yet
        list(APPEND inputs ${paths})
      endif()
    endif()
    string(TOLOWER "${keyword}" variable)
    _kiln_record("variable.${name}.${variable}" "${arg_${keyword}}")
    list(APPEND variables "${name}.${variable}")
  endforeach()
  set(assignments "")
  foreach(pair IN LISTS arg_SET)
    if(pair MATCHES "^([^=]+\\.[A-Za-z]+)(\\.[a-z_]+=.*)$") # a source's own variable
      set(source "${CMAKE_MATCH_1}")
      set(rest "${CMAKE_MATCH_2}")
      _kiln_take_files(source paths)
      set(pair "${source}${rest}")
    endif()
    list(APPEND assignments "${pair}")
    if(NOT pair MATCHES "^[^ \t:#$=]+=")
      message(FATAL_ERROR "kiln_add_library(${name}): SET takes variable=value, not '${pair}'; quote a value with blanks")
    endif()
  endforeach()
  get_property(prefix GLOBAL PROPERTY KILN_PREFIX)
  _kiln_record(name "${name}")
  _kiln_record(prefix "${prefix}")
  _kiln_record(source_folder "${CMAKE_CURRENT_SOURCE_DIR}")
  _kiln_record(variables "${variables}")
  _kiln_record(shell_settings "${kiln_shell_settings}")
  _kiln_record(assignments "${assignments}")
  _kiln_record(implicit_folders "${CMAKE_${language}_IMPLICIT_INCLUDE_DIRECTORIES}")
  foreach(property IN ITEMS INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS COMPILE_FEATURES
          CXX_STANDARD CUDA_STANDARD HIP_STANDARD CUDA_ARCHITECTURES HIP_ARCHITECTURES)
    _kiln_record(${property} "$<TARGET_PROPERTY:${name},${property}>")
  endforeach()
  _kiln_record(configuration "$<UPPER_CASE:$<CONFIG>>")
  file(GENERATE OUTPUT "${folder}/settings.cmake" CONTENT "${settings}" CONDITION "$<COMPILE_LANGUAGE:${language}>")
  cmake_language(EVAL CODE "cmake_language(DEFER CALL _kiln_record_languages ${name} [[${folder}]] ${language})")
  _kiln_add_steps(${name})

  # A real static library, so that every target_* command and install() work on it. kiln's archive has an
  # index that `ar` would not write, so it replaces the one that CMake makes.
  set(all "")
  if(arg_EXCLUDE_FROM_ALL)
    set(all EXCLUDE_FROM_ALL)
  endif()
  add_library(${name} STATIC ${all} "${archive}")
  foreach(configuration IN LISTS CMAKE_CONFIGURATION_TYPES ITEMS "")
    string(REPLACE "$<CONFIG>" "${configuration}" path "${archive}")
    set_source_files_properties("${path}" PROPERTIES EXTERNAL_OBJECT TRUE GENERATED TRUE)
  endforeach()
  add_custom_command(TARGET ${name} POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E copy "${archive}" "$<TARGET_FILE:${name}>" VERBATIM)
  add_dependencies(${name} ${name}-kernels)
  list(GET languages 0 linker)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE ${linker}
    KILN_FOLDER "${folder}/embed" KILN_HEADER "${folder}/embed/${name}.h" KILN_PACK "${folder}/embed/${name}.kiln")
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${folder}/embed>")
  target_link_libraries(${name} INTERFACE kiln::kiln PUBLIC ${arg_LINK_LIBRARIES})
  if(arg_LINKABLE)
    _kiln_add_linkable_launchers(${name})
  endif()
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]] CALL _kiln_finish ${name})")
endfunction()
