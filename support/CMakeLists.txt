# What the programs and the commands share: reading what people type, and writing what people read.
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

add_library(backlog_support STATIC
  completions.cpp line_reader.cpp manual.cpp numbers.cpp progress.cpp text.cpp)
add_library(Backlog::support ALIAS backlog_support)
backlog_library(backlog_support)
# Whoever links this chooses between the static and the shared libbacklog.
target_include_directories(backlog_support PUBLIC ${PROJECT_SOURCE_DIR} ../backlog/include)
target_link_libraries(backlog_support PUBLIC backlog_fmt PRIVATE PkgConfig::utf8proc)

backlog_test(support_test SOURCES tests/support_test.cpp LIBRARIES Backlog::support backlog)
