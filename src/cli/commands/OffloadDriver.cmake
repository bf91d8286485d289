# Written by `offload-driver generate cmake`. Needs CMake 3.21.
#
#   offload_driver_resolve([ARCHS] [<list>...] [DEFAULT <list>...]
#                          [SKIP_UNSUPPORTED] [REQUIRE <capability>...] [FALLBACK <list>...]
#                          [WITHIN <list>...] [OUT_CUDA <variable>] [OUT_HIP <variable>]
#                          [CUDA_VERSION <range>] [ROCM_VERSION <range>] [ALLOW <code>...] [DENY <code>...])
#
# Call it before enable_language(CUDA) or enable_language(HIP). It validates the list against the compiler
# that CMake is going to use, and sets CMAKE_CUDA_ARCHITECTURES and CMAKE_HIP_ARCHITECTURES, or stops the
# configure step. The list is the first that there is of: the arguments, the CMake variable OFFLOAD_ARCH,
# those two variables, the environment variables that `offload-driver resolve` reads, and DEFAULT.
#
# With CUDA_VERSION or ROCM_VERSION, such as ">=12.4,<13", every release of that range must build the list, and
# the compiler must be of one of them.
#
# With OUT_CUDA or OUT_HIP only those variables are set, and they are empty where WITHIN leaves nothing.
#
#   offload_driver_wrap([NO_SPLIT] [SKIP_UNSUPPORTED] [REQUIRE <capability>...] [FALLBACK <list>...]
#                       [MEMORY <size>] [RECORD <folder>] [ALLOW <code>...] [DENY <code>...])
#
# Call it after enable_language(). From this folder down, it checks each CUDA and HIP command, device links
# included, and runs its steps side by side. A launcher such as ccache keeps working. With RECORD, a folder below
# the current binary folder or an absolute one keeps what each step costs, for `offload-driver report`.

include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

find_program(OFFLOAD_DRIVER offload-driver HINTS "@FOLDER@" REQUIRED)

# CMake reflows every line of a message that is not indented.
function(_offload_driver_say severity text)
  string(STRIP "${text}" text)
  string(REPLACE "--fallback=LIST" "FALLBACK <list>" text "${text}")
  string(REGEX REPLACE "is installed: use " "is installed: start afresh with -DCMAKE_CUDA_COMPILER=" text "${text}")
  string(REPLACE "\n" "\n " text " ${text}")
  message(${severity} "${text}")
endfunction()

