# A layer is a folder of backlog/ with a target of its own. It can include the headers of include/
# and internal/, its own and those of the layers that it names, and no others: its include path is a
# folder of links.

# backlog_layer(FOLDER [USES folder...] [LIBRARIES target...]) adds the objects of layer_FOLDER, and
# appends them to the variable `objects`.
function(backlog_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LIBRARIES")
  string(MAKE_C_IDENTIFIER layer_${folder} target)
  set(source ${PROJECT_SOURCE_DIR}/backlog/${folder})
  set(root ${PROJECT_BINARY_DIR}/layers/${target}/backlog)
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${source} ${root}/${folder} SYMBOLIC)

  backlog_sources(sources ${source})
  add_library(${target} OBJECT ${sources})
  backlog_library(${target})
  target_include_directories(${target} PUBLIC ${root} ${PROJECT_SOURCE_DIR}/backlog/include
                                              ${PROJECT_SOURCE_DIR}/backlog/internal)
  foreach(used IN LISTS layer_USES)
    string(MAKE_C_IDENTIFIER layer_${used} used)
    target_link_libraries(${target} PUBLIC ${used})
  endforeach()
  target_link_libraries(${target} PUBLIC ${layer_LIBRARIES})
  set(objects ${objects} $<TARGET_OBJECTS:${target}> PARENT_SCOPE)
endfunction()
