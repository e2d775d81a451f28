#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backend/cuda/probes/code/insertions.hpp"
#include "backend/cuda/probes/compiler/ptx_writer.hpp"
#include "backend/cuda/probes/monitors/monitor.hpp"
#include "backend/cuda/probes/monitors/shown_lines.hpp"
#include "backend/cuda/probes/monitors/value_flow.hpp"

namespace gpudap::backend::probes {

/// This adds the code of monitors to one function, an instruction at a time. What the writer has been given goes
/// before the instruction, or after it once `pass_instruction` has been called.
class FunctionEditor {
public:
    FunctionEditor(const PtxModule& module, const PtxFunction& function, MonitorList& list, Insertions& insertions);

    const PtxModule& module() const { return module_; }
    const PtxFunction& function() const { return function_; }
    const ValueFlow& flow() const { return flow_; }
    const ShownLines& lines() const { return lines_; }
    PtxWriter& writer() { return writer_; }
    std::size_t instruction() const { return instruction_; }
    const InstructionParts& parts() const { return flow_.parts_at(instruction_); }

    void go_to(std::size_t instruction) { instruction_ = instruction; }
    void pass_instruction();
    void end_instruction();
    void end_function(const std::string& declarations);

    /// The instruction is in no line of the user's, nor inlined into one.
    bool is_in_toolkit() const { return !lines_.users_line(instruction_); }
    std::uint32_t place() const { return lines_.place_of(instruction_); }
    bool has_stack_of(std::size_t other) const { return lines_.have_same_stack(instruction_, other); }
    /// This names the function that the next call calls, if the instructions up to that only pass its arguments.
    std::string_view callee_from(std::size_t instruction) const;
    /// The instruction is the first of those that stand together for a call.
    bool opens_call() const;
    /// This lists a monitor of the instruction, and gives its number.
    std::string add(Monitor monitor) { return add_at(instruction_, std::move(monitor)); }
    std::string add_at(std::size_t instruction, Monitor monitor);

    /// The result holds the value until the alarm, even if the instruction or a later one overwrites its register.
    std::string hold(std::string_view value, int bits);
    /// This gives a predicate that holds where the instruction runs, and is empty if that is everywhere.
    std::string guard();

    /// This writes the code that judges a warp in which any thread is suspect. `judge` gives the register that holds
    /// the address of a record, and the warp waits at a trap until the adapter has answered that.
    void raise_if(const std::string& is_suspect, const std::function<std::string()>& judge);
    /// The code that `write` writes runs in such a warp too, but raises no alarm.
    void run_if(const std::string& is_suspect, const std::function<void()>& write) {
        put_off_for_suspects(is_suspect, instruction_, write);
    }
    /// This raises the alarm several times over, and gives `judge` the register that counts the rounds from 0. The trap
    /// may have the line of an earlier instruction.
    void raise_for_each(const std::string& is_suspect, int rounds,
                        const std::function<std::string(const std::string&)>& judge,
                        std::optional<std::size_t> earlier = std::nullopt);
    /// The alarms so far come before the instruction, unless a branch there would undo a fusion.
    void raise_early();
    bool can_raise_early() const {
        return instruction_ == function_.first || !flow_.is_inside_fusion(instruction_ - 1);
    }

private:
    void put_off_for_suspects(const std::string& is_suspect, std::size_t instruction,
                              const std::function<void()>& write);
    /// This tells the assembler how often the block runs, so that it moves registers to the stack in the rare ones.
    void write_frequency(int times);
    void wait_for_answer(const std::string& record, std::size_t instruction);
    std::string directives_of(std::optional<std::size_t> location) const;

    const PtxModule& module_;
    const PtxFunction& function_;
    ValueFlow flow_;
    ShownLines lines_;
    MonitorList& list_;
    Insertions& insertions_;
    PtxWriter writer_{"gpu_dap_monitor"};
    bool takes_frequencies_;
    std::size_t instruction_ = 0;
    /// This code has branches, and waits for the end of a fusion.
    std::string put_off_;
};

}  // namespace gpudap::backend::probes
