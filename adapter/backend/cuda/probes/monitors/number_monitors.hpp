#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "backend/cuda/probes/monitors/accesses/group_product.hpp"
#include "backend/cuda/probes/monitors/accesses/matrix_access.hpp"
#include "backend/cuda/probes/monitors/function_editor.hpp"
#include "backend/cuda/probes/monitors/logged_load_monitors.hpp"
#include "backend/cuda/probes/monitors/number_alarms.hpp"

namespace gpudap::backend::probes {

/// These monitors look for one kind of *bad* number in a function: NaNs, or else any that are not finite.
class NumberMonitors {
public:
    /// `kind` is `monitoring::nans` or `monitoring::infinities`. `log` is null unless loaded NaNs are logged.
    NumberMonitors(FunctionEditor& editor, NumberAlarms& alarms, std::uint32_t kind, LoggedLoadMonitors* log)
        : editor_(editor), alarms_(alarms), kind_(kind), log_(log) {}

    void before_instruction();
    void after_instruction();
    /// The function must declare these variables, which are known only at its end.
    std::string declarations() const;

private:
    using Series = NumberAlarms::Series;

    /// An input has been held for the alarm.
    struct Input {
        FloatValue value;
        /// This register holds the number of the monitor at which a bad value was made, or stands for the address of a
        /// loaded NaN, or is 0. Most inputs have none.
        std::string origin;
    };
    /// A product that may be fused into a sum counts as a part of that sum.
    struct Expression {
        std::string formula;
        std::vector<Input> inputs;
    };

    bool is_checked(const FloatOperation& operation) const;
    bool may_make(const FloatOperation& operation) const;
    Expression hold_operands(const FloatOperation& operation);
    void clear_unset_results();
    /// A selection takes an operand only where it picks that one. The predicate is empty if that is everywhere.
    std::string where_taken(std::string_view operand);
    void check_kept_origins();
    /// These two give a register that holds the number of the monitor whose bad value has decided an operand, or "0".
    std::string cause_of(std::string_view operand);
    std::string cause_of_result();
    void follow_inspections();
    void note_call_into_toolkit();
    void note_ways_out();

    JudgedNumber judge_operation(const std::string& monitor, const FloatOperation& operation,
                                 const std::vector<FloatValue>& results, std::size_t part);
    bool excuses_negative_infinity() const;
    void check_operation(const FloatOperation& operation);
    /// This gives the number's own origin where that number is bad.
    std::string inherited_origin(const FloatValue& number, const std::string& otherwise);
    std::string origin_of_picked_infinity(const FloatOperation& selection);
    std::string origin_of_picked_nan();
    std::string origin_of_fast_power(const FloatOperation& product, const Input& exponent, const std::string& origin);
    void note_origin(const FloatOperation& operation);
    void check_atomic();

    std::optional<FloatFormat> format_loaded_into(std::string_view name, const MemoryAccess& load) const;
    bool is_logged(std::string_view name, std::optional<FloatFormat> format, const MemoryAccess& load) const;
    void check_loaded_value(const MemoryAccess& load, const FloatValue& value, std::size_t offset);
    std::string note_loaded_value(const FloatValue& value, std::size_t slot, std::size_t offset);
    std::size_t take_slot();
    void check_load();
    void follow_unpacking();
    /// `is_wanted` holds only where the origin is not 0.
    JudgedNumber judge_origin(const std::string& origin, const std::string& is_wanted, const FloatValue& number,
                              bool may_be_loaded);

    void before_matrix_instruction();
    void check_matrix_load();
    void check_matrix_product(const FloatOperation& operation);
    std::string scan_factors(const GroupProduct& product, const std::string& is_wanted);
    void check_group_product();
    void check_unaddressed_load();
    /// This puts the instruction's own guard before the opcode.
    std::string guarded(std::string_view opcode) const;

    bool needs_origin(std::string_view name) const;
    const std::string& origin_of(std::string_view name);
    void set_origin(std::string_view name, const std::string& origin);
    std::string is_any_bad(const std::vector<FloatValue>& values);
    /// The result is empty if there is no guard, or if one is.
    std::string is_any_true(const ValueFlow::Masks& masks);
    /// This narrows a predicate, which may be empty, to the lanes whose stores are not masked off.
    std::string where_stored(const std::string& predicate);
    /// `is_wanted` may be empty. The numbers are the result and then the operands.
    JudgedNumber judge(const std::string& monitor, const std::string& place, std::uint32_t mode,
                       const std::string& is_wanted, std::vector<FloatValue> numbers);
    /// This is for an alarm about the instruction's own result or operand, which is not held if that is sure to be
    /// stored.
    JudgedNumber with_outlets(const JudgedNumber& arguments);
    JudgedNumber with_seed(const JudgedNumber& arguments, const SeededValue& value);
    JudgedNumber with_padding(const JudgedNumber& arguments, std::string_view name);
    JudgedNumber with_mode(JudgedNumber arguments, const std::string& bits);

    FunctionEditor& editor_;
    NumberAlarms& alarms_;
    std::uint32_t kind_;
    LoggedLoadMonitors* log_;
    Expression expression_;
    std::string guard_;
    std::string address_;
    std::map<std::string, Expression, std::less<>> fused_;
    std::map<std::string, std::string, std::less<>> origins_;
    std::map<std::string, std::string, std::less<>> causes_;
    /// Each slot has the stretches of the running order in which some load needs it.
    std::vector<std::vector<std::pair<std::size_t, std::size_t>>> slots_;
    bool reads_slots_ = false;
    LanePart loaded_part_;
    std::string were_sums_bad_;
};

}  // namespace gpudap::backend::probes
