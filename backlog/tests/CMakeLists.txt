# The simulated disk and the model, which reach behind the public header.
add_library(backlog-test-support STATIC model.cpp scenario.cpp simulated_disk.cpp)
target_include_directories(backlog-test-support PUBLIC . ..)
target_link_libraries(backlog-test-support PUBLIC backlog PkgConfig::xxhash)

backlog_test(index-tests
  SOURCES api_test.cpp core_test.cpp cost_test.cpp holder_sets_test.cpp model_test.cpp
          paper_test.cpp threads_test.cpp
  LIBRARIES backlog-test-support)

foreach(name database manifest run)
  backlog_fuzzer(${name} SOURCES fuzz/${name}.cpp LIBRARIES backlog-test-support)
endforeach()

# A program of its own, because it replaces operator new.
set_source_files_properties(allocation_faults.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
backlog_test(crash-tests
  SOURCES allocation_faults.cpp crash_test.cpp
  LIBRARIES backlog-test-support)

backlog_test(plan-tests SOURCES plan_defrag_test.cpp plan_space_test.cpp LIBRARIES backlog)
