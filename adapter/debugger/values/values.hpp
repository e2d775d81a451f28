#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backend/interfaces/memory.hpp"
#include "backend/interfaces/storage.hpp"
#include "debugger/selection.hpp"
#include "debugger/stacks.hpp"
#include "debugger/values/device_memory.hpp"
#include "debugger/values/expander.hpp"
#include "debugger/values/known_shapes.hpp"
#include "debugger/values/presenter.hpp"
#include "debugger/values/variable.hpp"
#include "debugger/values/varobjs.hpp"

namespace gpudap::debugger {

/// This tells whether a command failed because it needed a call, in a context that forbids calls.
bool refused_to_call(const link::Reply& reply);

/// This class lists locals, evaluates expressions and assigns.
class Values {
public:
    Values(link::Channel& channel, Selection& selection, Stacks& stacks, const backend::Memory& memory,
           const backend::Storage& storage)
        : selection_(selection),
          stacks_(stacks),
          storage_(storage),
          varobjs_(channel, selection),
          device_memory_(selection, varobjs_, memory),
          presenter_(selection, device_memory_, memory, storage),
          expander_(selection, varobjs_, device_memory_, presenter_) {}

    /// The value that a step out has just returned comes first, then the arguments, then the locals from the innermost
    /// block outwards.
    Task<std::vector<Variable>> locals(Context context);
    /// This evaluates an expression with side effects exactly once.
    Task<Variable> evaluate(Context context, std::string expression);
    Task<std::vector<Variable>> children(Children parent, Page page) {
        return expander_.children(std::move(parent), page);
    }
    /// `target` must have a `path` or a `varobj`. A refusal is thrown as an Error.
    Task<> assign(Context context, Variable target, std::string value);

    /// This finds the first local of this GPU frame that the expression names and that lives in a register. The name is
    /// empty if there is none.
    Task<std::string> register_variable_in(Context context, std::string expression);

    /// This throws Error if the expression names a variable that the debugger would look for in the wrong place.
    Task<> require_readable(Context context, std::string expression);

    DeviceMemory& device_memory() { return device_memory_; }
    /// Until the next halt, no listing relies on the shapes that another has learnt.
    void read_afresh() { recalls_shapes_ = false; }

    /// This thread has just stepped out of a function, whose value the debugger keeps in `variable`.
    void note_return(const AnyThread& thread, const std::string& variable);
    void forget();

private:
    Task<Variable> evaluate_as_typed(Context context, std::string expression);
    Task<Variable> run_once(Context context, std::string expression, std::string redirected);
    /// This gives the value of `referent` under the name and the type of `reference`.
    Task<Variable> follow(Context context, Variable reference, std::string referent);
    Task<Variable> long_array(Context context, std::string path, std::string expression);
    Task<> show_all_characters(Context context, Variable& array);
    Task<> attach_children(Context context, std::vector<Variable>& variables, std::vector<std::size_t> indices);
    /// This names the function that this frame has called, if that function has destroyed the frame's registers.
    Task<std::string> overwriting_callee(Context context);
    Task<> mark_unreliable(Context context, std::string expression, Variable& result);
    Task<std::vector<bool>> are_misplaced(Context context, std::vector<std::string> names);
    Task<> mark_unreadable(Context context, std::vector<Variable>& variables);

    Selection& selection_;
    Stacks& stacks_;
    const backend::Storage& storage_;
    Varobjs varobjs_;
    DeviceMemory device_memory_;
    Presenter presenter_;
    Expander expander_;
    /// These serve only GPU frames, where each variable object is slow to make.
    KnownShapes shapes_;
    bool recalls_shapes_ = true;
    Context returned_to_;
    std::string return_variable_;
};

}  // namespace gpudap::debugger
