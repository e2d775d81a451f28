cmake_minimum_required(VERSION 3.16)
project(print-stops LANGUAGES CXX)

find_package(mi-parser 0.1 REQUIRED)

add_executable(print-stops print_stops.cpp)
target_link_libraries(print-stops PRIVATE gpu-dap::mi-parser)
