# A project of its own: cmake -S . -B build -Dvega_ROOT=<vega's build folder, or where it is installed>
cmake_minimum_required(VERSION 3.25)
project(vega_example LANGUAGES CXX)

if(NOT TARGET vega::core)
  find_package(vega CONFIG REQUIRED)
endif()
vega_add_plugin(example example.cpp)
