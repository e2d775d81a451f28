// A probe finds what the helper has told it in the module's state, and from there the memory that it shares with the
// host.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string>

#include "backend/cuda/helper/shared_memory.hpp"
#include "backend/cuda/probes/compiler/ptx_writer.hpp"

namespace gpudap::backend::probes {

using helper::GpuVisibleMemory;
using helper::ModuleState;

/// The linker merges weak variables, so the objects of one module share one state.
inline std::string state_declaration() {
    return fmt::format("\n.weak .global .align 8 .b8 {}[{}];", ModuleState::symbol, sizeof(ModuleState));
}

inline std::string place_in_state(std::size_t offset) {
    return fmt::format("[{}+{}]", ModuleState::symbol, offset);
}

/// The field has 32 bits.
inline std::string read_state(PtxWriter& writer, std::size_t offset) {
    return writer.compute(PtxWriter::Width::bits32, "ld.volatile.global.u32", {place_in_state(offset)});
}

/// This writes the code that reaches `GpuVisibleMemory`, for the lanes that have come to a probe together.
class HostMemory {
public:
    HostMemory(PtxWriter& writer, std::string scratch, std::string lanes)
        : writer_(writer), scratch_(std::move(scratch)), lanes_(std::move(lanes)) {}

    /// This must come before the rest, on every way to it. It gives the predicate that the helper has mapped the
    /// memory.
    std::string find();
    /// This gives an address so far into the memory where the predicate holds, and else one in the scratch variable.
    std::string address_if(const std::string& predicate, const std::string& offset, std::size_t scratch_offset = 0);
    /// This adds to the count at the offset how many lanes `is_counted` holds in, with one atomic for the warp.
    void count_lanes(const std::string& is_counted, const std::string& offset);
    /// This does the same, and gives each counted lane its own number from the count, in the order of the lanes.
    std::string number_lanes(const std::string& is_counted, const std::string& offset);

    std::string any_lane(const std::string& predicate) {
        return writer_.test("vote.sync.any.pred", {predicate, lanes_});
    }
    void jump_unless_any(const std::string& predicate, const std::string& label) {
        writer_.write("@!" + any_lane(predicate) + " bra.uni", {label});
    }

private:
    std::string lanes_where(const std::string& predicate);
    std::string below_own_lane(const std::string& lanes);
    /// The count has 64 bits.
    std::string count_of(const std::string& lanes);
    /// Only the lowest lane gets an address in the host's memory.
    std::string place_for_lowest_lane(const std::string& offset);

    PtxWriter& writer_;
    std::string scratch_;
    std::string lanes_;
    std::string start_;
};

/// A scratch variable has room for a log record, and after it a word that stays 0.
inline constexpr std::size_t scratch_zero_offset = sizeof(helper::LoggedThread);
inline constexpr std::size_t scratch_size = scratch_zero_offset + 8;

}  // namespace gpudap::backend::probes
