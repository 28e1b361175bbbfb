pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

backlog_layer(core LIBRARIES PkgConfig::xxhash)
backlog_layer(base USES core)
backlog_layer(index/store USES base)
backlog_layer(index/query USES index/store)
backlog_layer(index/api USES index/query)
target_compile_definitions(layer_index_api PRIVATE BACKLOG_RELEASE="${PROJECT_VERSION}")

add_library(backlog STATIC ${objects})
add_library(Backlog::backlog ALIAS backlog)
target_include_directories(backlog PUBLIC include)
set(dependencies PRIVATE PkgConfig::xxhash Threads::Threads)
target_link_libraries(backlog ${dependencies})

backlog_install_library(backlog FROM backlog EXPORT backlog HEADERS backlog.h*
  DESCRIPTION ${PROJECT_DESCRIPTION} LIBRARIES ${dependencies})

# The planners are not installed. The btrfs library has them, and so does fsim.
backlog_layer(plan USES base)
set_target_properties(layer_plan PROPERTIES EXCLUDE_FROM_ALL ON)
add_library(backlog_plan STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:layer_plan>)
target_include_directories(backlog_plan PUBLIC internal)
target_link_libraries(backlog_plan PUBLIC backlog)

if(BACKLOG_TESTS)
  add_subdirectory(index/tests)
  backlog_sources(plan_tests plan/tests)
  backlog_test(plan-tests SOURCES ${plan_tests} LIBRARIES backlog_plan backlog-test-support)
endif()
