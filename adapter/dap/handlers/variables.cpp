#include <algorithm>
#include <utility>

#include "dap/handlers/handlers.hpp"
#include "expr/effects.hpp"
#include "gpu/threads/thread_facts.hpp"
#include "gpu/views/block_memory.hpp"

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

/// The program's own variables in a container, as against our views.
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
        all = co_await gpu::facts_about(debugger, std::get<backend::GpuThread>(context.thread));
    co_return page.of(std::move(all));
}

/// Every local of a GPU frame opens, if only into its value in the other threads.
protocol::Variable present_gpu_local(Session& session, const debugger::Context& context, debugger::Variable local) {
    if (local.path.empty() || local.path.starts_with('$')) return present(session, std::move(local));
    const std::string path = local.path;
    const std::optional<Children> children = std::exchange(local.children, std::nullopt);
    protocol::Variable shown = present(session, std::move(local));
    auto& containers = session.handles().containers;
    shown.children = children ? containers.add(LocalChildren{*children, path})
                              : containers.add(GpuView{context, gpu::AcrossCommand{gpu::Unit::warp, path}});
    if (children && children->kind == Children::Kind::elements) {
        shown.indexed_children = static_cast<std::int32_t>(std::min<std::size_t>(children->count, INT32_MAX));
        shown.named_children = 1;
    }
    return shown;
}

Task<std::vector<protocol::Variable>> register_groups(Session& session, debugger::Context context) {
    const std::vector<std::string> names = co_await session.debugger().registers().groups(context);
    std::vector<protocol::Variable> rows;
    rows.reserve(names.size());
    for (const std::string& name : names)
        rows.push_back({.name = name, .children = session.handles().containers.add(RegisterGroup{context, name})});
    co_return rows;
}

/// What we add to a container. None of it is indexed, or read before it is opened.
Task<std::vector<protocol::Variable>> own_rows(Session& session, Container container) {
    const debugger::Context context = context_of(container);
    std::vector<protocol::Variable> rows;
    if (std::holds_alternative<RegistersScope>(container)) rows = co_await register_groups(session, context);
    if (std::holds_alternative<GpuScope>(container)) rows = gpu_views(session, context);
    if (const auto* view = std::get_if<GpuView>(&container)) rows = co_await open_view(session, *view);
    if (const auto* node = std::get_if<OutlineNode>(&container)) rows = rows_of(session, *node);
    if (const auto* local = std::get_if<LocalChildren>(&container))
        rows.push_back(across_row(session, context, {gpu::Unit::warp, local->name}));
    co_return rows;
}

void fit_name(std::string& name, const Client& client, const Container& container) {
    // Or our `lane` would hide the user's own.
    if (client.merges_scopes() && std::holds_alternative<GpuScope>(container) && !name.starts_with('['))
        name = "[" + name + "]";
    if (!client.splits_names_at_dots()) return;
    constexpr std::string_view one_dot_leader = "\xE2\x80\xA4";
    for (std::size_t at = name.find('.'); at != std::string::npos; at = name.find('.', at))
        name.replace(at, 1, one_dot_leader);
}

void require_live(Session& session) {
    if (session.debugger().run().is_core_dump()) throw Error(ErrorId::wrong_state, "A core dump cannot be changed.");
}

}  // namespace

protocol::Variable present(Session& session, debugger::Variable variable) {
    protocol::Variable shown{std::move(variable.name), std::move(variable.value), std::move(variable.type)};
    shown.evaluate_name = std::move(variable.path);
    if (variable.memory) shown.memory_reference = to_string(*variable.memory);
    if (!variable.children) return shown;
    shown.children = session.handles().containers.add(*variable.children);
    if (variable.children->kind == Children::Kind::elements) {
        shown.indexed_children = static_cast<std::int32_t>(std::min<std::size_t>(variable.children->count, INT32_MAX));
    }
    return shown;
}

