set(hints)
foreach(prefix IN LISTS CMAKE_PREFIX_PATH CMAKE_SYSTEM_PREFIX_PATH)
  file(GLOB found "${prefix}/lib/python3*/*-packages/plotly/package_data")
  list(APPEND hints ${found})
endforeach()
find_file(PLOTLY_JS plotly.min.js HINTS ${hints} DOC "The charts of report.html")
if(NOT PLOTLY_JS)
  message(STATUS "plotly.min.js was not found; report.html is left out")
  return()
endif()

# The page is put together here, and the assembler embeds it: a compiler takes long over megabytes of text.
file(GLOB parts CONFIGURE_DEPENDS page/*)
set(page ${CMAKE_CURRENT_BINARY_DIR}/page.html)
add_custom_command(OUTPUT ${page} DEPENDS ${parts} ${PLOTLY_JS} assemble.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DPLOTLY_JS=${PLOTLY_JS} -DPAGE=${page} -P ${CMAKE_CURRENT_SOURCE_DIR}/assemble.cmake)
set_source_files_properties(page.cpp PROPERTIES OBJECT_DEPENDS ${page} COMPILE_DEFINITIONS VEGA_PAGE="${page}")

vega_add_support(report_data importance.cpp report_data.cpp)
vega_add_builtin(html_report html_report.cpp page.cpp LINK report_data Boost::headers)
