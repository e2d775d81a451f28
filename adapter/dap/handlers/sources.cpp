#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "dap/handlers/handlers.hpp"

namespace gpudap::dap::handlers {

Task<protocol::SourceResponse> source(Adapter& adapter, protocol::SourceArguments arguments) {
    protocol::SourceResponse response;
    response.content = co_await adapter.session().sources().content(
        adapter.debuggee().debugger(), static_cast<std::int32_t>(arguments.reference), arguments.path);
    co_return response;
}

Task<protocol::LoadedSourcesResponse> loaded_sources(Adapter& adapter, protocol::NoArguments /*arguments*/) {
    protocol::LoadedSourcesResponse response;
    if (adapter.find_debuggee() == nullptr) co_return response;
    const std::vector<std::string> files = co_await adapter.debuggee().debugger().symbols().source_files();
    std::set<std::string> listed;
    for (const std::string& file : files) {
        protocol::Source described = adapter.source(file);
        if (listed.insert(described.path).second) response.sources.push_back(std::move(described));
    }
    co_return response;
}

Task<protocol::ModulesResponse> modules(Adapter& adapter, protocol::ModulesArguments arguments) {
    protocol::ModulesResponse response;
    if (adapter.find_debuggee() == nullptr) co_return response;
    const std::vector<mi::Library> libraries = co_await adapter.debuggee().debugger().symbols().libraries();
    std::vector<protocol::Module> all;
    if (const std::string& program = adapter.debuggee().debugger().target().program; !program.empty())
        all.push_back({program});
    for (const mi::Library& library : libraries) {
        all.push_back({library.path});
        if (library.end_address != 0)
            all.back().address_range = fmt::format("{:#x}-{:#x}", library.first_address, library.end_address);
    }
    response.total = static_cast<std::int32_t>(all.size());
    const std::int32_t first = std::min(arguments.start, response.total);
    const std::int32_t left = response.total - first;
    response.modules.assign(all.begin() + first,
                            all.begin() + first + (arguments.count == 0 ? left : std::min(arguments.count, left)));
    co_return response;
}

}  // namespace gpudap::dap::handlers
