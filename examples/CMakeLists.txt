add_executable(example-host host.c)
target_link_libraries(example-host PRIVATE Backlog::backlog)

add_executable(example-owners owners.c)
target_link_libraries(example-owners PRIVATE Backlog::btrfs)
