# kiln_add_library. docs/cmake.md describes it.
#
# kiln.mk does the building. This file records a library's settings, kilnMakefile.cmake turns them into
# the Makefile that a user would have written, and Make runs it in the folder of the CMakeLists.txt.

include("${CMAKE_CURRENT_LIST_DIR}/kilnPaths.cmake")

# Appends `set(name value)` to `settings`, to be read back once its generator expressions are evaluated.
function(_kiln_record name value)
  set(settings "${settings}set([=====[${name}]=====] [=====[${value}]=====])\n" PARENT_SCOPE)
endfunction()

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

# Rewrites the list `variable` for Make, and adds to `inputs` what CMake may have to make first.
function(_kiln_take_files variable)
  set(words "")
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
  set(inputs "${inputs}" PARENT_SCOPE)
endfunction()

# Sets `out` to NAME=value for the Make variables that serve all libraries.
function(_kiln_shared_variables out)
  if(NOT NVCC AND CMAKE_CUDA_COMPILER MATCHES "nvcc$")
    set(NVCC "${CMAKE_CUDA_COMPILER}")
  elseif(NOT NVCC AND CUDAToolkit_NVCC_EXECUTABLE)
    set(NVCC "${CUDAToolkit_NVCC_EXECUTABLE}")
  endif()
  if(NOT DEFINED KILN_LAUNCHER AND CMAKE_CUDA_COMPILER_LAUNCHER)
    set(KILN_LAUNCHER "${CMAKE_CUDA_COMPILER_LAUNCHER}")
  endif()
  if(CMAKE_CXX_COMPILER)
    separate_arguments(more UNIX_COMMAND "${CMAKE_CXX_COMPILER_ARG1}")
    set(CXX "${CMAKE_CXX_COMPILER}" ${more})
  endif()
  foreach(name IN ITEMS NVCC PTXAS NVLINK NVRTC HIPCC KILN_CLANG CXX XCRUN KILN_PLATFORM KILN_LAUNCHER KILN_SKIP KILN_TOOLS
          CUDA_HOME ROCM_PATH HIP_PATH HIP_DEVICE_LIB_PATH KILN_MATRIX_NVCC KILN_MATRIX_TARGETS KILN_MATRIX_DEVICES)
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

# The step that runs Make. It needs `arg_DEPENDS`, `folder`, `inputs` and `outputs` from its caller.
function(_kiln_add_steps name)
  set(scripts "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  set(run -r --no-print-directory -f "${folder}/Makefile")
  add_custom_command(OUTPUT "${folder}/Makefile"
    COMMAND "${CMAKE_COMMAND}" "-Dfolder=${folder}" -P "${scripts}/kilnMakefile.cmake"
    DEPENDS "${folder}/settings.cmake" "${scripts}/kilnMakefile.cmake" "${scripts}/kilnPaths.cmake"
    COMMENT "Recording the settings of ${name}" VERBATIM)
  set(depends "${folder}/Makefile" ${inputs} ${arg_DEPENDS})
  set(common WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)

  if(CMAKE_GENERATOR MATCHES "Makefiles")
    # A recursive make shares the job slots, and finds out for itself what is stale.
    set(make "$(MAKE)" ${run})
    add_custom_target(${name}-kernels COMMAND ${make} kernels BYPRODUCTS ${outputs} DEPENDS ${depends} ${common})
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
      COMMAND ${make} kernels
      COMMAND "${CMAKE_COMMAND}" "-Dfolder=${folder}" "-Dmake=${KILN_MAKE}" -P "${scripts}/kilnDepfile.cmake"
      COMMAND "${CMAKE_COMMAND}" -E rename "${folder}/begun" "${folder}/built"
      DEPENDS ${depends} DEPFILE "${folder}/built.d" COMMENT "Building the kernels of ${name}" USES_TERMINAL ${common})
    add_custom_target(${name}-kernels DEPENDS "${folder}/built")
  endif()
  add_custom_target(${name}-matrix COMMAND ${make} kiln-matrix DEPENDS ${depends} USES_TERMINAL ${common})
endfunction()

function(kiln_add_library name)
  # Each is <name>.<keyword in lower case> in Make. SET reaches any other.
  set(files SOURCES DEVICE_LIBS TUNING)
  set(plain TARGETS FLAGS CUDA_FLAGS PTXAS_FLAGS HIP_FLAGS HOST_FLAGS CONFIG ABI EXPORTS COMPRESS SHARE FRONT_END
      SPLIT WERROR MIN_CUDA MIN_HIP VARIANTS REQUIRE FORBID MAX_REGISTERS MAX_SPILLS MAX_STACK MAX_SHARED
      BESIDE BESIDE_FOLDER)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXCLUDE_FROM_ALL" "" "${files};${plain};DEPENDS;LINK_LIBRARIES;SET")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "usage: kiln_add_library(${name} SOURCES file... TARGETS target... [KEYWORD value...]...)")
  endif()
  if("WERROR" IN_LIST arg_KEYWORDS_MISSING_VALUES)
    set(arg_WERROR 1)
  endif()
  if(NOT arg_TARGETS AND KILN_TARGETS)
    set(arg_TARGETS ${KILN_TARGETS})
  elseif(NOT arg_TARGETS)
    set(arg_TARGETS ${CMAKE_CUDA_ARCHITECTURES} ${CMAKE_HIP_ARCHITECTURES})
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
  set(outputs "${archive}" "${folder}/embed/${name}.h" "${folder}/embed/${name}.kiln")

  set(settings "")
  set(inputs "")
  _kiln_shared_variables(variables)
  foreach(keyword IN LISTS files plain)
    if(NOT DEFINED arg_${keyword})
      continue()
    elseif(keyword IN_LIST files)
      _kiln_take_files(arg_${keyword})
    endif()
    string(TOLOWER "${keyword}" variable)
    _kiln_record("variable.${name}.${variable}" "${arg_${keyword}}")
    list(APPEND variables "${name}.${variable}")
  endforeach()
  foreach(pair IN LISTS arg_SET)
    if(NOT pair MATCHES "^[-+./A-Za-z0-9_]+=")
      message(FATAL_ERROR "kiln_add_library(${name}): SET takes variable=value, not '${pair}'; quote a value with blanks")
    endif()
  endforeach()
  get_property(prefix GLOBAL PROPERTY KILN_PREFIX)
  _kiln_record(name "${name}")
  _kiln_record(prefix "${prefix}")
  _kiln_record(source_folder "${CMAKE_CURRENT_SOURCE_DIR}")
  _kiln_record(variables "${variables}")
  _kiln_record(assignments "${arg_SET}")
  _kiln_record(implicit_folders "${CMAKE_${language}_IMPLICIT_INCLUDE_DIRECTORIES}")
  foreach(property IN ITEMS INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_FEATURES CXX_STANDARD)
    _kiln_record(${property} "$<TARGET_PROPERTY:${name},${property}>")
  endforeach()
  _kiln_record(CUDA_STANDARD "${CMAKE_CUDA_STANDARD}")
  file(GENERATE OUTPUT "${folder}/settings.cmake" CONTENT "${settings}" CONDITION "$<COMPILE_LANGUAGE:${language}>")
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
    KILN_HEADER "${folder}/embed/${name}.h" KILN_PACK "${folder}/embed/${name}.kiln")
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${folder}/embed>")
  target_link_libraries(${name} INTERFACE kiln::kiln PUBLIC ${arg_LINK_LIBRARIES})
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]] CALL _kiln_finish ${name})")
endfunction()
