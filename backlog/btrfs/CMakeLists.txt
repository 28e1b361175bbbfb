find_package(fmt REQUIRED)
find_package(tsl-robin-map REQUIRED)
find_package(RocksDB REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(gcrypt REQUIRED IMPORTED_TARGET libgcrypt)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

add_library(backlog_btrfs STATIC
  support/system.cpp
  disk/checksum.cpp
  disk/chunk_map.cpp
  disk/device.cpp
  disk/device_set.cpp
  disk/disk.cpp
  disk/extent_tree.cpp
  disk/mount.cpp
  disk/parity.cpp
  disk/roots.cpp
  disk/superblock.cpp
  disk/tree_block.cpp
  disk/tree_reader.cpp
  catalog/catalog.cpp
  catalog/disk_catalog.cpp
  catalog/draft.cpp
  catalog/history.cpp
  catalog/segment.cpp
  catalog/state.cpp
  catalog/summary.cpp
  catalog/table.cpp
  catalog/tree.cpp
  indexer/capture.cpp
  indexer/diff.cpp
  indexer/directory.cpp
  indexer/kinship.cpp
  indexer/lineage.cpp
  indexer/placement.cpp
  indexer/scan.cpp
  indexer/update.cpp
  indexer/view.cpp
  kernel/import.cpp
  kernel/items.cpp
  kernel/log.cpp
  kernel/replay.cpp
  # The kernel's runs are decoded by the core, which libbacklog does not export.
  ../core/format.c
  ../core/group.c
  ../core/run_reader.c
  query/disk_paths.cpp
  query/owners.cpp
  query/paths.cpp
  query/pieces.cpp
  query/verify.cpp
  volume/keeper.cpp
  volume/location.cpp
  volume/source.cpp
  volume/subvolumes.cpp
  volume/volume.cpp
  damage/damage.cpp
  damage/devices.cpp
  damage/lost_keys.cpp
  damage/redundancy.cpp
  shrink/apply.cpp
  shrink/chunk_allocator.cpp
  shrink/estimate.cpp
  shrink/group.cpp
  shrink/model.cpp
  shrink/plan.cpp
  shrink/relocator.cpp
  shrink/route.cpp
  shrink/survey.cpp
  space/candidates.cpp
  space/families.cpp
  space/layout.cpp
  space/locate.cpp
  space/measure.cpp
  space/mount_table.cpp
  space/ranking.cpp
  space/selection.cpp
  defrag/api.cpp
  defrag/batch.cpp
  defrag/copy.cpp
  defrag/defragmentation.cpp
  defrag/host.cpp
  defrag/journal.cpp
  defrag/live_files.cpp
  defrag/mover.cpp
  defrag/named_files.cpp
  defrag/pricing.cpp
  defrag/room.cpp
  defrag/swap_files.cpp
  api/btrfs.cpp)
add_library(Backlog::btrfs ALIAS backlog_btrfs)
backlog_library(backlog_btrfs)
target_include_directories(backlog_btrfs PRIVATE ..)
set(dependencies PRIVATE fmt::fmt tsl::robin_map PkgConfig::isal PkgConfig::gcrypt
                         PkgConfig::xxhash Threads::Threads)
target_link_libraries(backlog_btrfs PUBLIC Backlog::backlog ${dependencies})

# Binding the shared RocksDB's symbols takes longer than a whole query, so programs link it in.
if(NOT TARGET RocksDB::rocksdb)
  target_link_libraries(backlog_btrfs PRIVATE RocksDB::rocksdb-shared)
else()
  target_link_libraries(backlog_btrfs PRIVATE RocksDB::rocksdb)
endif()

backlog_install_library(backlog-btrfs FROM backlog_btrfs EXPORT btrfs HEADERS btrfs*
  DESCRIPTION "Who owns the blocks of a btrfs volume" REQUIRES backlog
  LIBRARIES PUBLIC backlog_shared ${dependencies} RocksDB::rocksdb-shared)

if(BACKLOG_TESTS)
  add_subdirectory(../tests/btrfs tests)
endif()
