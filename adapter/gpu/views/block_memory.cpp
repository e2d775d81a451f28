#include "gpu/views/block_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "backend/generated_names.hpp"
#include "debugger/values/value_text.hpp"
#include "mi/commands.hpp"

namespace gpudap::gpu {
namespace {

/// Under such a name the debugger finds only an address, and no type.
Task<std::string> through_address(debugger::Debugger& debugger, debugger::Context context, mi::Variable declared) {
    const link::Reply reply = co_await debugger.selection().read(context, mi::commands::evaluate("&" + declared.name));
    const backend::Storage& storage = debugger.backend().storage();
    co_return debugger.backend().memory().device_object(
        storage.without_spaces(declared.type), debugger::address_in(reply.require()["value"].text()).value_or(0),
        storage.space_of(declared.type).value_or(backend::MemorySpace::global));
}

Task<debugger::Variable> read_variable(debugger::Debugger& debugger, debugger::Context context, mi::Variable declared) {
    debugger::Variable variable{.type = declared.type};
    try {
        std::string expression = declared.name;
        if (expression.starts_with("_Z")) expression = co_await through_address(debugger, context, declared);
        if (has_no_length(declared.type)) expression = co_await whole_of_dynamic(debugger, context, expression);
        variable = co_await debugger.values().evaluate(context, expression);
        variable.value = debugger::summarise(variable.value);
    } catch (const Error& error) {
        if (error.id() != ErrorId::debugger_refused && error.id() != ErrorId::not_recorded) throw;
        variable.value = fmt::format("<{}>", error.what());
    }
    variable.name = backend::readable_variable_name(declared.name);
    co_return variable;
}

}  // namespace

bool has_no_length(const std::string& type) {
    return type.ends_with(" [0]") || type.ends_with(" []");
}

Task<std::string> whole_of_dynamic(debugger::Debugger& debugger, debugger::Context context, std::string name) {
    const link::Reply element =
        co_await debugger.selection().read(context, mi::commands::evaluate("sizeof(" + name + "[0])"));
    const std::vector<std::uint64_t> element_size = debugger::numbers_in(element.require()["value"].text());
    // The GPU rounds the size up, so the end of what can be read lies beyond the end of the array.
    const std::optional<std::uint64_t> size = co_await debugger.dynamic_shared_size(*context.gpu_thread());
    if (!size || element_size.size() != 1 || element_size[0] == 0) {
        throw Error(
            ErrorId::debugger_refused,
            fmt::format("the size that the launch gave it cannot be read here; watch {},N for N elements", name));
    }
    if (*size == 0) throw Error(ErrorId::debugger_refused, "this launch has no dynamic shared memory");
    if (*size < element_size[0])
        throw Error(ErrorId::debugger_refused, fmt::format("the launch's {} bytes hold no whole element", *size));
    co_return fmt::format("{}[0]@{}", name, *size / element_size[0]);
}

Task<std::vector<debugger::Variable>> variables_in(debugger::Debugger& debugger, debugger::Context context,
                                                   backend::MemorySpace space) {
    const backend::Storage& storage = debugger.backend().storage();
    std::vector<std::pair<debugger::Context, mi::Variable>> declared;
    const debugger::Stacks::Stack stack = co_await debugger.stacks().stack(context.thread, 1);
    for (const mi::Frame& frame : stack.frames) {
        context.frame = frame.level;
        const link::Reply locals =
            co_await debugger.selection().read(context, mi::commands::list_variables(mi::commands::Values::simple));
        for (const mi::Variable& local : mi::read_variables(locals.record.results)) {
            if (storage.space_of(local.type) == space) declared.emplace_back(context, local);
        }
    }
    const link::Reply globals = co_await debugger.selection().read(context, storage.list_variables_in(space));
    for (const mi::Variable& global : mi::read_global_variables(globals.require())) {
        const bool is_new =
            std::ranges::none_of(declared, [&global](const auto& known) { return known.second.name == global.name; });
        if (is_new && storage.space_of(global.type) == space) declared.emplace_back(context, global);
    }

    std::vector<debugger::Variable> variables;
    variables.reserve(declared.size());
    for (const auto& each : declared) variables.push_back(co_await read_variable(debugger, each.first, each.second));
    co_return variables;
}

}  // namespace gpudap::gpu
