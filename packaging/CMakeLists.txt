# What is installed beside the libraries and the programs, which install themselves.
include(CMakePackageConfigHelpers)

set(config ${CMAKE_INSTALL_LIBDIR}/cmake/Backlog)
write_basic_package_version_file(BacklogConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT Backlog FILE BacklogTargets.cmake NAMESPACE Backlog:: DESTINATION ${config}
        COMPONENT libbacklog-dev)
install(FILES BacklogConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/BacklogConfigVersion.cmake
        DESTINATION ${config} COMPONENT libbacklog-dev)

if(BACKLOG_TOOLS)
  set(documents ${CMAKE_INSTALL_DATADIR}/doc/backlog)
  install(FILES backlog-index@.service backlog-index@.timer DESTINATION lib/systemd/system
          COMPONENT backlog-tools)
  install(FILES ../README.md ../LICENSE DESTINATION ${documents} COMPONENT backlog-tools)
  install(DIRECTORY ../docs DESTINATION ${documents} COMPONENT backlog-tools)
  install(DIRECTORY ../examples DESTINATION ${documents} COMPONENT libbacklog-dev
          PATTERN tests EXCLUDE PATTERN *.py EXCLUDE PATTERN __pycache__ EXCLUDE)
  file(GLOB scripts CONFIGURE_DEPENDS ../examples/*.py)
  install(PROGRAMS ${scripts} DESTINATION ${documents}/examples COMPONENT python3-backlog)
endif()
