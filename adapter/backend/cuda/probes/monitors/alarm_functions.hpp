// A monitor is short, and calls these functions on the GPU once it has found something.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "backend/cuda/probes/compiler/ptx_writer.hpp"
#include "backend/cuda/probes/monitors/function_text.hpp"

namespace gpudap::backend::probes {

/// It takes the monitor's number, its place, `number_mode` bits, a result and four operands as doubles. For a load, the
/// first operand holds the address. It gives the address of the warp's `AlarmRecord`, or 0 if there is no alarm.
inline constexpr std::string_view judge_number_function = "gpu_dap_judge_number";
inline constexpr std::size_t most_operands = 4;
/// It takes such a record, and says whether the warp must go on waiting. If not, it has freed the record.
inline constexpr std::string_view must_wait_function = "gpu_dap_must_wait";
/// Before a call into the toolkit, each warp writes its place here, so that two lines which call one function count
/// as two places.
inline constexpr std::string_view callers_variable = "gpu_dap_callers";

namespace number_mode {
/// These go with `monitoring::nans` or `monitoring::infinities`. A lane with no bits has nothing to judge.
inline constexpr std::uint32_t cannot_make = 16;
inline constexpr std::uint32_t is_in_toolkit = 32;
/// The first operand holds the address from which the NaN was loaded, although the monitor is not a load's.
inline constexpr std::uint32_t is_traced = 64;
/// The thread has loaded the same NaN from other addresses too.
inline constexpr std::uint32_t is_unsure = 128;
/// What comes of the result is sure to get out of the block, so the alarm is not held.
inline constexpr std::uint32_t is_out = 1024;
/// All the loads that the result comes from are masked off.
inline constexpr std::uint32_t is_padding = 2048;
/// A held alarm sets the seed whose number is in the bits from `seed_shift` on.
inline constexpr std::uint32_t has_seed = 4096;
inline constexpr int seed_shift = 16;
}  // namespace number_mode

/// This defines the functions and their variables. All are weak, so the objects of one module share them.
std::string alarm_functions();
/// Any function that raises alarms is made from these parts: `registers`, `ask_host` and `claim_record`.
FunctionText text_for_alarms();
/// A function with the parameters of `judge_number_function` also has `classify_nan`, which sets `%is_nan` and
/// `%inherits`, and `classify_infinity`, which sets the given predicate where an infinity has been made.
FunctionText text_for_numbers(std::string_view makes_infinity);
/// This writes a call of a function that gives 64 bits, and gives their register.
std::string call(PtxWriter& writer, std::string_view function, PtxWriter::Operands arguments);
/// This gives the code that leaves the address of the warp's word of `callers_variable` in a 64-bit register.
std::string callers_word_into(std::string_view address);

}  // namespace gpudap::backend::probes
