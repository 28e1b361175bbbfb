# Copied anywhere, this folder also builds by itself, against an installed Backlog.
cmake_minimum_required(VERSION 3.25)
project(BacklogExamples LANGUAGES C)

if(PROJECT_IS_TOP_LEVEL)
  find_package(Backlog 1.0 REQUIRED COMPONENTS btrfs)
endif()

add_executable(example-host host.c)
target_link_libraries(example-host PRIVATE Backlog::backlog)

add_executable(example-owners owners.c)
target_link_libraries(example-owners PRIVATE Backlog::btrfs)

add_executable(example-largest largest.c)
target_link_libraries(example-largest PRIVATE Backlog::btrfs)
