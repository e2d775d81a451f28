#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backend/cuda/probes/monitors/function_editor.hpp"
#include "backend/cuda/probes/monitors/memory_access.hpp"

namespace gpudap::backend::probes {

/// These monitors compare the address of each access in a function with the watches. They hold no address themselves,
/// so a watch can come and go with no new build.
class DataMonitors {
public:
    /// `kinds` has `monitoring::reads`, `monitoring::writes` or both.
    DataMonitors(FunctionEditor& editor, std::uint32_t kinds) : editor_(editor), kinds_(kinds) {}

    void before_instruction();
    void after_instruction();

private:
    struct Checked {
        MemoryAccess access;
        std::string address;
        std::string is_suspect;
        /// Each element has a register in both, unless the data cannot be had.
        std::vector<std::string> before;
        std::vector<std::string> after;
        bool is_matrix = false;
    };

    std::string passes_filter(const std::string& address);
    void read_before(Checked& checked);
    std::vector<std::string> read_words(const Checked& checked);
    void before_matrix_access();
    std::string result_of_atomic(const MemoryAccess& atomic, const std::string& before, const std::string& operand);
    void raise(const Checked& checked);

    FunctionEditor& editor_;
    std::uint32_t kinds_;
    std::vector<Checked> checked_;
};

}  // namespace gpudap::backend::probes
