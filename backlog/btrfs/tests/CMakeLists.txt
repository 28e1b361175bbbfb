# Forges volumes with the library's own description of the on-disk format. The command line's tests
# hold that description against real ones.
add_library(btrfs-forge STATIC forge.cpp)
target_include_directories(btrfs-forge PUBLIC ../..)
target_link_libraries(btrfs-forge PUBLIC Backlog::btrfs)

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
backlog_test(btrfs-tests SOURCES fixture.cpp ${tests} LIBRARIES btrfs-forge GTest::gmock)

foreach(name chunks superblock tree_block volume)
  backlog_fuzzer(btrfs_${name} SOURCES fuzz/${name}.cpp LIBRARIES btrfs-forge)
endforeach()
backlog_fuzzer(defrag_journal SOURCES fuzz/journal.cpp LIBRARIES btrfs-forge PkgConfig::xxhash)
backlog_fuzzer(kernel_items
  SOURCES fuzz/kernel_items.cpp
  LIBRARIES Backlog::btrfs backlog-test-support)
