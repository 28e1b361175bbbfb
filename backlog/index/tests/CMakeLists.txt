# The simulated disk and the model, which reach behind the public header.
add_library(backlog-test-support STATIC model.cpp scenario.cpp
                                        ../../base/tests/simulated_disk.cpp)
target_include_directories(backlog-test-support PUBLIC . ../.. ../../internal)
target_link_libraries(backlog-test-support PUBLIC backlog PkgConfig::xxhash)

backlog_test(index-tests
  SOURCES api_test.cpp cost_test.cpp holder_sets_test.cpp lookup_test.cpp model_test.cpp
          paper_test.cpp threads_test.cpp ../../core/tests/core_test.cpp
          ../../core/tests/join_test.cpp ../../core/tests/lines_test.cpp
  LIBRARIES backlog-test-support)

foreach(name database manifest run)
  backlog_fuzzer(${name} SOURCES fuzz/${name}.cpp LIBRARIES backlog-test-support)
endforeach()

# A program of its own, because it replaces operator new.
set(allocation_faults ../../base/tests/allocation_faults.cpp)
set_source_files_properties(${allocation_faults} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
backlog_test(crash-tests
  SOURCES ${allocation_faults} crash_test.cpp
  LIBRARIES backlog-test-support)
