#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "backend/cuda/probes/monitors/accesses/memory_access.hpp"
#include "backend/cuda/probes/monitors/function_editor.hpp"

namespace gpudap::backend::probes {

/// These are the functions that run only in kernels with no 16-bit floats. There, the lower half of a word is no NaN,
/// although that of one float in 32 looks like one.
std::set<std::string_view> functions_without_halves(const PtxModule& module);

/// In a function that was built with -G, these write loaded NaNs into the log of load_log.hpp, and look there at the
/// uses that give no NaN. `NumberMonitors` sees to the other uses.
class LoggedLoadMonitors {
public:
    LoggedLoadMonitors(FunctionEditor& editor, bool has_halves) : editor_(editor), has_halves_(has_halves) {}

    /// Bits of an unknown format may be any float, or an integer.
    struct Bits {
        std::string text;
        int count = 0;
        std::optional<FloatFormat> format;
    };

    void before_instruction();
    void after_instruction();
    /// The elements that need no entry have no text. `address` is empty unless the load has overwritten its own.
    void log_load(const MemoryAccess& load, const std::vector<Bits>& elements, const std::string& address);
    /// `is_bad` holds where the product that has just been computed has a NaN.
    void check_matrix_operands(const std::vector<FloatValue>& operands, const std::string& is_bad);
    /// This gives the `sought_nan` of one of the value's numbers if that is a NaN, and else `other`.
    std::string sought_nan_of(const FloatValue& value, std::size_t part, const std::string& other);

private:
    /// The key lies so many bytes into the bits.
    struct Piece {
        std::string is_nan;
        std::string key;
        std::size_t offset = 0;
    };

    std::string word_of(const Bits& bits, int index);
    std::string may_be_nan(const Bits& bits);
    std::vector<Piece> pieces_of(const Bits& bits);
    std::string describe(const Piece& piece, std::uint32_t rest, const std::string& other);
    std::string judge_use(const std::string& sought);
    void check_use(std::string_view operand, std::string_view type, const std::string& is_wanted);
    void check_arguments();
    void check_operands();
    void check_store();
    /// This gives the operand of a change of format or of sign, which may give a NaN other bits.
    std::optional<FloatValue> converted_value() const;

    FunctionEditor& editor_;
    bool has_halves_;
    std::optional<FloatValue> converted_;
};

}  // namespace gpudap::backend::probes
