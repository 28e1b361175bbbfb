# backref-query: parses a command line, and prints what the library's command gives.
find_package(CLI11 REQUIRED)
pkg_check_modules(ncursesw REQUIRED IMPORTED_TARGET ncursesw)
# Each goes in front of the last, and ncursesw needs tinfo.
backlog_prefer_archives(PkgConfig::ncursesw tinfo ncursesw)

backlog_sources(sources .)
add_executable(backref-query ${sources})
target_link_libraries(backref-query PRIVATE Backlog::btrfs Backlog::support CLI11::CLI11
                      PkgConfig::ncursesw)
if(BACKLOG_QUICK_START)
  target_link_options(backref-query PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
  # Whole, because they come before the libraries that call them.
  foreach(name xxhash utf8proc)
    find_library(${name}_archive lib${name}.a)
    if(${name}_archive)
      target_link_options(backref-query PRIVATE
                          LINKER:--whole-archive,${${name}_archive},--no-whole-archive)
    endif()
  endforeach()
  include(CheckLinkerFlag)
  check_linker_flag(CXX LINKER:--fatal-warnings,-z,pack-relative-relocs has_packed_relocations)
  if(has_packed_relocations)
    target_link_options(backref-query PRIVATE LINKER:-z,pack-relative-relocs)
  endif()
endif()
backlog_install_program(backref-query)
# CLI11 is slow to optimise, and runs once.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O1)
# The macros of ncurses must not reach other files.
set_source_files_properties(browse/terminal.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(backref-query PRIVATE
                           $<TARGET_PROPERTY:layer_commands,INTERFACE_INCLUDE_DIRECTORIES>)
