# find_package(Backlog) gives Backlog::backlog, and Backlog::btrfs where that is installed. Name
# the component `btrfs` to require it.

# Found through the link /lib, the prefix would seem to be /, which has no headers.
get_filename_component(_backlog_folder "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
include("${_backlog_folder}/BacklogTargets.cmake")
unset(_backlog_folder)

foreach(_backlog_component IN LISTS Backlog_FIND_COMPONENTS)
  if(TARGET Backlog::${_backlog_component})
    set(Backlog_${_backlog_component}_FOUND TRUE)
  elseif(Backlog_FIND_REQUIRED_${_backlog_component})
    set(Backlog_FOUND FALSE)
    set(Backlog_NOT_FOUND_MESSAGE "This Backlog has no component '${_backlog_component}'.")
  endif()
endforeach()
