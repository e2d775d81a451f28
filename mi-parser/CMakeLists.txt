add_library(mi_parser STATIC
  src/amd.cpp src/breakpoint.cpp
  src/command.cpp
  src/commands.cpp
  src/frame.cpp
  src/gpu.cpp
  src/machine.cpp
  src/parser.cpp
  src/stop.cpp
  src/text.cpp
  src/value.cpp
  src/variable.cpp)
target_compile_features(mi_parser PUBLIC cxx_std_20)
target_include_directories(mi_parser PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
set_target_properties(mi_parser PROPERTIES OUTPUT_NAME mi-parser EXPORT_NAME mi-parser)

install(TARGETS mi_parser EXPORT mi-parser)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT mi-parser NAMESPACE gpu-dap:: FILE mi-parser-config.cmake
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/mi-parser")
include(CMakePackageConfigHelpers)
write_basic_package_version_file(mi-parser-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/mi-parser-config-version.cmake"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/mi-parser")

if(GPU_DAP_TESTS)
  # Only so that the linters see it. Its own CMakeLists.txt builds it against an installed copy.
  add_executable(print-stops EXCLUDE_FROM_ALL example/print_stops.cpp)
  target_link_libraries(print-stops PRIVATE mi_parser)
endif()
