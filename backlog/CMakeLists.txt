pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
find_package(roaring REQUIRED)

add_library(backlog STATIC
  core/format.c
  core/group.c
  core/run_reader.c
  core/run_writer.c
  core/sort.c
  core/write_store.c
  store/check.cpp
  store/compaction.cpp
  store/database.cpp
  store/deletion_vector.cpp
  store/files.cpp
  store/holder_order.cpp
  store/join.cpp
  store/lines.cpp
  store/log.cpp
  store/manifest.cpp
  store/merge.cpp
  store/moves.cpp
  store/page_appender.cpp
  store/page_cache.cpp
  store/posix_io.cpp
  store/rewrite.cpp
  store/run.cpp
  store/run_reader.cpp
  store/run_set.cpp
  store/split.cpp
  store/store.cpp
  store/write_store.cpp
  query/holder_sets.cpp
  query/query.cpp
  plan/atoms.cpp
  plan/chains.cpp
  plan/defrag.cpp
  plan/evacuation.cpp
  plan/files.cpp
  plan/histogram.cpp
  plan/holder_sets.cpp
  plan/layout.cpp
  plan/owners.cpp
  plan/sharing.cpp
  plan/space.cpp
  plan/survey.cpp
  api/backlog.cpp
  api/errors.cpp)
add_library(Backlog::backlog ALIAS backlog)
backlog_library(backlog)
target_include_directories(backlog PUBLIC include PRIVATE .)
target_compile_definitions(backlog PRIVATE BACKLOG_RELEASE="${PROJECT_VERSION}")
set(dependencies PRIVATE PkgConfig::xxhash roaring::roaring Threads::Threads)
target_link_libraries(backlog ${dependencies})

backlog_install_library(backlog FROM backlog EXPORT backlog HEADERS backlog.h* plan.h*
  DESCRIPTION ${PROJECT_DESCRIPTION} LIBRARIES ${dependencies})

if(BACKLOG_TESTS)
  add_subdirectory(tests)
endif()
