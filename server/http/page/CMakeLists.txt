set(KSDMON_DYGRAPHS_DIR ${CMAKE_CURRENT_SOURCE_DIR}/dygraphs CACHE PATH
    "Folder that holds dygraph.min.js, version 2")

file(GLOB assets CONFIGURE_DEPENDS assets/*.css assets/*.html assets/*.js assets/*.svg)
list(APPEND assets ${KSDMON_DYGRAPHS_DIR}/dygraph.min.js)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/assets.cc)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} "-DFILES=${assets}" -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${assets} embed.cmake
  VERBATIM)
# On its own, so that a change to the page recompiles nothing else.
set_source_files_properties(${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(ksdmon_page STATIC page.cc slow_answers.cc ${embedded})
target_link_libraries(ksdmon_page PUBLIC ksdmon_engine PRIVATE ksdmon_json ksdmon_views)
