# One library per layer. Each may include only itself and those defined before it; a test holds them to that.
function(add_layer name below)
  list(TRANSFORM ARGN PREPEND "${name}/" OUTPUT_VARIABLE sources)
  add_library(adapter_${name} STATIC ${sources})
  target_include_directories(adapter_${name} PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(adapter_${name} PUBLIC ${below} PRIVATE ${GPU_DAP_FMT})
endfunction()

add_layer(link mi_parser
  captured_run.cpp channel.cpp child_process.cpp event_loop.cpp files.cpp mi_lines.cpp mi_log.cpp pipe_transport.cpp
  plain_run.cpp process_link.cpp process_tree.cpp recorder.cpp recording.cpp replay_index.cpp replay_link.cpp socket.cpp
  stream.cpp terminal.cpp terminal_relay.cpp text_lines.cpp warden.cpp watchdog.cpp)
target_link_libraries(adapter_link PRIVATE Boost::headers Threads::Threads)

add_layer(backend adapter_link
  backend.cpp cuda.cpp cuda_messages.cpp discovery.cpp elf_file.cpp file_kind.cpp gpu_code.cpp sanitizer.cpp sass.cpp
  checkup/checkup.cpp checkup/cuda_checks.cpp checkup/host_checks.cpp checkup/rocm_checks.cpp
  rocm/amdgcn.cpp rocm/built_ins.cpp rocm/residents.cpp rocm/rocm.cpp rocm/waves.cpp)
target_link_libraries(adapter_backend PRIVATE ${GPU_DAP_PUGIXML})

add_layer(debugger adapter_backend
  breakpoint_setter.cpp breakpoint_spec.cpp breakpoints.cpp chatter_filter.cpp condition.cpp console.cpp context.cpp
  debugger.cpp device_memory.cpp disassembler.cpp expander.cpp expression.cpp hit_judge.cpp host_threads.cpp
  loader.cpp local_listing.cpp memory.cpp memory_place.cpp presenter.cpp registers.cpp run_control.cpp selection.cpp
  stacks.cpp stop.cpp symbols.cpp target.cpp traps.cpp value_text.cpp values.cpp varobjs.cpp watchable.cpp)

add_layer(gpu adapter_debugger
  across.cpp block_memory.cpp census.cpp command.cpp dump.cpp element_type.cpp focus.cpp host_stops.cpp index_set.cpp
  outline.cpp parked_threads.cpp pattern.cpp roster.cpp step_keeper.cpp thread_facts.cpp warp_policy.cpp
  diagnosis/barriers.cpp diagnosis/culprit.cpp diagnosis/diagnosis.cpp diagnosis/findings.cpp diagnosis/outliers.cpp
  search/bounds.cpp search/code_map.cpp search/formula.cpp search/harvest.cpp search/hunt.cpp search/journey.cpp
  search/ledger.cpp search/linear.cpp search/parking.cpp search/predictor.cpp search/probe.cpp search/search.cpp
  search/search_policy.cpp search/sieve.cpp search/solver.cpp search/sweep.cpp search/tester.cpp)

add_layer(dap "adapter_gpu;protocol"
  activity.cpp connection.cpp env_file.cpp gpu_commands.cpp gpu_json.cpp journal.cpp launch_config.cpp launch_keys.cpp
  local_files.cpp local_target.cpp outbox.cpp recorded_launch.cpp recorded_stops.cpp reporter.cpp routes.cpp run.cpp
  sanitizer_run.cpp search_reporter.cpp server.cpp session.cpp shell_words.cpp source_map.cpp source_paths.cpp
  sources.cpp unbound_breakpoints.cpp
  handlers/breakpoints.cpp handlers/completions.cpp handlers/evaluate.cpp handlers/execution.cpp handlers/gpu.cpp
  handlers/lifecycle.cpp handlers/memory.cpp handlers/sources.cpp handlers/stacks.cpp handlers/variables.cpp)

add_layer(cli adapter_dap
  doctor.cpp expectation.cpp junit.cpp listen.cpp local_client.cpp log_summary.cpp replay.cpp replay_check.cpp
  replay_walk.cpp serve.cpp
  setup/qt_file_types.cpp setup/qt_kit.cpp setup/setup.cpp setup/xml_file.cpp
  triage/examination.cpp triage/merge.cpp triage/ranks.cpp triage/report.cpp triage/snapshot.cpp triage/triage.cpp)
target_link_libraries(adapter_cli PRIVATE ${GPU_DAP_PUGIXML})

add_executable(gpu-dap cli/main.cpp)
target_compile_definitions(gpu-dap PRIVATE GPU_DAP_VERSION="${PROJECT_VERSION}")
target_link_libraries(gpu-dap PRIVATE adapter_cli CLI11::CLI11)

