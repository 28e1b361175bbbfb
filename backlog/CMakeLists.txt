add_library(backlog INTERFACE)
add_library(Backlog::backlog ALIAS backlog)
target_include_directories(backlog INTERFACE include)
