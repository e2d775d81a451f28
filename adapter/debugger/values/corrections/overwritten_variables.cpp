#include "debugger/values/corrections/overwritten_variables.hpp"

#include <algorithm>
#include <utility>

#include "backend/labelled_text.hpp"
#include "debugger/values/references.hpp"
#include "debugger/values/value_text.hpp"
#include "expr/names.hpp"
#include "mi/commands.hpp"
#include "mi/variable.hpp"

namespace gpudap::debugger {

// The type of a variable that moves from register to register does not say that it is in one.
bool OverwrittenVariables::may_be_in_register(const Variable& local) const {
    const std::size_t declarator = local.type.find_last_of("*&");
    const bool is_in_template = local.type.find('>', declarator) != std::string::npos;
    const std::size_t own_part = declarator == std::string::npos || is_in_template ? 0 : declarator;
    return local.value != "<optimized out>" && !backend_.storage().space_of(local.type.substr(own_part));
}

Task<std::vector<OverwrittenVariables::Loss>> OverwrittenVariables::among(Context context,
                                                                          std::vector<Variable> locals) {
    std::vector<Loss> losses;
    std::erase_if(locals, [this](const Variable& local) { return !may_be_in_register(local); });
    if (locals.empty()) co_return losses;
    const Damage damage = co_await damage_in(context);
    if (damage.registers.none()) co_return losses;

    // The debugger says which registers a variable is in when it refuses to give its address.
    std::vector<mi::Command> questions;
    questions.reserve(locals.size());
    for (const Variable& local : locals) questions.push_back(mi::commands::evaluate("&" + local.name));
    const std::vector<link::Reply> replies = co_await selection_.read(context.without_calls(), std::move(questions));
    const std::string reason =
        damage.handler.empty() ? "may have been overwritten since the fault" : "overwritten by " + damage.handler;
    const auto is_damaged = [&damage](int number) { return damage.registers[number % damage.registers.size()]; };
    for (std::size_t index = 0; index < locals.size(); ++index) {
        const Variable& local = locals[index];
        const link::Reply& reply = replies[index];
        const std::vector<int> registers = backend_.instructions().general_registers_in(
            backend::text_between(reply.record.error_message(), "is in register ", "\n"));
        bool is_lost = reply.failed() && (registers.empty() || std::ranges::any_of(registers, is_damaged));
        // Nothing tells where these lie, but the function never assigns to them.
        if (local.name == "this" || referred_type(local.type, backend_.storage()) != local.type)
            is_lost = !damage.handler.empty();
        if (reply.not_recorded()) is_lost = backend_.storage().is_in_register(local.type);
        if (is_lost) losses.push_back({local.name, reason, reply.not_recorded() ? damage.handler : ""});
    }
    co_return losses;
}

Task<std::optional<OverwrittenVariables::Loss>> OverwrittenVariables::first_in(Context context,
                                                                               std::string expression) {
    const std::vector<std::string> used = expr::names_in(expression);
    if (used.empty()) co_return std::nullopt;
    const Damage damage = co_await damage_in(context);
    if (damage.registers.none()) co_return std::nullopt;
    const link::Reply listing =
        co_await selection_.read(context, mi::commands::list_variables(mi::commands::Values::simple));
    const std::vector<mi::Variable> locals = mi::read_variables(listing.require());
    std::vector<Variable> named;
    for (const std::string& name : used) {
        const auto local = std::ranges::find(locals, name, &mi::Variable::name);
        if (local != locals.end()) named.push_back({local->name, local->value.value_or(""), local->type});
    }
    const std::vector<Loss> losses = co_await among(context, std::move(named));
    if (losses.empty()) co_return std::nullopt;
    co_return losses.front();
}

Task<OverwrittenVariables::Damage> OverwrittenVariables::damage_in(Context context) {
    Damage damage;
    if (context.gpu_thread() == nullptr || (context.frame == 0 && !fault_)) co_return damage;
    const Context plain{context.thread, context.frame};
    const std::string key = to_string(plain);
    if (const auto known = damage_.find(key); known != damage_.end()) co_return known->second;
    const Stacks::Stack stack = co_await stacks_.stack(context.thread, static_cast<std::size_t>(context.frame) + 1);
    if (std::cmp_greater_equal(context.frame, stack.frames.size())) co_return damage;
    if (backend_.storage().overwrites_callers_registers(stack.frames.front())) {
        damage.handler = stack.frames.front().function;
        damage.registers = co_await unsaved_below(plain);
    } else if (fault_ && fault_->kind != backend::Fault::Kind::failed_assert &&
               fault_->kind != backend::Fault::Kind::trap) {
        damage.registers = co_await changed_since_fault(plain, stack.frames);
    }
    damage_[key] = damage;
    co_return damage;
}

// What a function in between has saved on the stack is out of the handler's reach.
Task<OverwrittenVariables::Registers> OverwrittenVariables::unsaved_below(Context context) {
    Registers unsaved = Registers().set();
    const std::vector<std::string> question{"info frame"};
    for (Context callee{context.thread, 1}; callee.frame < context.frame; ++callee.frame) {
        const std::vector<link::Reply> replies = co_await selection_.read_console(callee, question);
        const std::string_view saved = backend::text_between(replies[0].console, "Saved registers:", "\n\n");
        for (const int number : backend_.instructions().general_registers_in(saved))
            unsaved.reset(number % unsaved.size());
    }
    co_return unsaved;
}

Task<OverwrittenVariables::Registers> OverwrittenVariables::changed_since_fault(Context context,
                                                                                std::vector<mi::Frame> stack) {
    const backend::Instructions& instructions = backend_.instructions();
    using Kind = backend::Fault::Kind;
    const bool is_found_in_memory = fault_ && (fault_->kind == Kind::illegal_address || fault_->kind == Kind::other);
    Registers changed;
    if (instructions.fault_address().empty()) co_return changed;
    const Context innermost{context.thread};
    const link::Reply reply = co_await selection_.read(innermost, mi::commands::evaluate(instructions.fault_address()));
    const std::uint64_t address = address_in(reply.record.results["value"].text()).value_or(0);
    if (address == 0) co_return changed;
    const CodePoint point = co_await code_.at(context.thread, address);
    const CodePaths* const function = point.code.get();
    const std::optional<std::size_t> faulting = point.index;
    // Without the code, nothing says that a register is untouched.
    if (!faulting) co_return stack.front().address == address ? changed : changed.set();

    // Nothing waits for a store, so the warp may have run thousands of instructions before that faults.
    const std::optional<backend::Access> access = instructions.access_of(function->code()[*faulting].text);
    const bool is_late = is_found_in_memory && (!access || access->writes);
    const auto is_in_function = [function](const mi::Frame& frame) {
        return function->index_of(frame.address.value_or(0)).has_value();
    };
    const auto at_fault = std::ranges::find_if(stack, is_in_function);
    const mi::Frame own = stack[context.frame];
    if (at_fault == stack.end()) co_return co_await changed_since_return(context.thread, own);
    if (own.level < at_fault->level) co_return changed;

    // An inlined function shares its caller's address, and has no call of its own.
    for (auto caller = stack.rbegin(); is_late && caller->level > at_fault->level; ++caller) {
        if (caller->address == (caller + 1)->address) continue;
        const CodePaths::Indices run = co_await run_since_same_call(context.thread, *caller);
        if (run.empty()) continue;
        if (own.level < caller->level) co_return changed.set();
        if (own.address != caller->address) continue;
        const CodePoint callers = co_await code_.at(context.thread, own.address.value_or(0));
        co_return written_by(*callers.code, run);
    }
    if (own.address != at_fault->address) co_return changed;
    const std::size_t now = function->index_of(own.address.value_or(0)).value_or(0);
    co_return written_by(*function, function->between({*faulting}, now, is_late));
}

// The function at fault has returned, from any of the calls that this frame has made.
Task<OverwrittenVariables::Registers> OverwrittenVariables::changed_since_return(AnyThread thread, mi::Frame frame) {
    const CodePoint point = co_await code_.at(thread, frame.address.value_or(0));
    const CodePaths* const function = point.code.get();
    const std::optional<std::size_t> now = point.index;
    if (!now) co_return Registers().set();
    std::vector<std::size_t> calls;
    for (std::size_t index = 0; index < function->code().size(); ++index) {
        if (function->operation(index).kind == backend::Operation::Kind::calls) calls.push_back(index);
    }
    co_return written_by(*function, function->between(calls, *now, true));
}

// The fault may have been in an earlier call of the same function. The result is empty if there can have been none.
Task<CodePaths::Indices> OverwrittenVariables::run_since_same_call(AnyThread thread, mi::Frame caller) {
    const CodePoint point = co_await code_.at(thread, caller.address.value_or(0));
    const CodePaths* const function = point.code.get();
    const std::size_t after_call = point.index.value_or(0);
    if (after_call == 0) co_return CodePaths::Indices();
    std::vector<std::size_t> same_calls;
    const std::vector<mi::Instruction>& code = function->code();
    for (std::size_t index = 0; index < code.size(); ++index) {
        if (code[index].text == code[after_call - 1].text) same_calls.push_back(index);
    }
    co_return function->between(same_calls, after_call - 1, true);
}

OverwrittenVariables::Registers OverwrittenVariables::written_by(const CodePaths& function,
                                                                 const CodePaths::Indices& instructions) const {
    Registers written;
    for (const std::size_t index : instructions) {
        for (const std::string& name : function.operation(index).outputs) {
            for (const int number : backend_.instructions().general_registers_in(name))
                written.set(number % written.size());
        }
    }
    return written;
}

}  // namespace gpudap::debugger
