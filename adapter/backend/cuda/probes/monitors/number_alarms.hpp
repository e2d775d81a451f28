#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "backend/cuda/probes/monitors/alarm_functions.hpp"
#include "backend/cuda/probes/monitors/function_editor.hpp"
#include "backend/cuda/probes/monitors/held_alarms.hpp"

namespace gpudap::backend::probes {

/// These are the arguments of `judge_number_function`.
struct JudgedNumber {
    /// These are the monitor, the place and the mode.
    std::array<std::string, 3> words;
    /// These are the result and the operands, each a float or a double.
    std::vector<FloatValue> numbers;
    /// Another function may look at the arguments first. Alarms that take turns all have the same one.
    std::string_view function = judge_number_function;
};

/// The assembler's time grows faster than the number of branches. So in optimised code, the alarms of one line that
/// follow each other share a branch, behind which they take turns.
class NumberAlarms {
public:
    NumberAlarms(FunctionEditor& editor, HeldAlarms& held) : editor_(editor), held_(held) {}

    HeldAlarms& held() { return held_; }

    /// `prepare` writes code that runs only for suspects, and perhaps some instructions later.
    void raise_if(const std::string& is_suspect, const std::function<JudgedNumber()>& prepare);
    /// This alarm has a branch of its own just after the instruction, so `prepare` may call, and read the operands.
    void raise_alone_if(const std::string& is_suspect, const std::function<JudgedNumber()>& prepare);
    /// Tensor cores work in long runs, whose alarms have no operands to show. All that have one line and one key count
    /// as a single alarm, which has the address of the first suspect.
    struct Series {
        /// This is the order of the alarms, in which a NaN's cause comes before its effects.
        enum class Event : std::uint8_t { loaded, made, met };

        Event event = Event::loaded;
        std::string key;
        std::string is_suspect;
        std::string address;
        /// It runs at a later instruction, and may call.
        std::function<JudgedNumber(const Series&)> prepare;
        std::size_t first_instruction = 0;
    };
    void raise_in_series(Series member);
    /// No alarm is put off past a branch or an effect.
    void after_instruction();

private:
    struct Turn {
        std::string code;
        JudgedNumber arguments;
    };

    std::string call_judge(JudgedNumber arguments, std::size_t first_instruction);
    std::string judge_turn(const std::string& round);
    void write_turns();
    void write_series();

    FunctionEditor& editor_;
    HeldAlarms& held_;
    std::vector<Turn> turns_;
    std::size_t first_instruction_ = 0;
    std::string is_any_suspect_;
    std::vector<Series> series_;
    /// A float has been used since the series began, so a bad one could make a load fault before their alarms.
    bool has_used_float_ = false;
};

}  // namespace gpudap::backend::probes
