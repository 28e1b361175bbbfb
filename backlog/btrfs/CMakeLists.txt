find_package(tsl-robin-map REQUIRED)
find_package(RocksDB REQUIRED GLOBAL)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
# These are loaded at their first call, so only their headers are used here.
pkg_check_modules(late REQUIRED blkid mount libgcrypt)
include_directories(SYSTEM ${late_INCLUDE_DIRS})
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# It reaches the index through its public header, and libbacklog exports none of these layers.
set(objects $<TARGET_OBJECTS:layer_core> $<TARGET_OBJECTS:layer_base> $<TARGET_OBJECTS:layer_plan>)
backlog_layer(btrfs/disk USES base LIBRARIES backlog_fmt PkgConfig::isal)
backlog_layer(btrfs/mount USES btrfs/disk)
backlog_layer(btrfs/catalog USES btrfs/disk LIBRARIES tsl::robin_map RocksDB::rocksdb-shared)
backlog_layer(btrfs/feed USES btrfs/catalog btrfs/mount)
backlog_layer(btrfs/view USES btrfs/feed)
backlog_layer(btrfs/mover USES btrfs/mount)
backlog_layer(btrfs/jobs/volume USES btrfs/view)
backlog_layer(btrfs/jobs/space USES btrfs/view)
backlog_layer(btrfs/jobs/damage USES btrfs/view)
backlog_layer(btrfs/jobs/defrag USES btrfs/view btrfs/mover)
backlog_layer(btrfs/jobs/pinned USES btrfs/view btrfs/mover)
backlog_layer(btrfs/jobs/shrink USES btrfs/view btrfs/mover)

add_library(backlog_btrfs_dependencies INTERFACE)
target_link_libraries(backlog_btrfs_dependencies INTERFACE backlog_fmt PkgConfig::isal
                      PkgConfig::xxhash Threads::Threads ${CMAKE_DL_LIBS})

# Backlog::btrfs is this with the commands on top.
add_library(backlog_btrfs STATIC ${objects})
target_include_directories(backlog_btrfs PUBLIC ../internal)
target_link_libraries(backlog_btrfs PUBLIC Backlog::backlog PRIVATE backlog_btrfs_dependencies)

# Binding the shared RocksDB's symbols takes longer than a whole query, so programs link it in.
if(NOT TARGET RocksDB::rocksdb)
  target_link_libraries(backlog_btrfs PRIVATE RocksDB::rocksdb-shared)
else()
  target_link_libraries(backlog_btrfs PRIVATE RocksDB::rocksdb)
  backlog_prefer_archives(RocksDB::rocksdb snappy z bz2 lz4 zstd)
endif()

if(BACKLOG_TESTS)
  add_subdirectory(tests)
endif()
