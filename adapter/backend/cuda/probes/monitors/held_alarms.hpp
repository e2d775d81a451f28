// Triton computes in the lanes that are out of range too. Once a value has gone round a loop or to another thread, no
// monitor can foresee whether its store is masked off. So the thread holds the alarm until its block ends, and raises
// it only if a bad number has *got out* of the block since: by a store, or into an instruction that may hide it. A
// trace then finds the first thread whose own bad number has affected a store, and all others drop their alarms.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/cuda/probes/monitors/function_editor.hpp"
#include "backend/cuda/probes/monitors/register_contents.hpp"
#include "backend/cuda/probes/monitors/trace/trace_plan.hpp"
#include "backend/cuda/probes/monitors/trace/trace_seeds.hpp"

namespace gpudap::backend::probes {

class HeldAlarms {
public:
    /// `kinds` has the `monitoring` bits of the build.
    HeldAlarms(FunctionEditor& editor, std::uint32_t kinds);

    /// The functions of a module need these if any of them `is_wanted`.
    static std::string functions();
    bool is_wanted() const { return contents_.has_value(); }
    /// This is null unless alarms are held.
    const RegisterContents* contents() const { return contents_ ? &*contents_ : nullptr; }

    void before_instruction();
    void after_last_instruction();
    /// The function must declare these variables, which are known only at its end.
    std::string declarations() const;
    /// This gives the bits that an alarm of this instruction needs in its mode to be traced, or 0 if it cannot be.
    std::uint32_t add_seed(std::uint32_t kind, const SeededValue& value);
    /// This takes the arguments of `judge_number_function`, and gives what that gives. The alarm is held unless its
    /// mode has `number_mode::is_out`. It will stop at the line of the given instruction.
    std::string hold_or_judge(const std::string& arguments, std::size_t instruction);
    void note_way_out(std::uint32_t kind, const std::string& is_bad);

private:
    /// The alarms of one line, in one inlined call, share the code that raises them.
    struct Line {
        std::size_t instruction = 0;
        /// No instruction with a lower running order can follow any of them.
        std::size_t earliest_sequel = 0;
    };

    std::string notes() const;
    std::size_t line_of(std::size_t instruction);
    std::string in_any_thread(const std::string& predicate);
    /// `padding` holds `number_mode::is_padding` or 0, and only a note with the same is due.
    std::string judge_note(const std::string& slot, std::size_t line, const std::string& kinds,
                           const std::string& padding);
    std::string is_traced_with(std::size_t note, const std::string& line, const std::string& kind);
    std::string first_thread_that_matters(const TracePlan& plan, const std::string& group);
    void drop_harmless_alarms(const TracePlan& plan);
    void raise_all();

    FunctionEditor& editor_;
    std::optional<RegisterContents> contents_;
    std::optional<TracePlan> plan_;
    TraceSeeds seeds_;
    std::string ticks_;
    std::vector<Line> lines_;
    /// These hold the running order of the instruction at which the thread last let out a NaN, and an infinity.
    std::string last_nan_out_;
    std::string last_infinity_out_;
    std::string label_of_raising_;
    std::string label_of_return_;
};

}  // namespace gpudap::backend::probes
