#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "backend/cuda/probes/monitors/accesses/group_product.hpp"
#include "backend/cuda/probes/monitors/accesses/matrix_access.hpp"
#include "backend/cuda/probes/monitors/function_editor.hpp"
#include "backend/cuda/probes/monitors/number_alarms.hpp"

namespace gpudap::backend::probes {

/// These monitors look for one kind of *bad* number in a function: NaNs, or else any that are not finite.
class NumberMonitors {
public:
    /// `kind` is `monitoring::nans` or `monitoring::infinities`.
    NumberMonitors(FunctionEditor& editor, NumberAlarms& alarms, std::uint32_t kind)
        : editor_(editor), alarms_(alarms), kind_(kind) {}

    void before_instruction();
    void after_instruction();
    /// The function must declare these variables, which are known only at its end.
    std::string declarations() const;

private:
    using Series = NumberAlarms::Series;

    /// Each slot takes 8 bytes of every thread's stack. Further loads raise their alarms at once.
    static constexpr std::size_t most_slots = 128;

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

    void check_operation(const FloatOperation& operation);
    std::string origin_of_picked_infinity(const FloatOperation& selection);
    std::string origin_of_picked_nan();
    void note_origin(const FloatOperation& operation);
    void check_atomic();

    std::optional<FloatFormat> format_loaded_into(std::string_view name, const MemoryAccess& load) const;
    std::string is_not_local(const std::string& address);
    void check_loaded_value(const MemoryAccess& load, const FloatValue& value, std::size_t offset);
    std::string note_loaded_value(const FloatValue& value, std::size_t offset);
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
    /// This narrows a predicate, which may be empty, to the lanes whose stores are not masked off.
    std::string where_stored(const std::string& predicate);
    /// `is_wanted` may be empty. The numbers are the result and then the operands.
    JudgedNumber judge(const std::string& monitor, const std::string& place, std::uint32_t mode,
                       const std::string& is_wanted, std::vector<FloatValue> numbers);

    FunctionEditor& editor_;
    NumberAlarms& alarms_;
    std::uint32_t kind_;
    Expression expression_;
    std::string guard_;
    std::string address_;
    std::map<std::string, Expression, std::less<>> fused_;
    std::map<std::string, std::string, std::less<>> origins_;
    std::map<std::string, std::string, std::less<>> causes_;
    std::size_t slots_taken_ = 0;
    bool reads_slots_ = false;
    LanePart loaded_part_;
    std::string were_sums_bad_;
};

}  // namespace gpudap::backend::probes
