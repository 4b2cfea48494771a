file(GLOB parts CONFIGURE_DEPENDS models/*.cpp parts/*.cpp samplers/*.cpp schedules/*.cpp)
vega_add_support(search_parts ${parts})
target_link_libraries(search_parts PRIVATE Boost::headers Eigen3::Eigen)

file(GLOB algorithms CONFIGURE_DEPENDS *.cpp)
vega_add_builtin(algorithms ${algorithms} LINK search_parts)
