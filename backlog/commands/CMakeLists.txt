# A command is a file here and a line in list.def. It reaches the volume only through C headers.
backlog_layer(commands USES base LIBRARIES Backlog::support)

# The map page is compiled in, as one string.
foreach(part style.css model.js widgets.js files.js colours.js devices.js subvolumes.js tally.js
             page.html)
  cmake_path(GET part STEM stem)
  file(READ map/${part} page_${stem})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS map/${part})
endforeach()
string(CONFIGURE "${page_page}" page @ONLY)
file(CONFIGURE OUTPUT map_page.inc CONTENT [[R"page(@page@)page"]] @ONLY)
target_include_directories(layer_commands PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_library(backlog_commands STATIC ${objects})
add_library(Backlog::btrfs ALIAS backlog_commands)
target_link_libraries(backlog_commands PUBLIC backlog_btrfs PRIVATE Backlog::support)

backlog_install_library(backlog-btrfs FROM backlog_btrfs backlog_commands EXPORT btrfs
  HEADERS btrfs* commands.h DESCRIPTION "Who owns the blocks of a btrfs volume" REQUIRES backlog
  LIBRARIES PUBLIC backlog_shared PRIVATE backlog_btrfs_dependencies RocksDB::rocksdb-shared
                                          Backlog::support)

backlog_test(commands-tests SOURCES tests/commands_test.cpp LIBRARIES Backlog::btrfs GTest::gmock)
backlog_fuzzer(bad_lists SOURCES tests/fuzz/bad_lists.cpp input/bad_list.cpp
               LIBRARIES Backlog::support)
backlog_fuzzer(ranges SOURCES tests/fuzz/ranges.cpp input/range_list.cpp input/messages.cpp
               LIBRARIES Backlog::support)
if(BACKLOG_FUZZERS)
  target_include_directories(fuzz-bad_lists PRIVATE ..)
  target_include_directories(fuzz-ranges PRIVATE ..)
endif()
