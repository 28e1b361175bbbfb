find_package(fmt REQUIRED)
find_package(tsl-robin-map REQUIRED)
find_package(RocksDB REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(util_linux REQUIRED IMPORTED_TARGET blkid mount)
pkg_check_modules(gcrypt REQUIRED IMPORTED_TARGET libgcrypt)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

backlog_sources(sources ../base .)
# The kernel's runs are decoded by the core, which libbacklog does not export.
add_library(backlog_btrfs STATIC ${sources} ../core/format.c ../core/group.c ../core/run_reader.c)
add_library(Backlog::btrfs ALIAS backlog_btrfs)
backlog_library(backlog_btrfs)
target_include_directories(backlog_btrfs PRIVATE ..)
set(dependencies PRIVATE fmt::fmt tsl::robin_map PkgConfig::isal PkgConfig::gcrypt
                         PkgConfig::util_linux PkgConfig::xxhash Threads::Threads)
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
  add_subdirectory(tests)
endif()
