find_package(benchmark REQUIRED)
pkg_check_modules(rocksdb_peer REQUIRED IMPORTED_TARGET rocksdb)
pkg_check_modules(lmdb REQUIRED IMPORTED_TARGET lmdb)

add_executable(backlog-bench
  library/backlog_contestant.cpp
  library/clone_chains.cpp
  library/extents.cpp
  library/main.cpp
  library/naive_contestant.cpp
  library/rocksdb_contestants.cpp
  library/workload.cpp
  library/works.cpp)
target_link_libraries(backlog-bench PRIVATE
  Backlog::backlog benchmark::benchmark PkgConfig::rocksdb_peer PkgConfig::lmdb)

add_executable(backlog-scale library/scale.cpp)
target_link_libraries(backlog-scale PRIVATE Backlog::backlog)

if(BACKLOG_TOOLS)
  add_executable(backlog-volume-peers volume/peers.cpp)
  # It reads the chunk map, which is behind the public header.
  target_include_directories(backlog-volume-peers PRIVATE ../backlog)
  target_link_libraries(backlog-volume-peers PRIVATE Backlog::btrfs)
endif()
