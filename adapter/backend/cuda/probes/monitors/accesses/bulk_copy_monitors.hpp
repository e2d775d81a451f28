#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "backend/cuda/probes/monitors/accesses/bulk_copy.hpp"
#include "backend/cuda/probes/monitors/function_editor.hpp"

namespace gpudap::backend::probes {

/// These monitors compare both sides of each copy by the tensor memory accelerator with the watches. One thread starts
/// such a copy, and its size is known only as it runs.
class BulkCopyMonitors {
public:
    /// `kinds` has `monitoring::reads`, `monitoring::writes` or both.
    BulkCopyMonitors(FunctionEditor& editor, std::uint32_t kinds) : editor_(editor), kinds_(kinds) {}

    void before_instruction();

private:
    /// All of these are the texts of PTX operands.
    struct Operands {
        std::string runs;
        /// This mask has a bit for each block of the cluster that gets the data, or is 0.
        std::string targets = "0";
        /// A copy has a size, or else a tensor map with coordinates and offsets.
        std::string size;
        std::string map;
        std::vector<std::string> coordinates;
        /// These are the generic addresses of the destination and the source. A tensor has none.
        std::array<std::string, 2> addresses;
    };

    void read_tensor(const BulkCopy& copy, Operands& operands);
    void note_operands(const std::string& record, const Operands& operands, const std::string& other_side);
    void check(const BulkCopy& copy, const Operands& operands, bool writes);

    FunctionEditor& editor_;
    std::uint32_t kinds_;
};

}  // namespace gpudap::backend::probes