Task<protocol::ScopesResponse> scopes(Session& session, protocol::ScopesArguments arguments) {
    const debugger::Context frame = session.handles().frames.at(arguments.frame);
    auto& containers = session.handles().containers;
    protocol::ScopesResponse response;
    response.scopes.push_back({"Locals", containers.add(LocalsScope{frame}), "locals"});
    if (frame.gpu_thread() != nullptr) response.scopes.push_back({"GPU", containers.add(GpuScope{frame})});

    response.scopes.push_back({"Registers", containers.add(RegistersScope{frame}), "registers", true});
    co_return response;
}

Task<protocol::VariablesResponse> variables(Session& session, protocol::VariablesArguments arguments) {
    Container container = session.handles().containers.at(arguments.reference);
    context_of(container).hex = arguments.hex.value_or(context_of(container).hex);
    const debugger::Context context = context_of(container);
    const debugger::Page page{static_cast<std::size_t>(arguments.start), static_cast<std::size_t>(arguments.count)};
    const bool indexed = is_indexed(container);
    protocol::VariablesResponse response;
    if (arguments.filter != (indexed ? Filter::named : Filter::indexed)) {
        const debugger::Page all;
        std::vector<debugger::Variable> found = co_await read_page(session.debugger(), container, indexed ? page : all);
        const bool are_gpu_locals = std::holds_alternative<LocalsScope>(container) && context.gpu_thread() != nullptr;
        for (debugger::Variable& variable : found)
            response.variables.push_back(are_gpu_locals ? present_gpu_local(session, context, std::move(variable))
                                                        : present(session, std::move(variable)));
    }
    const bool wants_page_of_elements =
        indexed && arguments.filter == Filter::all && (page.start > 0 || page.count > 0);
    if (arguments.filter != Filter::indexed && !wants_page_of_elements) {
        const std::vector<protocol::Variable> rows = co_await own_rows(session, container);
        response.variables.insert(response.variables.end(), rows.begin(), rows.end());
    }
    if (!indexed) response.variables = page.of(std::move(response.variables));
    for (protocol::Variable& variable : response.variables) fit_name(variable.name, session.client(), container);
    co_return response;
}

Task<debugger::Variable> find_variable(Session& session, Container container, std::string name) {
    debugger::Page page;
    if (is_indexed(container) && name.size() > 2) {
        const std::size_t index = mi::to_number<std::size_t>(name.substr(1, name.size() - 2)).value_or(0);
        page = {index - std::min(index, children_in(container)->first), 1};
    }
    std::vector<debugger::Variable> listed = co_await read_page(session.debugger(), container, page);
    const auto found = std::ranges::find(listed, name, &debugger::Variable::name);
    if (found == listed.end()) throw Error(ErrorId::invalid_request, "There is no variable '" + name + "' there.");
    co_return std::move(*found);
}

Task<protocol::AssignmentResponse> set_variable(Session& session, protocol::SetVariableArguments arguments) {
    require_live(session);
    Container container = session.handles().containers.at(arguments.container);
    context_of(container).hex = arguments.hex.value_or(context_of(container).hex);
    const debugger::Variable target = co_await find_variable(session, container, arguments.name);
    co_await session.debugger().values().assign(context_of(container), target, arguments.value);
    // Read again, to show what the variable holds and not what it was given.
    debugger::Variable result = co_await find_variable(session, container, arguments.name);
    protocol::AssignmentResponse response{present(session, std::move(result))};
    co_return response;
}

Task<protocol::AssignmentResponse> set_expression(Session& session, protocol::SetExpressionArguments arguments) {
    require_live(session);
    const std::string path(mi::trim(arguments.expression));
    if (path.empty() || expr::assigns_or_calls(path))
        throw Error(ErrorId::invalid_request, "'expression' must name a place, with no call or assignment in it.");
    debugger::Context context = session.context(arguments.frame);
    context.hex = arguments.hex;
    const debugger::Variable target{.name = path, .path = path};
    co_await session.debugger().values().assign(context, target, arguments.value);
    debugger::Variable result = co_await session.debugger().values().evaluate(context, path);
    protocol::AssignmentResponse response{present(session, std::move(result))};
    co_return response;
}

}  // namespace gpudap::dap::handlers
