// This is the part of `Values` that lists a frame's variables.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.hpp"
#include "debugger/values/corrections/misleading_names.hpp"
#include "debugger/values/local_listing.hpp"
#include "debugger/values/value_text.hpp"
#include "debugger/values/values.hpp"
#include "expr/types.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

bool may_have_children(const mi::Variable& variable) {
    return !variable.value || starts_with_address(*variable.value) || variable.value->starts_with('@') ||
           variable.type.ends_with('&');
}

bool is_narrow_number(const std::string& type) {
    const std::optional<expr::Type> number = expr::type_named(bare_type(type));
    return number && expr::size_of(*number) <= 4;
}

std::string display_name(const std::string& name, int times_shadowed) {
    if (times_shadowed == 0) return name;
    return times_shadowed == 1 ? name + " (outer)" : fmt::format("{} (outer {})", name, times_shadowed);
}

std::vector<Variable> arguments_first(std::vector<Variable> variables, const std::vector<mi::Variable>& listed) {
    std::vector<Variable> ordered;
    for (const bool arguments : {true, false}) {
        for (std::size_t index = 0; index < listed.size(); ++index) {
            if (listed[index].is_argument == arguments) ordered.push_back(std::move(variables[index]));
        }
    }
    return ordered;
}

}  // namespace

Task<std::vector<Variable>> Values::locals(Context context) {
    const auto list = context.gpu_thread() != nullptr ? list_locals_sparingly : list_locals;
    const LocalListing listing = co_await list(selection_, context);
    const auto& [listed, printed] = listing;
    if (listed.empty() && context.gpu_thread() != nullptr && return_variable_.empty())
        co_return co_await arguments_of_kernel(context);

    std::vector<Variable> variables;
    std::vector<std::size_t> expandable;
    std::map<std::string, int> times_seen;
    for (const mi::Variable& local : listed) {
        const mi::Variable& best = printed.size() == listed.size() ? printed[variables.size()] : local;
        const int times_shadowed = times_seen[local.name]++;
        // An expression reaches only the innermost variable of a name.
        if (times_shadowed == 0 && may_have_children(local)) expandable.push_back(variables.size());
        Variable variable{display_name(local.name, times_shadowed),
                          without_misleading_names(best.value.value_or("{...}")), local.type};
        if (times_shadowed == 0) variable.path = variable.expression = local.name;
        presenter_.point_at_memory(variable, context);
        variables.push_back(std::move(variable));
    }
    co_await attach_children(context, variables, std::move(expandable));
    co_await presenter_.refine(context, variables);

    if (device_memory_.needs_redirect(context)) co_await follow_references_to_device(context, variables);
    if (context.gpu_thread() != nullptr) {
        co_await correct_register_pairs(context, variables);
        co_await hide_overwritten(context, variables);
    }
    co_await open_containers(context, variables);
    co_await mark_unreadable(context, variables);
    variables = arguments_first(std::move(variables), listed);
    if (!return_variable_.empty() && context.same_frame(returned_to_)) {
        Variable returned = co_await evaluate(context, return_variable_);
        returned.name = "(return value)";
        variables.insert(variables.begin(), std::move(returned));
    }
    co_return variables;
}

Task<std::vector<Variable>> Values::arguments_of_kernel(Context context) {
    const std::vector<KernelArguments::Argument> arguments = co_await kernel_arguments_.of_frame(context);
    std::vector<Variable> variables;
    for (const KernelArguments::Argument& argument : arguments) {
        Context style = context;
        style.hex = context.hex || argument.is_opaque;
        const Variable named{.name = argument.name, .type = argument.type, .path = argument.name};
        try {
            Variable variable = co_await follow(style, named, argument.expression);
            variables.push_back(std::move(variable));
        } catch (const Error& error) {
            if (error.is_of_link()) throw;
            variables.push_back({argument.name, fmt::format("<{}>", error.what()), argument.type});
        }
    }
    co_return variables;
}

Task<Values::Corrections> Values::corrections(Context context) {
    const link::Reply listing =
        co_await selection_.read(context, mi::commands::list_variables(mi::commands::Values::simple));
    const std::vector<mi::Variable> listed = mi::read_variables(listing.record.results);
    std::vector<Variable> variables;
    std::map<std::string, int> times_seen;
    for (const mi::Variable& local : listed) {
        const int times_shadowed = times_seen[local.name]++;
        variables.push_back({display_name(local.name, times_shadowed), local.value.value_or(""), local.type});
        if (times_shadowed == 0) variables.back().path = local.name;
    }
    co_await correct_register_pairs(context, variables);
    co_await hide_overwritten(context, variables);
    Corrections found;
    times_seen.clear();
    for (std::size_t index = 0; index < listed.size(); ++index) {
        const int times_shadowed = times_seen[listed[index].name]++;
        if (variables[index].value != listed[index].value.value_or(""))
            found[{listed[index].name, times_shadowed}] = variables[index].value;
    }
    co_return found;
}

