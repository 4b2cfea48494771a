add_library(vega_test_support STATIC support/support.cpp support/program.cpp)
target_link_libraries(vega_test_support PUBLIC vega::core GTest::gmock GTest::gtest_main)
target_include_directories(vega_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(vega_test_support PRIVATE VEGA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

vega_add_folders(algorithms datasets pipesteps manual package program core/* plugins/*)
