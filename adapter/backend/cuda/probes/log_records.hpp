#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/cuda/probes/compiler/arithmetic.hpp"
#include "backend/cuda/probes/compiler/module_state.hpp"
#include "backend/cuda/probes/probe.hpp"
#include "backend/gpu_types.hpp"

namespace gpudap::backend::probes {

struct LogRecord {
    /// The records of a run are numbered from 0.
    std::uint64_t index = 0;
    Dim3 block;
    Dim3 thread;
    std::vector<expr::Value> values;
};

/// This writes the PTX that logs each thread in which `is_logged` holds, or counts it if the launch has no lines left.
void write_log_record(PtxWriter& writer, HostMemory& host, const Probe& probe, const std::string& is_logged,
                      std::span<const Number> values);

/// This does the same but writes no records. The result holds in the threads whose lines the host is to print.
std::string take_lines_for_warp(PtxWriter& writer, HostMemory& host, const Probe& probe, const std::string& is_logged);

/// The types are those of the record's site. There is no result while the GPU has written only part of it.
std::optional<LogRecord> read_log_record(const helper::LoggedThread& logged, std::span<const expr::Type> types);

}  // namespace gpudap::backend::probes
