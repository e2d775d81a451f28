# Each folder is one library. It may include only itself and those defined before it, and a test holds it to that.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${name}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$|/backend/(cuda/probes|cuda/helper|helper)/")
  add_library(adapter_${name} STATIC ${sources})
  target_include_directories(adapter_${name} PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(adapter_${name} PUBLIC ${ARGN} PRIVATE ${GPU_DAP_FMT})
endfunction()

add_layer(base mi_parser)
target_link_libraries(adapter_base PRIVATE Boost::headers Threads::Threads)

add_layer(os adapter_base)

add_layer(link adapter_os)

add_layer(recording adapter_link)

add_layer(expr adapter_base)

add_layer(backend adapter_expr adapter_link)
target_link_libraries(adapter_backend PRIVATE ${GPU_DAP_PUGIXML})

# These run inside the user's programs and link no library, so none of the adapter's own options suits them.
# The follower holds all of the helper but its entry points, so that a job's children can have probes too.
function(add_loader_auditor name folder)
  file(GLOB sources CONFIGURE_DEPENDS "backend/cuda/helper/*.cpp" "backend/helper/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/audit\\.cpp$")
  file(GLOB own_sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  list(APPEND sources ${own_sources})
  list(REMOVE_DUPLICATES sources)
  add_library(${name} MODULE ${sources})
  target_include_directories(${name} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  set_target_properties(${name} PROPERTIES COMPILE_DEFINITIONS "" LINK_OPTIONS "-nostdlib;-s;LINKER:-z,defs")
  target_compile_options(${name} PRIVATE -O2 -fno-builtin -fno-exceptions -fno-rtti -fno-sanitize=all -fno-stack-protector
                         -fvisibility=hidden -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS
                         $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},aarch64>:-mno-outline-atomics>)
endfunction()

# The source holds the whole file, so that the adapter stays one binary.
function(embed_file name file source)
  set_source_files_properties(${source} PROPERTIES COMPILE_DEFINITIONS "GPU_DAP_FILE_OF_embedded_${name}=\"${file}\""
                                                   OBJECT_DEPENDS "${file}")
endfunction()

function(embed_auditor name source target)
  embed_file(${name} "${CMAKE_CURRENT_BINARY_DIR}/lib${name}.so" ${source})
  add_dependencies(${target} ${name})
endfunction()

add_loader_auditor(helper backend/cuda/helper)
add_loader_auditor(follower backend/helper/follower)

file(GLOB_RECURSE probe_sources CONFIGURE_DEPENDS "backend/cuda/probes/*.cpp")
add_library(adapter_probes STATIC ${probe_sources})
target_link_libraries(adapter_probes PUBLIC adapter_backend ${GPU_DAP_FMT} dw elf z zstd lz4)
embed_auditor(helper backend/cuda/probes/service/helper_files.cpp adapter_probes)

add_layer(debugger adapter_backend)

add_layer(gpu adapter_debugger)

add_layer(session adapter_gpu adapter_probes adapter_recording json_fields z)
embed_auditor(follower session/job/follower_file.cpp adapter_session)
embed_file(sitecustomize "${CMAKE_CURRENT_SOURCE_DIR}/session/python/sitecustomize.py" session/python/python_kernels.cpp)

add_layer(dap adapter_session protocol)

add_layer(cli adapter_dap)
target_link_libraries(adapter_cli PRIVATE ${GPU_DAP_PUGIXML})

add_executable(gpu-dap cli/main.cpp)
target_compile_definitions(gpu-dap PRIVATE GPU_DAP_VERSION="${PROJECT_VERSION}")
target_link_libraries(gpu-dap PRIVATE adapter_cli CLI11::CLI11)

# These mostly wait for the debugger, and their code is most of the adapter's resident memory.
foreach(target adapter_backend adapter_probes adapter_debugger adapter_session)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Os>)
endforeach()
