# fsim. It reaches the index only through the public headers, which proves them sufficient.
find_package(CLI11 REQUIRED)
find_package(LibLZMA REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(fsim_parts STATIC
  events/checker.cpp
  events/event.cpp
  events/removals.cpp
  events/replay.cpp
  jobs/defragment.cpp
  jobs/evacuate.cpp
  jobs/mover.cpp
  model/file_system.cpp
  model/recorder.cpp
  model/schedule.cpp
  model/simulation.cpp
  model/space.cpp
  model/tree.cpp
  study/logs.cpp
  study/study.cpp
  study/verifier.cpp
  trace/block_layout.cpp
  trace/block_player.cpp
  trace/decompress.cpp
  trace/faults.cpp
  trace/nfs_files.cpp
  trace/nfs_player.cpp
  trace/nfs_record.cpp
  trace/player.cpp
  trace/trace.cpp
  workload/synthetic.cpp)
target_link_libraries(fsim_parts PUBLIC backlog_plan Backlog::support
                                 PRIVATE LibLZMA::LibLZMA ZLIB::ZLIB)

add_executable(fsim command_line.cpp main.cpp report.cpp)
target_link_libraries(fsim PRIVATE fsim_parts CLI11::CLI11 nlohmann_json::nlohmann_json)
backlog_install_program(fsim)
# These two are slow to optimise, and run once.
set_source_files_properties(command_line.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0)

backlog_test(fsim_test SOURCES tests/model_test.cpp LIBRARIES fsim_parts GTest::gmock)
if(TARGET fsim_test)
  # Lets a test spoil the library's answers, to see that the verifier notices.
  target_link_options(fsim_test PRIVATE LINKER:--wrap=backlog_query)
endif()
backlog_fuzzer(events SOURCES tests/fuzz/events.cpp LIBRARIES fsim_parts)
backlog_fuzzer(trace SOURCES tests/fuzz/trace.cpp LIBRARIES fsim_parts LibLZMA::LibLZMA ZLIB::ZLIB)
