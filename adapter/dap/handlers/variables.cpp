#include <algorithm>
#include <utility>

#include "dap/handlers/handlers.hpp"
#include "gpu/threads/thread_facts.hpp"
#include "gpu/views/block_memory.hpp"
#include "session/inspection/expressions.hpp"

namespace gpudap::dap::handlers {
namespace {

using debugger::Children;
using Filter = protocol::VariablesArguments::Filter;

const Children* children_in(const Container& container) {
    const auto* const local = std::get_if<LocalChildren>(&container);
    return local != nullptr ? local : std::get_if<Children>(&container);
}

bool is_indexed(const Container& container) {
    const Children* const children = children_in(container);
    return children != nullptr && children->kind == Children::Kind::elements;
}

/// This reads the program's own variables in a container, and none of our views.
Task<std::vector<debugger::Variable>> read_page(debugger::Debugger& debugger, Container container,
                                                debugger::Page page) {
    if (const Children* const children = children_in(container))
        co_return co_await debugger.values().children(*children, page);
    std::vector<debugger::Variable> all;
    const debugger::Context context = context_of(container);
    if (std::holds_alternative<LocalsScope>(container)) all = co_await debugger.values().locals(context);
    if (const auto* group = std::get_if<RegisterGroup>(&container))
        all = co_await debugger.registers().in_group(context, group->name);
    if (const auto* memory = std::get_if<BlockMemory>(&container))
        all = co_await gpu::variables_in(debugger, context, memory->space);
    if (std::holds_alternative<GpuScope>(container))
        all = co_await gpu::facts_about(debugger, std::get<backend::GpuThread>(context.thread), context.frame);
    co_return page.of(std::move(all));
}

/// Every local of a GPU frame opens, if only into its value in the other threads.
protocol::Variable present_gpu_local(Adapter& adapter, const debugger::Context& context, debugger::Variable local) {
    if (local.path.empty() || local.path.starts_with('$')) return present(adapter, std::move(local));
    const std::string path = local.path;
    const std::optional<Children> children = std::exchange(local.children, std::nullopt);
    protocol::Variable shown = present(adapter, std::move(local));
    auto& containers = adapter.handles().containers;
    shown.children = children ? containers.add(LocalChildren{*children, path})
                              : containers.add(GpuView{context, gpu::AcrossCommand{gpu::Unit::warp, path}});
    if (children && children->kind == Children::Kind::elements) {
        shown.indexed_children = static_cast<std::int32_t>(std::min<std::size_t>(children->count, INT32_MAX));
        shown.named_children = 1;
    }
    return shown;
}

Task<std::vector<protocol::Variable>> register_groups(Adapter& adapter, debugger::Context context) {
    const std::vector<std::string> names = co_await adapter.debuggee().debugger().registers().groups(context);
    std::vector<protocol::Variable> rows;
    rows.reserve(names.size());
    for (const std::string& name : names)
        rows.push_back({.name = name, .children = adapter.handles().containers.add(RegisterGroup{context, name})});
    co_return rows;
}

/// We add these rows to a container. None of them is indexed, or read before it is opened.
Task<std::vector<protocol::Variable>> own_rows(Adapter& adapter, Container container) {
    const debugger::Context context = context_of(container);
    std::vector<protocol::Variable> rows;
    if (std::holds_alternative<RegistersScope>(container)) rows = co_await register_groups(adapter, context);
    if (std::holds_alternative<GpuScope>(container)) rows = gpu_views(adapter, context);
    if (const auto* view = std::get_if<GpuView>(&container)) rows = co_await open_view(adapter, *view);
    if (const auto* node = std::get_if<OutlineNode>(&container)) rows = rows_of(adapter, *node);
    if (const auto* local = std::get_if<LocalChildren>(&container))
        rows.push_back(across_row(adapter, context, {gpu::Unit::warp, local->name}));
    co_return rows;
}

void fit_name(std::string& name, const Client& client, const Container& container) {
    // Our `lane` would otherwise hide the user's own.
    if (client.merges_scopes() && std::holds_alternative<GpuScope>(container) && !name.starts_with('['))
        name = "[" + name + "]";
    if (!client.splits_names_at_dots()) return;
    constexpr std::string_view one_dot_leader = "\xE2\x80\xA4";
    for (std::size_t at = name.find('.'); at != std::string::npos; at = name.find('.', at))
        name.replace(at, 1, one_dot_leader);
}

}  // namespace

protocol::Variable present(Adapter& adapter, debugger::Variable variable) {
    protocol::Variable shown{std::move(variable.name), std::move(variable.value), std::move(variable.type)};
    shown.evaluate_name = std::move(variable.path);
    if (variable.memory) shown.memory_reference = to_string(*variable.memory);
    if (!variable.children) return shown;
    shown.children = adapter.handles().containers.add(*variable.children);
    if (variable.children->kind == Children::Kind::elements) {
        shown.indexed_children = static_cast<std::int32_t>(std::min<std::size_t>(variable.children->count, INT32_MAX));
    }
    return shown;
}

Task<protocol::ScopesResponse> scopes(Adapter& adapter, protocol::ScopesArguments arguments) {
    const debugger::Context frame = adapter.handles().frames.at(arguments.frame);
    auto& containers = adapter.handles().containers;
    protocol::ScopesResponse response;
    if (adapter.handles().python_frames.contains(arguments.frame)) co_return response;
    debugger::Context shown = frame;
    shown.reader = debugger::Reader::variables;
    response.scopes.push_back({"Locals", containers.add(LocalsScope{shown}), "locals"});
    if (frame.gpu_thread() != nullptr) response.scopes.push_back({"GPU", containers.add(GpuScope{frame})});

    response.scopes.push_back({"Registers", containers.add(RegistersScope{frame}), "registers", true});
    co_return response;
}

Task<protocol::VariablesResponse> variables(Adapter& adapter, protocol::VariablesArguments arguments) {
    Container container = adapter.handles().containers.at(arguments.reference);
    context_of(container).hex = arguments.hex.value_or(context_of(container).hex);
    const debugger::Context context = context_of(container);
    const debugger::Page page{static_cast<std::size_t>(arguments.start), static_cast<std::size_t>(arguments.count)};
    const bool indexed = is_indexed(container);
    protocol::VariablesResponse response;
    if (arguments.filter != (indexed ? Filter::named : Filter::indexed)) {
        const debugger::Page all;
        std::vector<debugger::Variable> found =
            co_await read_page(adapter.debuggee().debugger(), container, indexed ? page : all);
        const bool are_gpu_locals = std::holds_alternative<LocalsScope>(container) && context.gpu_thread() != nullptr;
        for (debugger::Variable& variable : found)
            response.variables.push_back(are_gpu_locals ? present_gpu_local(adapter, context, std::move(variable))
                                                        : present(adapter, std::move(variable)));
    }
    const bool wants_page_of_elements =
        indexed && arguments.filter == Filter::all && (page.start > 0 || page.count > 0);
    if (arguments.filter != Filter::indexed && !wants_page_of_elements) {
        const std::vector<protocol::Variable> rows = co_await own_rows(adapter, container);
        response.variables.insert(response.variables.end(), rows.begin(), rows.end());
    }
    if (!indexed) response.variables = page.of(std::move(response.variables));
    for (protocol::Variable& variable : response.variables) fit_name(variable.name, adapter.client(), container);
    co_return response;
}

Task<debugger::Variable> find_variable(Adapter& adapter, Container container, std::string name) {
    debugger::Page page;
    if (is_indexed(container) && name.size() > 2) {
        const std::size_t index = mi::to_number<std::size_t>(name.substr(1, name.size() - 2)).value_or(0);
        page = {index - std::min(index, children_in(container)->first), 1};
    }
    std::vector<debugger::Variable> listed = co_await read_page(adapter.debuggee().debugger(), container, page);
    const auto found = std::ranges::find(listed, name, &debugger::Variable::name);
    if (found == listed.end()) throw Error(ErrorId::invalid_request, "There is no variable '" + name + "' there.");
    co_return std::move(*found);
}

Task<protocol::AssignmentResponse> set_variable(Adapter& adapter, protocol::SetVariableArguments arguments) {
    session::require_changeable(adapter.debuggee());
    Container container = adapter.handles().containers.at(arguments.container);
    context_of(container).hex = arguments.hex.value_or(context_of(container).hex);
    const debugger::Variable target = co_await find_variable(adapter, container, arguments.name);
    co_await adapter.debuggee().debugger().values().assign(context_of(container), target, arguments.value);
    // The variable is read again, to show what it holds and not what it was given.
    debugger::Variable result = co_await find_variable(adapter, container, arguments.name);
    protocol::AssignmentResponse response{present(adapter, std::move(result))};
    co_return response;
}

Task<protocol::AssignmentResponse> set_expression(Adapter& adapter, protocol::SetExpressionArguments arguments) {
    debugger::Context context = adapter.context(arguments.frame);
    context.hex = arguments.hex;
    context.reader = debugger::Reader::variables;
    const std::string place(mi::trim(arguments.expression));
    debugger::Variable result = co_await session::assign(adapter.debuggee(), context, place, arguments.value);
    protocol::AssignmentResponse response{present(adapter, std::move(result))};
    co_return response;
}

}  // namespace gpudap::dap::handlers
