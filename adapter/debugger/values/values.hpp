#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backend/backend.hpp"
#include "debugger/selection.hpp"
#include "debugger/stacks.hpp"
#include "debugger/values/containers/container_layouts.hpp"
#include "debugger/values/corrections/host_names.hpp"
#include "debugger/values/corrections/kernel_arguments.hpp"
#include "debugger/values/corrections/overwritten_variables.hpp"
#include "debugger/values/corrections/register_pairs.hpp"
#include "debugger/values/device/device_memory.hpp"
#include "debugger/values/device/pointer_text.hpp"
#include "debugger/values/expander.hpp"
#include "debugger/values/known_shapes.hpp"
#include "debugger/values/maths_calls.hpp"
#include "debugger/values/presenter.hpp"
#include "debugger/values/variable.hpp"
#include "debugger/values/varobjs.hpp"

namespace gpudap::debugger {

/// This class lists locals, evaluates expressions and assigns.
class Values {
public:
    /// `fault` is the debugger's record of the latest halt, which changes.
    Values(link::Channel& channel, Selection& selection, Stacks& stacks, GpuModules& modules, GpuCode& code,
           const backend::Backend& backend, const std::optional<backend::Fault>& fault)
        : selection_(selection),
          storage_(backend.storage()),
          varobjs_(channel, selection),
          device_memory_(selection, varobjs_, backend.memory()),
          pointer_text_(selection, device_memory_.addresses(), backend.memory()),
          presenter_(selection, pointer_text_, storage_),
          expander_(selection, varobjs_, device_memory_, presenter_, backend.storage()),
          host_names_(selection, stacks, storage_, backend.instructions()),
          overwritten_(selection, stacks, code, backend, fault),
          kernel_arguments_(selection, stacks, modules, backend.memory()),
          register_pairs_(selection, storage_) {}

    /// The value that a step out has just returned comes first, then the arguments, then the locals from the innermost
    /// block outwards.
    Task<std::vector<Variable>> locals(Context context);
    /// The key is a variable's name, and how many variables of that name hide it.
    using Corrections = std::map<std::pair<std::string, int>, std::string>;
    /// This gives what to show in place of each value that the debugger misreads in a GPU frame.
    Task<Corrections> corrections(Context context);
    /// This evaluates an expression with side effects exactly once.
    Task<Variable> evaluate(Context context, std::string expression);
    Task<std::vector<Variable>> children(Children parent, Page page);
    /// `target` must have a `path` or a `varobj`. A refusal is thrown as an Error.
    Task<> assign(Context context, Variable target, std::string value);

    /// This gives the text that the debugger must evaluate for the expression to have the value that a watch shows. It
    /// throws Error where a watch would show none.
    Task<Computable> prepare_checked(Context context, std::string expression);
    /// This spells out the kernel's arguments, and gives each cast to a pointer its address space.
    Task<std::string> with_places_spelled_out(Context context, std::string expression);
    /// The debugger can evaluate the result as it stands, in any thread that is in the same function.
    Task<Computable> for_many_threads(Context context, std::string expression);

    /// This throws Error if the expression names a variable that the debugger would look for in the wrong place, such
    /// as on the host from a GPU frame.
    Task<> require_readable(Context context, std::string expression);

    DeviceMemory& device_memory() { return device_memory_; }
    HostNames& host_names() { return host_names_; }
    PointerText& pointer_text() { return pointer_text_; }
    OverwrittenVariables& overwritten() { return overwritten_; }
    KernelArguments& kernel_arguments() { return kernel_arguments_; }
    RegisterPairs& register_pairs() { return register_pairs_; }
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
    Task<> open_containers(Context context, std::vector<Variable>& variables);
    Task<> show_elements(Context context, Variable& container, ContainerLayout layout);
    Task<std::optional<std::uint64_t>> read_count(Context context, std::string expression);
    Task<std::vector<std::uint64_t>> read_shape(Context context, ContainerLayout layout);
    Task<std::vector<Variable>> arguments_of_kernel(Context context);
    Task<> attach_children(Context context, std::vector<Variable>& variables, std::vector<std::size_t> indices);
    Task<Computable> prepare(Context context, std::string expression);
    Task<> follow_references_to_device(Context context, std::vector<Variable>& variables);
    Task<> correct_register_pairs(Context context, std::vector<Variable>& variables);
    Task<> hide_overwritten(Context context, std::vector<Variable>& variables);
    Task<> require_intact(Context context, std::string expression);
    Task<> require_placed(Context context, std::string expression);
    Task<std::vector<bool>> are_misplaced(Context context, std::vector<std::string> names);
    Task<> mark_unreadable(Context context, std::vector<Variable>& variables);

    Selection& selection_;
    const backend::Storage& storage_;
    Varobjs varobjs_;
    DeviceMemory device_memory_;
    PointerText pointer_text_;
    Presenter presenter_;
    Expander expander_;
    HostNames host_names_;
    OverwrittenVariables overwritten_;
    KernelArguments kernel_arguments_;
    RegisterPairs register_pairs_;
    /// These serve only GPU frames, where each variable object is slow to make.
    KnownShapes shapes_;
    bool recalls_shapes_ = true;
    Context returned_to_;
    std::string return_variable_;
};

}  // namespace gpudap::debugger
