# Forges volumes with the library's own description of the on-disk format. The command line's tests
# hold that description against real ones.
add_library(btrfs-forge STATIC forge.cpp)
target_include_directories(btrfs-forge PUBLIC ../..)
target_link_libraries(btrfs-forge PUBLIC backlog_btrfs)

add_library(btrfs-fixture STATIC fixture.cpp)
target_link_libraries(btrfs-fixture PUBLIC btrfs-forge backlog-test-support tsl::robin_map
                                           GTest::gmock)

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp ../jobs/*/tests/*_test.cpp)
list(FILTER tests EXCLUDE REGEX crash_test)
backlog_test(btrfs-tests SOURCES ${tests} LIBRARIES btrfs-fixture)

# A program of its own, because it replaces operator new.
set(allocation_faults ../../base/tests/allocation_faults.cpp)
set_source_files_properties(${allocation_faults} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
backlog_test(btrfs-crash-tests SOURCES ${allocation_faults} crash_test.cpp LIBRARIES btrfs-fixture)

foreach(name chunks superblock tree_block volume)
  backlog_fuzzer(btrfs_${name} SOURCES fuzz/${name}.cpp LIBRARIES btrfs-forge)
endforeach()
backlog_fuzzer(defrag_journal SOURCES fuzz/journal.cpp LIBRARIES btrfs-forge PkgConfig::xxhash)
backlog_fuzzer(kernel_items
  SOURCES fuzz/kernel_items.cpp
  LIBRARIES backlog_btrfs backlog-test-support)
