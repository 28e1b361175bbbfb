cmake_minimum_required(VERSION 3.25)
project(Backlog VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A back-reference index for copy-on-write file systems")

option(BACKLOG_TOOLS "Build the btrfs library, backref-query and fsim" ${PROJECT_IS_TOP_LEVEL})
option(BACKLOG_BENCHMARKS "Build backlog-bench" ${PROJECT_IS_TOP_LEVEL})
option(BACKLOG_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Conventions.cmake)

add_subdirectory(backlog)
if(BACKLOG_TOOLS)
  add_subdirectory(backlog/btrfs)
  add_subdirectory(support)
  add_subdirectory(fsim)
  add_subdirectory(query-cli)
endif()
if(BACKLOG_BENCHMARKS)
  add_subdirectory(bench)
endif()
