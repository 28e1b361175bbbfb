# Helpers for what `cmake --install` installs. Without BACKLOG_INSTALL they do nothing. Each install
# component is one Debian package, and the target `installable` builds all that they need.
#
# The programs link the static libraries, which start faster. The shared ones are made of the same
# objects.

# Writes a linker script that exports the functions of these headers, and nothing else.
function(backlog_write_exports script)
  foreach(header IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(READ ${header} text)
    string(REGEX MATCHALL "\nBACKLOG_API [^(]*" functions "${text}")
    list(TRANSFORM functions REPLACE ".*[ *\n]" "")
    foreach(function IN LISTS functions)
      string(APPEND exported "  ${function};\n")
    endforeach()
  endforeach()
  file(CONFIGURE OUTPUT ${script} CONTENT [[
BACKLOG_@PROJECT_VERSION_MAJOR@ {
global:
@exported@local:
  *;
};
]] @ONLY)
endfunction()

# Lists the objects that these static libraries are made of, each once.
function(backlog_objects_of result)
  foreach(library IN LISTS ARGN)
    get_target_property(own ${library} SOURCES)
    list(APPEND all_objects ${own})
  endforeach()
  list(REMOVE_DUPLICATES all_objects)
  set(${result} ${all_objects} PARENT_SCOPE)
endfunction()

# Makes libNAME.so of the objects of FROM, and installs it as Backlog::EXPORT. HEADERS are patterns.
function(backlog_install_library name)
  if(NOT BACKLOG_INSTALL)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXPORT;DESCRIPTION;REQUIRES" "FROM;HEADERS;LIBRARIES")
  list(TRANSFORM arg_HEADERS PREPEND ${PROJECT_SOURCE_DIR}/backlog/include/backlog/)
  file(GLOB own_headers CONFIGURE_DEPENDS ${arg_HEADERS})
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}.exports)
  backlog_write_exports(${script} ${own_headers})

  string(MAKE_C_IDENTIFIER ${name}_shared target)
  backlog_objects_of(objects ${arg_FROM})
  add_library(${target} SHARED ${objects})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} EXPORT_NAME ${arg_EXPORT} LINKER_LANGUAGE CXX LINK_DEPENDS ${script}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${script},--no-undefined-version,--no-undefined,--as-needed)
  target_link_libraries(${target} ${arg_LIBRARIES})
  add_dependencies(installable ${target})

  install(TARGETS ${target} EXPORT Backlog
          LIBRARY COMPONENT lib${name}${PROJECT_VERSION_MAJOR} NAMELINK_COMPONENT libbacklog-dev
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(FILES ${own_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/backlog
          COMPONENT libbacklog-dev)

  # The paths are relative, so that the prefix may still be chosen when installing.
  file(RELATIVE_PATH libdir_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${PROJECT_SOURCE_DIR}/packaging/library.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT libbacklog-dev)
endfunction()

# Installs a program, with the man page and the completions that it writes of itself.
function(backlog_install_program program)
  if(NOT BACKLOG_INSTALL)
    return()
  endif()
  install(TARGETS ${program} COMPONENT backlog-tools)
  set(kinds man bash zsh)
  set(names ${program}.1 ${program} _${program})
  set(folders ${CMAKE_INSTALL_MANDIR}/man1 ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
              ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
  foreach(kind name folder IN ZIP_LISTS kinds names folders)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${program}.${kind})
    add_custom_command(OUTPUT ${output} DEPENDS ${program}
                       COMMAND ${program} --generate ${kind} > ${output})
    install(FILES ${output} DESTINATION ${folder} RENAME ${name} COMPONENT backlog-tools)
    list(APPEND outputs ${output})
  endforeach()
  add_custom_target(${program}-manual DEPENDS ${outputs})
  add_dependencies(installable ${program}-manual)
endfunction()

if(NOT BACKLOG_INSTALL)
  return()
endif()

if(CMAKE_LIBRARY_ARCHITECTURE AND EXISTS /etc/debian_version)
  # Right under both /usr and /usr/local, so that one build serves for both.
  set(CMAKE_INSTALL_LIBDIR lib/${CMAKE_LIBRARY_ARCHITECTURE} CACHE STRING "Where libraries go")
endif()
include(GNUInstallDirs)
add_custom_target(installable ALL)
