# A project of its own: cmake -S . -B build -Dvega_ROOT=<where vega is installed, or its build folder>
cmake_minimum_required(VERSION 3.25)
project(run_pipeline LANGUAGES CXX)

if(NOT TARGET vega::core)
  find_package(vega 0.1 CONFIG REQUIRED)
endif()
add_executable(run_pipeline run_pipeline.cpp)
target_link_libraries(run_pipeline PRIVATE vega::core)
