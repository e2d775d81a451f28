#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "backend/cuda/probes/monitors/float_operation.hpp"

namespace gpudap::backend::probes {

enum class Fate : std::uint8_t {
    /// Only a maths function compares the value, or takes its bits apart.
    inspected,
    /// A selection or a later assignment may throw it away.
    may_be_dropped,
    kept,
};

enum class Inspector : std::uint8_t { nobody, library, user };

/// A step is one instruction, with all that has been found out about it.
struct Step {
    InstructionParts parts;
    std::optional<FloatOperation> operation;
    PtxSourceLine source;
    std::vector<std::string_view> results;
    std::vector<std::string_view> operands;
    std::size_t block = 0;
    std::optional<std::size_t> branch_target;
    std::size_t last_fused_sum = 0;
    bool is_inside_fusion = false;
    Inspector inspector = Inspector::nobody;
    bool is_computed_ahead = false;
    /// With -G, the step copies a float, and every way on uses the copy.
    bool is_surely_used = false;
    /// The step matters only where one of these guards holds, or everywhere if there is none.
    std::set<std::string_view> masks;
    std::set<std::string_view> outlets;
    std::size_t running_order = 0;

    bool computes() const { return operation && operation->kind == FloatOperation::Kind::computes; }
    bool passes_one_number() const {
        return operation && operation->kind == FloatOperation::Kind::passes && operands.size() == 1;
    }
};

struct Register {
    std::vector<std::size_t> definitions;
    std::vector<std::size_t> uses;
    Fate fate = Fate::kept;
    std::optional<FloatFormat> format;
    bool is_guard = false;
    bool is_integer = false;
    bool may_be_copy_of_load = false;
};

/// Such an instruction neither touches memory nor needs the other threads, so a compiler may run it ahead.
bool only_computes(const InstructionParts& parts);
bool clears_sign(const InstructionParts& parts);

/// These are the steps of one function, and the registers that link them. An index counts from the function's start.
class FunctionSteps {
public:
    FunctionSteps(const PtxModule& own_module, const PtxFunction& own_function);

    std::size_t index_of(const Step& step) const { return static_cast<std::size_t>(&step - steps.data()); }
    /// The number of steps stands for the function's end.
    std::vector<std::size_t> steps_after(std::size_t index) const;
    /// This is the format in which the function computes with the register, if it does.
    std::optional<FloatFormat> format_of(std::string_view name) const;
    /// The result is null unless an instruction of that name is the first to set the register.
    const Step* made_by(std::string_view name, std::string_view instruction) const;
    /// The result is the constant's text, or empty.
    std::string_view constant_in(const FloatValue& value) const;
    /// This looks past a change of sign or of width, which has no code of its own, and so no line either.
    std::optional<std::size_t> maker_of(std::string_view name, std::size_t use) const;
    /// This lists the steps that take the maker's result, as it is or after a change of sign or of width.
    std::set<std::size_t> final_uses_of(std::size_t maker) const;
    /// The result is the float whose bits the register holds, all or in part, or else the register itself.
    std::string_view float_behind(std::string_view name) const;
    /// The result has that float with its format, or is empty if it has none.
    std::vector<FloatValue> floats_behind(std::string_view name) const;
    /// These two are the marks of an inlined maths function. `logb` has no polynomial, but counts a tiny number's
    /// zeros.
    bool has_polynomial(PtxSourceLine line) const;
    bool counts_zeros(PtxSourceLine line) const;

    void note_format(std::string_view name, std::optional<FloatFormat> format);
    void add_use(std::string_view name, std::size_t step);

    const PtxModule& module;
    const PtxFunction& function;
    std::vector<Step> steps;
    std::map<std::string_view, Register> registers;
    /// Each loop is its first step and its branch back.
    std::vector<std::pair<std::size_t, std::size_t>> loops;

private:
    void read_steps();
    void find_blocks();
    void follow_move(const Step& step);
    void note_compared_format(const Step& step);
    void find_formats();
    void find_lines_of_library();

    std::vector<PtxSourceLine> lines_with_polynomials_;
    std::vector<PtxSourceLine> lines_that_count_zeros_;
};

}  // namespace gpudap::backend::probes
