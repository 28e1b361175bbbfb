# Settings and helpers that every folder shares.

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
# Builds are the same wherever the checkout is.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

if(BACKLOG_TOOLS OR BACKLOG_PYTHON)
  # The shared fmt would load the shared libstdc++.
  find_package(fmt REQUIRED)
  add_library(backlog_fmt INTERFACE IMPORTED)
  target_link_libraries(backlog_fmt INTERFACE
                        $<IF:$<BOOL:${BACKLOG_QUICK_START}>,fmt::fmt-header-only,fmt::fmt>)
endif()

# Has programs that link an imported target take these libraries from their archives, where there
# are any.
function(backlog_prefer_archives target)
  get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
  foreach(name IN LISTS ARGN)
    find_library(${name}_archive lib${name}.a)
    if(BACKLOG_QUICK_START AND ${name}_archive)
      list(PREPEND libraries ${${name}_archive})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES "${libraries}")
endfunction()

if(BACKLOG_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
endif()

# Lets a static library's objects make a shared one too. With all but the API hidden, calls within
# it are as direct as in a program.
function(backlog_library target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
endfunction()

# Lists the C and C++ files in and below these folders, without entering a folder of tests or of
# fuzzers.
function(backlog_sources result)
  set(all)
  foreach(folder IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.c ${folder}/*.cpp)
    list(FILTER found EXCLUDE REGEX "(^|/)(tests|fuzz)/")
    foreach(file IN LISTS found)
      cmake_path(APPEND folder ${file} OUTPUT_VARIABLE path)
      list(APPEND all ${path})
    endforeach()
  endforeach()
  set(${result} ${all} PARENT_SCOPE)
endfunction()

# backlog_test(NAME SOURCES file... LIBRARIES target...) adds one GoogleTest program.
function(backlog_test name)
  if(NOT BACKLOG_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${test_SOURCES})
  # Test bodies are long and cold: optimising them costs more time than it saves.
  target_compile_options(${name} PRIVATE -O1)
  target_link_libraries(${name} PRIVATE ${test_LIBRARIES} GTest::gtest_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST)
endfunction()

# backlog_fuzzer(NAME SOURCES file... LIBRARIES target...) adds one program for scripts/fuzz. Its
# sources define the functions of support/fuzz/fuzz.h.
function(backlog_fuzzer name)
  if(NOT BACKLOG_FUZZERS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 fuzzer "" "" "SOURCES;LIBRARIES")
  if(NOT TARGET backlog_fuzz_driver)
    add_library(backlog_fuzz_driver OBJECT ${PROJECT_SOURCE_DIR}/support/fuzz/driver.cpp)
    target_include_directories(backlog_fuzz_driver PUBLIC ${PROJECT_SOURCE_DIR}/support/fuzz)
    target_link_options(backlog_fuzz_driver INTERFACE -fsanitize=fuzzer)
    target_link_libraries(backlog_fuzz_driver PUBLIC Backlog::backlog)
  endif()
  add_executable(fuzz-${name} ${fuzzer_SOURCES})
  # libFuzzer refuses to run with no coverage at all, as it would in the sanitize preset.
  target_compile_options(fuzz-${name} PRIVATE -fsanitize=fuzzer-no-link)
  target_link_libraries(fuzz-${name} PRIVATE ${fuzzer_LIBRARIES} backlog_fuzz_driver)
  set_target_properties(fuzz-${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
endfunction()

# Joins the C++ files that a target has in one folder into one unit, for every target under
# `directory`. Most of a small file's time goes on the standard headers, in the compiler and in
# clang-tidy alike. The price is that file-local names must differ within a folder.
function(backlog_unite_folders directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${directory} NORMALIZE)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME group)
      set_source_files_properties(${source} DIRECTORY ${directory} PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    backlog_unite_folders(${child})
  endforeach()
endfunction()
