#include <algorithm>
#include <utility>

#include "dap/handlers/handlers.hpp"
#include "debugger/expression.hpp"
#include "gpu/thread_facts.hpp"

namespace gpudap::dap::handlers {
namespace {

using debugger::Children;
using Filter = protocol::VariablesArguments::Filter;

bool is_indexed(const Container& container) {
    const auto* const children = std::get_if<Children>(&container);
    return children != nullptr && children->kind == Children::Kind::elements;
}

Task<std::vector<debugger::Variable>> read_page(debugger::Debugger& debugger, Container container,
                                                debugger::Page page) {
    if (const auto* children = std::get_if<Children>(&container))
        co_return co_await debugger.values().children(*children, page);
    if (const auto* locals = std::get_if<LocalsScope>(&container))
        co_return page.of(co_await debugger.values().locals(locals->context));
    if (const auto* group = std::get_if<RegisterGroup>(&container))
        co_return page.of(co_await debugger.registers().in_group(group->context, group->name));
    if (std::holds_alternative<RegistersScope>(container)) co_return {};
    const auto thread = std::get<backend::GpuThread>(std::get<GpuScope>(container).context.thread);
    co_return page.of(co_await gpu::facts_about(debugger, thread));
}

Task<protocol::VariablesResponse> register_groups(Session& session, debugger::Context context) {
    const std::vector<std::string> names = co_await session.debugger().registers().groups(context);
    protocol::VariablesResponse response;
    for (const std::string& name : names)
        response.variables.push_back(
            {.name = name, .children = session.handles().containers.add(RegisterGroup{context, name})});
    co_return response;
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
    // There, the user's own `lane` must win over ours.
    if (session.client().merges_scopes()) std::ranges::reverse(response.scopes);
    response.scopes.push_back({"Registers", containers.add(RegistersScope{frame}), "registers", true});
    co_return response;
}

Task<protocol::VariablesResponse> variables(Session& session, protocol::VariablesArguments arguments) {
    Container container = session.handles().containers.at(arguments.reference);
    context_of(container).hex = arguments.hex.value_or(context_of(container).hex);
    protocol::VariablesResponse response;
    if (arguments.filter == (is_indexed(container) ? Filter::named : Filter::indexed)) co_return response;
    if (std::holds_alternative<RegistersScope>(container))
        co_return co_await register_groups(session, context_of(container));
    const debugger::Page page{static_cast<std::size_t>(arguments.start), static_cast<std::size_t>(arguments.count)};
    std::vector<debugger::Variable> found = co_await read_page(session.debugger(), container, page);
    for (debugger::Variable& variable : found) response.variables.push_back(present(session, std::move(variable)));
    co_return response;
}

Task<debugger::Variable> find_variable(Session& session, Container container, std::string name) {
    debugger::Page page;
    if (is_indexed(container) && name.size() > 2) {
        const std::size_t index = mi::to_number<std::size_t>(name.substr(1, name.size() - 2)).value_or(0);
        page = {index - std::min(index, std::get<Children>(container).first), 1};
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
    if (path.empty() || debugger::may_have_side_effects(path))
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
