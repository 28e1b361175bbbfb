# The Python package, which is put together in the build's folder python/backlog.

# Debian's own, even where another comes first on the PATH. pip names the one that runs it.
find_program(Python_EXECUTABLE python3 HINTS /usr/bin REQUIRED)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/backlog)

# It has the libraries' own objects, so that a wheel needs no libbacklog.
backlog_objects_of(objects backlog backlog_btrfs backlog_commands)
Python_add_library(python_native MODULE WITH_SOABI commands.cpp index.cpp module.cpp ${objects})
backlog_library(python_native)
set_target_properties(python_native PROPERTIES OUTPUT_NAME _native
                      LIBRARY_OUTPUT_DIRECTORY ${package})
target_include_directories(python_native PRIVATE ../include)
# Otherwise pybind11 counts each reference that is taken, in thread-local storage.
target_compile_definitions(python_native PRIVATE NDEBUG)
target_link_libraries(python_native PRIVATE pybind11::headers Backlog::support
                      backlog_btrfs_dependencies RocksDB::rocksdb-shared)
file(CONFIGURE OUTPUT exports CONTENT "{ global: PyInit__native; local: *; };\n")
target_link_options(python_native PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports,--as-needed)

file(GLOB written CONFIGURE_DEPENDS package/*.py*  package/py.typed)
set(generated ${package}/rows.py ${package}/_volume.py)
add_custom_command(OUTPUT ${generated} DEPENDS python_native generate.py ${written}
  COMMAND ${CMAKE_COMMAND} -E copy ${written} ${package}
  COMMAND Python::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generate.py
          $<TARGET_FILE:python_native>)
add_custom_target(python-package ALL DEPENDS ${generated})

if(BACKLOG_INSTALL)
  set(BACKLOG_PYTHON_FOLDER lib/python3/dist-packages CACHE STRING "Where the package goes")
  set(destination DESTINATION ${BACKLOG_PYTHON_FOLDER}/backlog COMPONENT python3-backlog)
  install(TARGETS python_native LIBRARY ${destination})
  install(FILES ${written} ${generated} ${destination})
  add_dependencies(installable python-package)
endif()
