# A DAP client, for the tests and the demo.
add_library(test_client STATIC support/background.cpp support/dap_client.cpp support/debug.cpp support/fixtures.cpp)
target_include_directories(test_client PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(test_client PRIVATE GPU_DAP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_client PUBLIC adapter_backend adapter_recording protocol)
add_dependencies(test_client gpu-dap)

add_executable(gpu-dap-demo demo/demo.cpp)
target_link_libraries(gpu-dap-demo PRIVATE test_client)

if(NOT GPU_DAP_TESTS)
  return()
endif()
find_package(Catch2 REQUIRED)
find_path(VALIJSON_INCLUDE_DIR valijson/validator.hpp REQUIRED)
include(Catch)
add_subdirectory(fuzz)

add_executable(gpu-dap-bench
  benchmarks/interruptions.cpp benchmarks/main.cpp benchmarks/monitors.cpp benchmarks/raw_debugger.cpp
  benchmarks/reading.cpp benchmarks/search.cpp benchmarks/steps.cpp benchmarks/views.cpp)
target_link_libraries(gpu-dap-bench PRIVATE test_client)

add_executable(gpu-dap-tape tape/expectation.cpp tape/main.cpp tape/serve.cpp tape/triage.cpp)
target_include_directories(gpu-dap-tape PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(gpu-dap-tape PRIVATE adapter_cli)

add_executable(gpu-dap-differential
  differential/main.cpp differential/printed_text.cpp differential/reference.cpp differential/shown_locals.cpp
  differential/side_channel.cpp differential/step_check.cpp differential/thread_check.cpp differential/tour.cpp
  differential/value_check.cpp)
target_link_libraries(gpu-dap-differential PRIVATE test_client CLI11::CLI11 Threads::Threads ${GPU_DAP_FMT})
add_dependencies(gpu-dap-differential gpu-dap-tape)

add_library(test_support OBJECT support/schema.cpp support/needs.cpp)
target_include_directories(test_support SYSTEM PRIVATE "${VALIJSON_INCLUDE_DIR}")
target_link_libraries(test_support PUBLIC test_client Catch2::Catch2WithMain)

# The host programs that the tests debug: plain, whatever the rest is built with. A compiler cache could give them the
# source paths of another checkout.
add_executable(subject "${PROJECT_SOURCE_DIR}/fixtures/host/subject.cpp" "${PROJECT_SOURCE_DIR}/fixtures/host/modes.cpp")
add_executable(signals "${PROJECT_SOURCE_DIR}/fixtures/host/signals.cpp")
add_executable(driver-user "${PROJECT_SOURCE_DIR}/fixtures/host/driver_user.cpp")
add_executable(allocator "${PROJECT_SOURCE_DIR}/fixtures/host/allocator.cpp")
add_executable(worker "${PROJECT_SOURCE_DIR}/fixtures/host/worker.cpp")
add_library(stand-in-driver MODULE "${PROJECT_SOURCE_DIR}/fixtures/host/stand_in_driver.cpp")
set_target_properties(stand-in-driver PROPERTIES OUTPUT_NAME cuda LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/stand-in")
add_library(stand-in-reporter MODULE "${PROJECT_SOURCE_DIR}/fixtures/host/stand_in_reporter.cpp")
set_target_properties(stand-in-reporter PROPERTIES OUTPUT_NAME cudadebugger
                                                   LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/stand-in")
foreach(program subject signals driver-user allocator worker stand-in-driver stand-in-reporter)
  set_target_properties(${program} PROPERTIES COMPILE_OPTIONS "-g3;-O0" LINK_OPTIONS "" UNITY_BUILD OFF
                                              CXX_COMPILER_LAUNCHER "")
  target_link_libraries(${program} PRIVATE Threads::Threads)
endforeach()
add_dependencies(gpu-dap-bench subject)

# The arguments after the name are patterns for its sources.
function(add_undiscovered_test_program name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  # Catch2 2 names each test after its line, so two files in one unit would clash without this.
  target_compile_definitions(${name} PRIVATE CATCH_CONFIG_COUNTER)
  target_link_libraries(${name} PRIVATE test_support)
  # Much quicker to build, and the code under test is optimised all the same.
  target_compile_options(${name} PRIVATE -O0)
endfunction()

function(add_test_program name)
  add_undiscovered_test_program(${name} ${ARGN})
  catch_discover_tests(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED because" LABELS ${name})
endfunction()

add_test_program(unit-tests
  mi-parser/*.cpp protocol/*.cpp base/*.cpp link/*.cpp recording/*.cpp expr/*.cpp backend/*.cpp debugger/*.cpp
  gpu/*.cpp session/*.cpp dap/*.cpp rocm/model_test.cpp fuzz/corpus_test.cpp)
target_compile_definitions(unit-tests PRIVATE GPU_DAP_CXX_COMPILER="${CMAKE_CXX_COMPILER}")
target_link_libraries(unit-tests PRIVATE adapter_dap fuzz_targets ${GPU_DAP_FMT})

add_test_program(end-to-end-tests
  end-to-end/*.cpp rocm/hip_program_test.cpp editors/*.cpp install/*.cpp differential/*_test.cpp)
target_link_libraries(end-to-end-tests PRIVATE adapter_session)
add_dependencies(end-to-end-tests subject signals worker stand-in-driver gpu-dap-demo gpu-dap-differential)

add_test_program(reliability-tests
  reliability/*.cpp)
target_link_libraries(reliability-tests PRIVATE adapter_dap)
add_dependencies(reliability-tests subject)

add_test_program(gpu-tests
  on-gpu/*.cpp rocm/scenarios_test.cpp tape/*_test.cpp)
add_dependencies(gpu-tests gpu-dap-tape subject)

# These run in one process, which compiles each of their kernels once.
add_undiscovered_test_program(probe-tests probes/*.cpp)
target_link_libraries(probe-tests PRIVATE adapter_probes adapter_gpu)
# The interpreter runs millions of instructions. It is linked first, since the first copy of a template serves all.
add_library(ptx_interpreter OBJECT probes/ptx_interpreter.cpp probes/ptx_operations.cpp)
target_link_libraries(ptx_interpreter PRIVATE test_client adapter_probes)
target_compile_options(ptx_interpreter PRIVATE -O2)
get_target_property(sources probe-tests SOURCES)
list(FILTER sources EXCLUDE REGEX "/ptx_(interpreter|operations).cpp$")
set_target_properties(probe-tests PROPERTIES SOURCES "$<TARGET_OBJECTS:ptx_interpreter>;${sources}")
add_dependencies(probe-tests driver-user allocator stand-in-driver stand-in-reporter)
set(name "probes compute what the compiler does, and build for every architecture")
add_test(NAME "${name}" COMMAND probe-tests "~[sweep]")
set_tests_properties("${name}" PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED because" COST 100 TIMEOUT 600)
set(name "monitors judge each maths function rightly on awkward numbers")
add_test(NAME "${name}" COMMAND probe-tests "[sweep]")
set_tests_properties("${name}" PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED because" COST 100 TIMEOUT 600)

# These only drive the adapter from outside, and build and run much quicker without the sanitizers' checks.
foreach(driver end-to-end-tests gpu-tests gpu-dap-bench)
  target_compile_options(${driver} PRIVATE $<$<BOOL:${GPU_DAP_SANITIZE}>:-fno-sanitize=all>)
endforeach()

function(add_rocm_run lanes tags)
  set(name "the rocm scenarios pass on a constructed rocgdb, with ${lanes} lanes")
  add_test(NAME "${name}" COMMAND gpu-tests "${tags}")
  set_tests_properties("${name}" PROPERTIES ENVIRONMENT "GPU_DAP_VENDOR=rocm;STAND_IN_WAVE_SIZE=${lanes}" COST 100)
endfunction()
add_rocm_run(32 "[rocm]~[many-waves]")
add_rocm_run(64 "[rocm]")

add_test(NAME "the GPU scenarios pass on a live GPU"
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/on-gpu/record" "${PROJECT_BINARY_DIR}" "${CMAKE_CURRENT_BINARY_DIR}/live-tapes")
set_tests_properties("the GPU scenarios pass on a live GPU" PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1200)

add_test(NAME "includes point down the layers"
         COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" -P "${CMAKE_CURRENT_SOURCE_DIR}/check_layers.cmake")

if(NOT GPU_DAP_SANITIZE)
  add_test(NAME "an installed copy works outside the checkout"
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/install/check" build "${PROJECT_BINARY_DIR}")
  set_tests_properties("an installed copy works outside the checkout" PROPERTIES SKIP_RETURN_CODE 77)
endif()
