#include <algorithm>
#include <utility>

#include "dap/handlers/handlers.hpp"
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
    const auto thread = std::get<backend::GpuThread>(std::get<GpuScope>(container).context.thread);
    co_return page.of(co_await gpu::facts_about(debugger, thread));
}

}  // namespace

protocol::Variable present(Session& session, debugger::Variable variable) {
    protocol::Variable shown{std::move(variable.name), std::move(variable.value), std::move(variable.type)};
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
    co_return response;
}

Task<protocol::VariablesResponse> variables(Session& session, protocol::VariablesArguments arguments) {
    const Container container = session.handles().containers.at(arguments.reference);
    protocol::VariablesResponse response;
    if (arguments.filter == (is_indexed(container) ? Filter::named : Filter::indexed)) co_return response;
    const debugger::Page page{static_cast<std::size_t>(arguments.start), static_cast<std::size_t>(arguments.count)};
    std::vector<debugger::Variable> found = co_await read_page(session.debugger(), container, page);
    for (debugger::Variable& variable : found) response.variables.push_back(present(session, std::move(variable)));
    co_return response;
}

}  // namespace gpudap::dap::handlers