Task<> Values::attach_children(Context context, std::vector<Variable>& variables, std::vector<std::size_t> indices) {
    KnownShapes* const shapes = recalls_shapes_ && context.gpu_thread() != nullptr ? &shapes_ : nullptr;
    std::vector<std::optional<mi::Varobj>> known;
    std::vector<std::string> names;
    for (const std::size_t index : indices) {
        known.push_back(shapes != nullptr ? shapes->find(variables[index]) : std::nullopt);
        if (!known.back()) names.push_back(variables[index].name);
    }
    const std::vector<std::optional<mi::Varobj>> created = co_await varobjs_.create(context, std::move(names));
    auto next_created = created.begin();
    for (std::size_t position = 0; position < indices.size(); ++position) {
        const std::optional<mi::Varobj>& varobj = known[position] ? known[position] : *next_created++;
        Variable& variable = variables[indices[position]];
        if (!varobj || variable.value == "<optimized out>") continue;
        if (shapes != nullptr) shapes->learn(variable, *varobj);
        const Variable described = presenter_.describe(variable, *varobj, context, nullptr);
        variable.children = described.children;
        variable.memory = described.memory;
        if (variable.children)
            variable.value = is_too_large(variable.value) ? varobj->value : summarise(variable.value);
    }
}

Task<> Values::mark_unreadable(Context context, std::vector<Variable>& variables) {
    std::vector<std::string> names;
    names.reserve(variables.size());
    for (const Variable& variable : variables) names.push_back(variable.name);
    const std::vector<bool> misplaced = co_await are_misplaced(context, std::move(names));
    for (std::size_t index = 0; index < variables.size(); ++index) {
        Variable& variable = variables[index];
        if (selection_.is_masked(context)) variable.value += masked_note;
        if (misplaced[index])
            variable = {variable.name, fmt::format("<{}>", storage_.why_shared_is_unreadable()), variable.type};
    }
}

Task<> Values::follow_references_to_device(Context context, std::vector<Variable>& variables) {
    for (Variable& variable : variables) {
        if (variable.path.empty() || !is_reference_to_zeros(variable.value)) continue;
        const std::string head = variable.value.substr(0, variable.value.find(' '));
        try {
            const bool on_device = co_await device_memory_.is_on_device(context, address_in(head).value_or(0));
            if (!on_device) continue;
            Variable referent = co_await evaluate(context, variable.path);
            referent.value = head + " " + referent.value;
            variable = std::move(referent);
        } catch (const Error& error) {
            if (error.is_of_link()) throw;
            if (error.id() != ErrorId::not_recorded)
                variable = {variable.name, fmt::format("{} <{}>", head, error.what()), variable.type};
        }
    }
}

Task<> Values::correct_register_pairs(Context context, std::vector<Variable>& variables) {
    std::vector<std::string> names;
    for (Variable& variable : variables) {
        if (!overwritten_.may_be_in_register(variable) || is_narrow_number(storage_.without_spaces(variable.type)))
            continue;
        if (!variable.path.empty()) {
            names.push_back(variable.path);
        } else if (context.frame > 0 && storage_.misreads_register_pairs()) {
            variable = {variable.name, "<the debugger cannot read a hidden variable in a caller>", variable.type};
        }
    }
    RegisterPairs::Layout layout = co_await register_pairs_.layout_of(context, std::move(names));
    const auto true_values = co_await register_pairs_.true_values(context, std::move(layout.pairs));
    for (Variable& variable : variables) {
        if (std::ranges::count(layout.halved, variable.path) > 0)
            variable = {.name = variable.name, .value = "<optimized out>", .type = variable.type};
        if (!true_values.contains(variable.path)) continue;
        try {
            variable = co_await follow(context, variable, variable.path);
        } catch (const Error& error) {
            if (error.is_of_link()) throw;
            variable = {.name = variable.name, .value = fmt::format("<{}>", error.what()), .type = variable.type};
        }
    }
}

Task<> Values::hide_overwritten(Context context, std::vector<Variable>& variables) {
    const std::vector<OverwrittenVariables::Loss> losses = co_await overwritten_.among(context, variables);
    for (const OverwrittenVariables::Loss& loss : losses) {
        Variable& variable = *std::ranges::find(variables, loss.name, &Variable::name);
        if (loss.suspect.empty()) {
            variable = {
                .name = loss.name, .value = "<" + loss.reason + ">", .type = variable.type, .path = variable.path};
        } else {
            variable.value += fmt::format(" (unreliable: {} may have overwritten it)", loss.suspect);
        }
    }
}

}  // namespace gpudap::debugger
