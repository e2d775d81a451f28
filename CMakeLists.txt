cmake_minimum_required(VERSION 3.22)
project(gpu-dap VERSION 0.2.0 LANGUAGES CXX DESCRIPTION "A debug adapter for GPU code")

option(GPU_DAP_TESTS "Build the tests" ON)
option(GPU_DAP_STATIC "Link statically, so that the binaries run on a machine with no libraries installed" OFF)
option(GPU_DAP_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(GPU_DAP_FUZZ "Build the fuzzers, with clang" OFF)
option(GPU_DAP_WERROR "Treat warnings as errors" OFF)
# Most of the time goes on the standard library's headers, so compiling each target as one unit is several times faster.
# Names in unnamed namespaces must therefore be unique within a target.
option(CMAKE_UNITY_BUILD "Compile each target's sources together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

include(GNUInstallDirs)
include(cmake/CompilerOptions.cmake)

find_package(Boost 1.74 CONFIG REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(Threads REQUIRED)
find_package(pugixml REQUIRED)

add_subdirectory(mi-parser)
add_subdirectory(json)
add_subdirectory(protocol)
add_subdirectory(adapter)
enable_testing()
add_subdirectory(tests)

include(cmake/Packaging.cmake)
