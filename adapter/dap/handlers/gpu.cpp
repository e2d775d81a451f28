// This file presents the `gpu` commands to the client as text, trees and requests.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include <utility>

#include "dap/gpu_requests.hpp"
#include "dap/handlers/handlers.hpp"
#include "gpu/views/block_memory.hpp"
#include "session/inspection/gpu_commands.hpp"
#include "session/inspection/result_json.hpp"

namespace gpudap::dap::handlers {
namespace {

/// A watch is evaluated again at every stop, and these would do something new each time.
bool acts_anew(const gpu::Command& command) {
    return std::holds_alternative<gpu::WalkCommand>(command) || std::holds_alternative<gpu::GotoCommand>(command) ||
           std::holds_alternative<gpu::DumpCommand>(command) || std::holds_alternative<gpu::WatchCommand>(command) ||
           std::holds_alternative<gpu::UnwatchCommand>(command);
}

/// Commands that move the focus or change the thread list need no frame, and may themselves have made it stale.
bool reads_frame(const gpu::Command& command) {
    return std::holds_alternative<gpu::ListCommand>(command) || std::holds_alternative<gpu::AcrossCommand>(command) ||
           std::holds_alternative<gpu::DumpCommand>(command) || std::holds_alternative<gpu::FindCommand>(command) ||
           std::holds_alternative<gpu::WatchCommand>(command);
}

protocol::Variable row_for(Adapter& adapter, const OutlineNode& node) {
    protocol::Variable row{node.outline->name, node.outline->value};
    if (!node.outline->children.empty()) row.children = adapter.handles().containers.add(node);
    return row;
}

Task<json::Json> answer_request(Adapter& adapter, gpu::Command command, std::optional<protocol::FrameId> frame) {
    const session::GpuResult result = co_await session::run_gpu_command(
        adapter.debuggee(), std::move(command), adapter.context(frame), adapter.activity().work());
    co_return session::to_json(result, adapter.session().sources(), adapter.client().first_line());
}

Task<json::Json> list_block_memory(Adapter& adapter, std::optional<protocol::FrameId> frame) {
    const debugger::Context context = co_await session::gpu_frame(adapter.debuggee(), adapter.context(frame));
    json::Json body;
    for (const backend::MemorySpace space : {backend::MemorySpace::shared, backend::MemorySpace::constant}) {
        std::vector<debugger::Variable> variables =
            co_await gpu::variables_in(adapter.debuggee().debugger(), context, space);
        json::Json& list = body[space == backend::MemorySpace::shared ? "shared" : "constant"] = json::Json::array();
        for (debugger::Variable& variable : variables) list.push_back(encode(present(adapter, std::move(variable))));
    }
    co_return body;
}

std::optional<protocol::FrameId> frame_named_in(const json::Field& arguments) {
    return arguments["frameId"].present() ? std::optional(protocol::FrameId{arguments["frameId"].integer()})
                                          : std::nullopt;
}

}  // namespace

Task<protocol::EvaluateResponse> evaluate_gpu_command(Adapter& adapter, gpu::Command command,
                                                      protocol::EvaluateArguments arguments) {
    const bool in_console = arguments.context == "repl" || arguments.context.empty();
    const bool once = !in_console && acts_anew(command);
    protocol::EvaluateResponse response;
    if (once && adapter.spent_watches().contains(arguments.expression)) {
        response.result.value = adapter.spent_watches()[arguments.expression];
        co_return response;
    }
    debugger::Context frame = reads_frame(command) ? adapter.context(arguments.frame) : debugger::Context();
    frame.hex = arguments.hex;
    const session::GpuResult result =
        co_await session::run_gpu_command(adapter.debuggee(), std::move(command), frame, adapter.activity().work());
    const auto outline = std::make_shared<const gpu::Outline>(session::outline_of(result));
    if (in_console) {
        response.result.value = mi::trim(to_text(*outline));
        co_return response;
    }
    response.result = row_for(adapter, {frame, outline});
    if (once) adapter.spent_watches()[arguments.expression] = "Done once: " + outline->value;
    co_return response;
}

Task<json::Json> gpu_request(Adapter& adapter, std::string_view word, const json::Field& arguments) {
    return answer_request(adapter, decode_gpu_request(word, arguments), frame_named_in(arguments));
}

Task<json::Json> gpu_memory(Adapter& adapter, const json::Field& arguments) {
    return list_block_memory(adapter, frame_named_in(arguments));
}

std::vector<protocol::Variable> gpu_views(Adapter& adapter, const debugger::Context& context) {
    std::vector<protocol::Variable> rows;
    const auto add = [&](const char* name, const char* hint, Container container) {
        rows.push_back(
            {.name = name, .value = hint, .children = adapter.handles().containers.add(std::move(container))});
    };
    add("[where]", "all threads, by line", GpuView{context, gpu::ListCommand::where});
    add("[kernels]", "all that are running", GpuView{context, gpu::ListCommand::kernels});
    add("[warps]", "of this block", GpuView{context, gpu::ListCommand::warps});
    add("[lanes]", "of this warp", GpuView{context, gpu::ListCommand::lanes});
    add("[shared memory]", "of this block", BlockMemory{context, backend::MemorySpace::shared});
    add("[constant memory]", "of this device", BlockMemory{context, backend::MemorySpace::constant});
    return rows;
}

protocol::Variable across_row(Adapter& adapter, const debugger::Context& context, gpu::AcrossCommand command) {
    protocol::Variable row{fmt::format("[across the {}]", to_string(command.unit)),
                           command.expression + " in each thread"};
    row.children = adapter.handles().containers.add(GpuView{context, std::move(command)});
    return row;
}

std::vector<protocol::Variable> rows_of(Adapter& adapter, const OutlineNode& node) {
    std::vector<protocol::Variable> rows;
    for (const gpu::Outline& child : node.outline->children)
        rows.push_back(row_for(adapter, {node.context, {node.outline, &child}}));
    return rows;
}

Task<std::vector<protocol::Variable>> open_view(Adapter& adapter, GpuView view) {
    const session::GpuResult result =
        co_await session::run_gpu_command(adapter.debuggee(), view.command, view.context, adapter.activity().work());
    const auto outline = std::make_shared<const gpu::Outline>(session::outline_of(result));
    std::vector<protocol::Variable> rows{{"summary", outline->value}};
    for (protocol::Variable& row : rows_of(adapter, {view.context, outline})) rows.push_back(std::move(row));
    const auto* const across = std::get_if<gpu::AcrossCommand>(&view.command);
    if (across != nullptr && across->unit == gpu::Unit::warp)
        rows.push_back(across_row(adapter, view.context, {gpu::Unit::block, across->expression}));
    co_return rows;
}

}  // namespace gpudap::dap::handlers
