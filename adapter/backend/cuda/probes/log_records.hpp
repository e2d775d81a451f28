#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/cuda/probes/compiler/arithmetic.hpp"
#include "backend/gpu_types.hpp"

namespace gpudap::backend::probes {

struct LogRecord {
    /// The GPU numbers the launches of a context.
    std::uint64_t grid_id = 0;
    Dim3 block;
    Dim3 thread;
    std::vector<expr::Value> values;
};

struct Log {
    /// This also counts the matches for which there was no room.
    std::uint64_t match_count = 0;
    std::vector<LogRecord> records;
};

/// This gives the bytes that a logpoint's device variable needs.
std::size_t log_size(std::size_t capacity, std::size_t value_count);

/// This writes the PTX that adds a record for each thread in which `is_logged` holds. All the threads of `lanes` must
/// run it together.
void write_log_record(PtxWriter& writer, const std::string& symbol, std::size_t capacity, const std::string& lanes,
                      const std::string& is_logged, std::span<const Number> values);

/// The bytes are the whole of a logpoint's device variable. No thread may be in the middle of its probe.
Log read_log(std::string_view bytes, std::span<const expr::Type> types);

}  // namespace gpudap::backend::probes