# Sets `result` to what `resolve` prints for `list`, and `messages` to its diagnostics.
function(_offload_driver_run result list)
  execute_process(
    COMMAND "${OFFLOAD_DRIVER}" resolve ${ARGN} "${list}"
    RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE messages OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(REGEX MATCHALL "error\\[[a-z-]+\\]" errors "${messages}")
  if(may_be_empty AND errors STREQUAL "error[no-targets]" AND messages MATCHES "--within")
    set(messages "")
  elseif(NOT status EQUAL 0)
    if(messages STREQUAL "")
      set(messages "${OFFLOAD_DRIVER} failed: ${status}")
    endif()
    _offload_driver_say(FATAL_ERROR "${messages}")
  endif()
  set(${result} "${output}" PARENT_SCOPE)
  set(messages "${messages}" PARENT_SCOPE)
endfunction()

# Sets `result` to the options that name the CUDA compiler, toolkit and host compiler that CMake will take.
function(_offload_driver_cuda_options result)
  set(compiler "${CMAKE_CUDA_COMPILER}")
  if(NOT compiler AND CMAKE_HIP_PLATFORM STREQUAL "nvidia")
    set(compiler "${CMAKE_HIP_COMPILER}")
  endif()
  if(NOT compiler AND NOT "$ENV{CUDACXX}" STREQUAL "")
    get_filename_component(compiler "$ENV{CUDACXX}" PROGRAM PROGRAM_ARGS ignored)
  endif()
  if(NOT compiler)
    find_program(_offload_driver_nvcc nvcc PATHS "$ENV{CUDA_PATH}/bin" NO_CACHE)
    set(compiler "${_offload_driver_nvcc}")
  endif()
  set(options "")
  if(compiler)
    list(GET compiler 0 compiler)
    list(APPEND options "--compiler=${compiler}")
  endif()
  if(CUDAToolkit_ROOT AND NOT compiler MATCHES "nvcc[^/]*$")
    list(APPEND options "--cuda-path=${CUDAToolkit_ROOT}")
  endif()
  if(NOT "$ENV{CUDAHOSTCXX}" STREQUAL "")
    list(APPEND options "-ccbin=$ENV{CUDAHOSTCXX}")
  elseif(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND options "-ccbin=${CMAKE_CUDA_HOST_COMPILER}")
  endif()
  string(REGEX MATCHALL "-allow-unsupported-compiler|--no-cuda-version-check|(-ccbin|--cuda-path)=[^ ]+" switches
         "${CMAKE_CUDA_FLAGS} ${CMAKE_CUDA_FLAGS_INIT} $ENV{CUDAFLAGS}")
  set(${result} ${options} ${switches} PARENT_SCOPE)
endfunction()

# CMake checks the list against a pattern that lags behind nvcc, and then calls the list invalid.
function(_offload_driver_check_cmake architectures)
  foreach(module CMakeDetermineCUDACompiler Internal/CMakeCUDAArchitecturesValidate)
    if(EXISTS "${CMAKE_ROOT}/Modules/${module}.cmake")
      file(READ "${CMAKE_ROOT}/Modules/${module}.cmake" source)
      if(source MATCHES "_ARCHITECTURES MATCHES \"(\\^\\(\\[0-9\\][^\"]*-virtual[^\"]*)\"")
        list(FILTER architectures EXCLUDE REGEX "${CMAKE_MATCH_1}")
        if(architectures)
          list(JOIN architectures ", " architectures)
          _offload_driver_say(FATAL_ERROR
            "error[compiler-unsupported]: CMake ${CMAKE_VERSION} is too old for the suffix in ${architectures}
  = help: `a` needs CMake 3.25, and `f` needs 3.31.8 or 4.0.2")
        endif()
      endif()
    endif()
  endforeach()
endfunction()

# Adds what CMake does not tell clang: which PTX to keep, and a PTX ISA that knows the newest targets.
function(_offload_driver_enable_clang architectures)
  _offload_driver_run(flags "${architectures}" --to=clang ${ARGN})
  if(messages MATCHES "dialect-mismatch")
    _offload_driver_say(WARNING "${messages}")
  endif()
  string(REGEX MATCHALL "--cuda-(include-ptx|feature)=[^ ]+" flags "${flags}")
  if(NOT CMAKE_SCRIPT_MODE_FILE)
    add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${flags}>")
  endif()
  string(REGEX MATCH "--cuda-feature=[^;]+" feature "${flags}")
  set(isa_flag "${feature}" PARENT_SCOPE)
endfunction()

# Sets `result` to an option for each of the calling function's arguments that is named here and was given.
function(_offload_driver_options result)
  set(options "")
  foreach(name ${ARGN})
    if(DEFINED arg_${name})
      string(TOLOWER "--${name}" option)
      string(REPLACE "_" "-" option "${option}")
      string(REGEX REPLACE "\\\\?;" "," value "${arg_${name}}")
      list(APPEND options "${option}=${value}")
    endif()
  endforeach()
  set(${result} "${options}" PARENT_SCOPE)
endfunction()

function(offload_driver_resolve)
  cmake_parse_arguments(PARSE_ARGV 0 arg "SKIP_UNSUPPORTED" "OUT_CUDA;OUT_HIP;CUDA_VERSION;ROCM_VERSION"
                        "ARCHS;DEFAULT;REQUIRE;FALLBACK;WITHIN;ALLOW;DENY")
  set(list ${arg_UNPARSED_ARGUMENTS} ${arg_ARCHS})
  set(is_cmakes_list FALSE)
  if("${list}" STREQUAL "")
    set(list "${OFFLOAD_ARCH}")
  endif()
  if("${list}" STREQUAL "")
    set(is_cmakes_list TRUE)
    # OFF says that the project passes the architecture flags itself.
    foreach(language CUDA HIP)
      if(CMAKE_${language}_ARCHITECTURES)
        list(APPEND list ${CMAKE_${language}_ARCHITECTURES})
      elseif(NOT "${CMAKE_${language}_ARCHITECTURES}" STREQUAL "")
        set(${language}_is_off TRUE)
      endif()
    endforeach()
    if("${list}" STREQUAL "" AND (CUDA_is_off OR HIP_is_off))
      foreach(out ${arg_OUT_CUDA} ${arg_OUT_HIP})
        set(${out} OFF PARENT_SCOPE)
      endforeach()
      return()
    endif()
  endif()

  # When the build tool runs CMake again, the variable that gave the list may no longer be set.
  if(DEFINED CACHE{OFFLOAD_DRIVER_LAST_LIST})
    set(arg_DEFAULT "${OFFLOAD_DRIVER_LAST_LIST}")
  endif()

  _offload_driver_options(options DEFAULT REQUIRE FALLBACK WITHIN CUDA_VERSION ROCM_VERSION)
  _offload_driver_options(policy ALLOW DENY)
  set(isa_flag "")
  set(skip "")
  if(arg_SKIP_UNSUPPORTED)
    set(skip --skip-unsupported)
  endif()
  set(may_be_empty FALSE)
  if(arg_OUT_CUDA OR arg_OUT_HIP)
    set(may_be_empty TRUE)
  else()
    set(arg_OUT_CUDA CMAKE_CUDA_ARCHITECTURES)
    set(arg_OUT_HIP CMAKE_HIP_ARCHITECTURES)
    get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
    if(is_cmakes_list AND ("CUDA" IN_LIST languages OR "HIP" IN_LIST languages))
      _offload_driver_say(WARNING "warning[list-source]: the language is enabled already, so the list is CMake's: ${list}
  = help: take CUDA and HIP out of project(), and call enable_language() after offload_driver_resolve()")
    endif()
  endif()

  _offload_driver_cuda_options(cuda_options)
  list(APPEND cuda_options ${policy})
  _offload_driver_run(resolved "${list}" --to=list ${options} ${skip} ${cuda_options})
  if(messages MATCHES "note\\[list-source\\]" AND NOT may_be_empty)
    set(OFFLOAD_DRIVER_LAST_LIST "${resolved}" CACHE INTERNAL "The list that the environment gave")
  endif()
  if(messages MATCHES "warning\\[")
    _offload_driver_say(WARNING "${messages}")
  elseif(NOT messages STREQUAL "" AND NOT may_be_empty)
    _offload_driver_say(STATUS "${messages}")
  endif()

  string(REPLACE "," ";" cuda "${resolved}")
  set(hip "${cuda}")
  list(FILTER cuda EXCLUDE REGEX "^(gfx|amdgcn)")
  list(FILTER hip INCLUDE REGEX "^(gfx|amdgcn)")
  if(NOT cuda STREQUAL "")
    _offload_driver_run(cuda "${cuda}" --to=cmake ${cuda_options})
    if(messages MATCHES "dialect-mismatch")
      _offload_driver_say(WARNING "${messages}")
    endif()
    if(NOT may_be_empty)
      _offload_driver_check_cmake("${cuda}")
      if(cuda_options MATCHES "--compiler=[^;]*clang[^/;]*(;|$)")
        _offload_driver_enable_clang("${cuda}" ${cuda_options})
      endif()
    endif()
  endif()
  if(NOT hip STREQUAL "" AND CMAKE_HIP_COMPILER MATCHES "clang[^/]*$")
    _offload_driver_run(hip "${hip}" --to=hip ${skip} ${policy} "--compiler=${CMAKE_HIP_COMPILER}")
    if(messages MATCHES "skipping")
      _offload_driver_say(WARNING "${messages}")
    endif()
  endif()

  # On that platform nvcc compiles HIP, and the list is spelled as for CUDA.
  if(CMAKE_HIP_PLATFORM STREQUAL "nvidia")
    if(NOT hip STREQUAL "")
      _offload_driver_say(FATAL_ERROR "error[arch-conflict]: CMAKE_HIP_PLATFORM is nvidia, which cannot build ${hip}")
    endif()
    set(hip "${cuda}")
  endif()

  # CMake's test of the compiler needs that ISA too.
  if(isa_flag)
    if(NOT DEFINED CMAKE_CUDA_FLAGS)
      set(CMAKE_CUDA_FLAGS "$ENV{CUDAFLAGS} ${CMAKE_CUDA_FLAGS_INIT}")
    endif()
    set(CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS} ${isa_flag}" PARENT_SCOPE)
  endif()

  foreach(vendor cuda hip)
    string(TOUPPER "${vendor}" language)
    set(out "arg_OUT_${language}")
    if(${language}_is_off)
      set(${vendor} OFF)
    endif()
    # A vendor whose targets were all skipped must not keep them.
    if(${out} AND (may_be_empty OR NOT ${vendor} STREQUAL "" OR (is_cmakes_list AND DEFINED ${${out}})))
      set(${${out}} "${${vendor}}" PARENT_SCOPE)
      message(STATUS "offload-driver: ${${out}}=${${vendor}}")
    endif()
  endforeach()
endfunction()

# Sets `result` to a script that has the compiler's name and runs it through `wrap`.
function(_offload_driver_write_stand_in result language)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/offload-driver-${language}")
  execute_process(
    COMMAND "${OFFLOAD_DRIVER}" shim "${folder}" "--compiler=${CMAKE_${language}_COMPILER}" ${ARGN}
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE messages)
  if(NOT status EQUAL 0)
    _offload_driver_say(FATAL_ERROR "${messages}")
  endif()
  get_filename_component(name "${CMAKE_${language}_COMPILER}" NAME)
  set(${result} "${folder}/bin/${name}" PARENT_SCOPE)
endfunction()

function(offload_driver_wrap)
  cmake_parse_arguments(PARSE_ARGV 0 arg "NO_SPLIT;SKIP_UNSUPPORTED" "MEMORY;RECORD" "REQUIRE;FALLBACK;ALLOW;DENY")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    _offload_driver_say(FATAL_ERROR "error[usage]: offload_driver_wrap() does not take ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(DEFINED arg_RECORD)
    get_filename_component(arg_RECORD "${arg_RECORD}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  _offload_driver_options(options MEMORY RECORD REQUIRE FALLBACK ALLOW DENY)
  if(arg_NO_SPLIT)
    list(APPEND options --no-split)
  else()
    list(APPEND options --split)
  endif()
  if(arg_SKIP_UNSUPPORTED)
    list(APPEND options --skip-unsupported)
  endif()
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  list(FILTER languages INCLUDE REGEX "^(CUDA|HIP)$")
  if(NOT languages)
    _offload_driver_say(FATAL_ERROR "error[usage]: call offload_driver_wrap() after enable_language(CUDA) or enable_language(HIP)")
  endif()
  foreach(language ${languages})
    # Windows has no such scripts. A launcher does the same there, but for the device link.
    if(CMAKE_HOST_WIN32)
      set(CMAKE_${language}_COMPILER_LAUNCHER "${OFFLOAD_DRIVER}" wrap ${options} ${CMAKE_${language}_COMPILER_LAUNCHER} PARENT_SCOPE)
      continue()
    endif()
    _offload_driver_write_stand_in(script ${language} ${options})
    # The rules go to make or Ninja, and from there to a shell.
    string(REGEX REPLACE "([\\\\\"`$])" "\\\\\\1" script "${script}")
    string(REPLACE "$" "$$" script "${script}")
    foreach(rule COMPILE_OBJECT COMPILE_WHOLE_COMPILATION COMPILE_SEPARABLE_COMPILATION DEVICE_LINK_LIBRARY
                 DEVICE_LINK_EXECUTABLE LINK_EXECUTABLE CREATE_SHARED_LIBRARY CREATE_SHARED_MODULE)
      set(rule CMAKE_${language}_${rule})
      if(DEFINED ${rule})
        string(REPLACE "<CMAKE_${language}_COMPILER>" "\"${script}\"" commands "${${rule}}")
        set(${rule} "${commands}" PARENT_SCOPE)
      endif()
    endforeach()
  endforeach()
endfunction()

cmake_policy(POP)
