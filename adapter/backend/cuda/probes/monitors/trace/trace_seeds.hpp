// A *seed* is a bit on the thread's stack, which says that one monitor has held an alarm. A trace starts its taint
// there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/cuda/probes/compiler/ptx_writer.hpp"

namespace gpudap::backend::probes {

/// This says where the bad number of an alarm is.
struct SeededValue {
    std::string name;
    /// This is 0 for the lower number of a pair, and 1 for the upper.
    std::optional<std::size_t> half;
    /// The register has it before the instruction, and not as a result.
    bool is_operand = false;
};

/// Seeds come in *groups*, which are traced one at a time. Each word of seeds belongs to one group, and notes the ticks
/// at which any of them was set.
class TraceSeeds {
public:
    struct Seed {
        SeededValue value;
        std::size_t word = 0;
        std::uint32_t bit = 0;
    };

    /// The seeds lie in the local array of this name.
    explicit TraceSeeds(std::string array) : array_(std::move(array)) {}

    /// This is part of a function, and sets the seed that `%wanted` names where `%holds`. The function has the array
    /// in `%seeds` and the count of ticks in `%ticks`, and lends `%p`, `%x`, `%y`, `%count` and `%at`.
    static std::string setting_code();
    std::string declaration() const;
    /// The kernel must start by clearing its first word.
    const std::string& array() const { return array_; }

    /// The result names the new seed, in the upper bits of a `number_mode`. It is 0 if there is no room.
    std::uint32_t add(std::size_t instruction, const SeededValue& value, std::size_t group);
    bool is_empty() const { return groups_of_words_.empty(); }
    const std::vector<Seed>& at(std::size_t instruction) const;
    /// This gives the word's bits if it is of the group, and else 0. `ticks` is empty in a kernel that has none.
    std::string load(PtxWriter& writer, std::size_t word, const std::string& group, const std::string& ticks) const;

private:
    std::string array_;
    std::map<std::size_t, std::vector<Seed>> seeds_;
    std::vector<std::size_t> groups_of_words_;
    /// Each group has the number of its next seed, which starts a new word if it is a multiple of 32.
    std::map<std::size_t, std::size_t> next_numbers_;
};

}  // namespace gpudap::backend::probes
