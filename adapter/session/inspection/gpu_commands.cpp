#include "session/inspection/gpu_commands.hpp"

#include <fmt/format.h>

#include <optional>
#include <utility>

#include "base/counts.hpp"
#include "base/error.hpp"
#include "base/output_file.hpp"
#include "gpu/alarms/watched_elements.hpp"
#include "gpu/threads/geometry.hpp"
#include "gpu/threads/thread_facts.hpp"
#include "session/debuggee.hpp"
#include "session/launch/local_target.hpp"

namespace gpudap::session {
namespace {

constexpr std::string_view unseen_accesses =
    "Copies and memsets are not seen, nor are kernels that were built without line information.";

Task<GpuResult> move_focus_to(Debuggee& debuggee, backend::GpuThread thread) {
    FocusResult result{thread};
    result.name = co_await gpu::name_of(debuggee.debugger(), thread);
    co_await debuggee.threads().move_focus(thread);
    co_return result;
}

Task<GpuResult> carry_out(Debuggee& debuggee, gpu::FocusCommand command, debugger::Context /*frame*/, Work& /*work*/) {
    const backend::GpuThread thread = co_await debuggee.threads().focus().resolve(std::move(command));
    co_return co_await move_focus_to(debuggee, thread);
}

Task<GpuResult> carry_out(Debuggee& debuggee, gpu::WalkCommand command, debugger::Context /*frame*/, Work& /*work*/) {
    const backend::GpuThread thread = co_await debuggee.threads().focus().neighbour(command);
    co_return co_await move_focus_to(debuggee, thread);
}

Task<GpuResult> carry_out(Debuggee& debuggee, gpu::GotoCommand command, debugger::Context /*frame*/, Work& /*work*/) {
    const gpu::FocusCommand as_it_is;
    const backend::GpuThread origin = co_await debuggee.threads().focus().resolve(as_it_is);
    GotoResult result;
    result.thread = co_await debuggee.threads().focus().interpret(std::move(command.thread));
    const std::optional<std::string> goal = co_await debuggee.search().set_goal(origin, result.thread);
    result.running = goal.has_value();
    if (goal) {
        result.text = "Running on until " + *goal + ".";
        co_await debuggee.debugger().run().resume(debugger::MotionKind::proceed, origin, false);
    } else {
        result.text = co_await gpu::name_of(debuggee.debugger(), result.thread);
        co_await debuggee.threads().move_focus(result.thread);
    }
    co_return result;
}

Task<GpuResult> carry_out(Debuggee& debuggee, gpu::PinCommand command, debugger::Context /*frame*/, Work& /*work*/) {
    const backend::GpuThread thread = co_await debuggee.threads().focus().interpret(std::move(command.thread));
    const backend::Kernel kernel = co_await gpu::kernel_of(debuggee.debugger(), thread);
    debuggee.threads().listed().pin(thread, kernel.whole_name);
    co_await debuggee.threads().refresh_pins();
    co_return debuggee.threads().listed().entries();
}

Task<GpuResult> carry_out(Debuggee& debuggee, gpu::UnpinCommand command, debugger::Context /*frame*/, Work& /*work*/) {
    if (command.thread) {
        const gpu::FocusCommand coordinates = *command.thread;
        const backend::GpuThread thread = co_await debuggee.threads().focus().interpret(coordinates);
        debuggee.threads().listed().unpin(thread);
    } else {
        debuggee.threads().listed().unpin_all();
    }
    co_await debuggee.threads().refresh_pins();
    co_return debuggee.threads().listed().entries();
}

Task<GpuResult> carry_out(Debuggee& debuggee, gpu::ListCommand command, debugger::Context frame, Work& work) {
    debugger::Debugger& debugger = debuggee.debugger();
    const gpu::Placements placements = debuggee.placements();
    if (command == gpu::ListCommand::where) co_return co_await gpu::locate_threads(debugger, placements, work);
    if (command == gpu::ListCommand::kernels) co_return co_await gpu::list_kernels(debugger);
    const debugger::Context chosen = co_await gpu_frame(debuggee, frame);
    const auto thread = std::get<backend::GpuThread>(chosen.thread);
    gpu::BlockLayout block = co_await gpu::survey_block(debugger, thread, placements);
    if (command == gpu::ListCommand::warps) co_return block;
    const std::size_t warp = gpu::warp_of(thread.thread, block.kernel);
    WarpLayout layout{std::move(block), warp};
    co_return layout;
}

Task<GpuResult> carry_out(Debuggee& debuggee, gpu::AcrossCommand command, debugger::Context frame, Work& work) {
    const debugger::Context chosen = co_await gpu_frame(debuggee, frame);
    co_return co_await gpu::read_across(debuggee.debugger(), chosen, std::move(command), work);
}

Task<GpuResult> carry_out(Debuggee& debuggee, gpu::DumpCommand command, debugger::Context frame, Work& work) {
    LocalFiles& files = debuggee.sources().files();
    const debugger::Target& target = debuggee.debugger().target();
    if (command.file.starts_with("~/")) command.file.replace(0, 1, search_places({}).variable("HOME"));
    // The recorded folder is another machine's.
    command.file = files.place_for(
        command.file, resolve_path(command.file, debuggee.connection().recording ? debugger::Target() : target));
    const Replaceable replaceable{[overwrites = command.overwrites](const std::string& /*path*/) { return overwrites; },
                                  "exists. Choose another name, or add 'overwrite' after it."};
    if (!command.overwrites && files.is_taken(command.file))
        throw Error(ErrorId::invalid_request, command.file + " " + replaceable.refusal);
    std::optional<OutputFile> file;
    if (files.may_be_written()) file.emplace(command.file, replaceable);
    const std::function<void(std::string_view)> write = [&file](std::string_view bytes) {
        if (file) file->write(bytes);
    };
    gpu::Dumped dumped = co_await gpu::dump(debuggee.debugger(), frame, command, write, work);
    if (file && !dumped.path.empty()) file->commit();
    co_return dumped;
}

Task<GpuResult> carry_out(Debuggee& debuggee, gpu::FindCommand command, debugger::Context frame, Work& work) {
    co_return co_await gpu::find_matches(debuggee.debugger(), frame, std::move(command), work);
}

bool watches(const debugger::BreakpointSpec& spec, const std::string& expression) {
    return std::get<debugger::WatchedGpuData>(spec.place).name == expression;
}

Task<GpuResult> carry_out(Debuggee& debuggee, gpu::WatchCommand command, debugger::Context frame, Work& /*work*/) {
    debugger::WatchedGpuData data =
        co_await gpu::find_watched_data(debuggee.debugger(), frame, command.buffer, command.index);
    data.access = command.access;
    const debugger::BreakpointSpec spec = with_options({data}, {command.condition});
    const BreakpointGroup group{BreakpointGroup::Kind::console_data};
    const std::vector<debugger::BreakpointSpec> before = debuggee.breakpoints().specs_of(group);
    std::vector<debugger::BreakpointSpec> specs = before;
    std::erase_if(specs, [&spec](const debugger::BreakpointSpec& each) { return each.place == spec.place; });
    specs.push_back(spec);
    const std::vector<debugger::BreakpointStatus> statuses = co_await debuggee.breakpoints().replace(group, specs);
    if (statuses.back().state == debugger::BreakpointStatus::State::failed) {
        co_await debuggee.breakpoints().replace(group, before);
        throw Error(ErrorId::unsupported, statuses.back().message);
    }
    WatchResult result{
        fmt::format("Watching {}: {}. {}", data.name, count_of(data.range.size, "byte"), unseen_accesses)};
    if (!spec.names_address() && debuggee.debugger().target().is_started_by_us())
        result.needs_restart = co_await debuggee.debugger().monitors().may_have_been_written(data.range);
    co_return result;
}

Task<GpuResult> carry_out(Debuggee& debuggee, gpu::UnwatchCommand command, debugger::Context /*frame*/,
                          Work& /*work*/) {
    const BreakpointGroup group{BreakpointGroup::Kind::console_data};
    std::vector<debugger::BreakpointSpec> specs = debuggee.breakpoints().specs_of(group);
    const std::size_t removed = std::erase_if(specs, [&command](const debugger::BreakpointSpec& each) {
        return command.expression.empty() || watches(each, command.expression);
    });
    if (removed == 0 && !command.expression.empty())
        throw Error(ErrorId::invalid_request,
                    "'gpu watch' has set no watch on '" + command.expression + "'. 'gpu unwatch' alone removes all.");
    co_await debuggee.breakpoints().replace(group, specs);
    const WatchResult result{fmt::format("{} removed, and {} left.", removed, specs.size())};
    co_return result;
}

Task<GpuResult> carry_out(Debuggee& debuggee, gpu::WhyCommand /*command*/, debugger::Context /*frame*/,
                          Work& /*work*/) {
    co_return co_await explain_stop(debuggee);
}

Task<GpuResult> carry_out(Debuggee& /*debuggee*/, gpu::HelpCommand /*command*/, debugger::Context /*frame*/,
                          Work& /*work*/) {
    co_return gpu::help_text();
}

struct Outliner {
    gpu::Outline operator()(const std::string& help) const { return {.value = help}; }
    gpu::Outline operator()(const FocusResult& result) const { return {.value = result.name}; }
    gpu::Outline operator()(const gpu::Diagnosis& diagnosis) const { return {.value = diagnosis.full_text()}; }
    gpu::Outline operator()(const WatchResult& result) const { return {.value = result.text}; }
    gpu::Outline operator()(const GotoResult& result) const { return {.value = result.text}; }
    gpu::Outline operator()(const WarpLayout& layout) const {
        return gpu::outline_of(layout.block, layout.block.warps.at(layout.warp));
    }
    gpu::Outline operator()(const auto& other) const { return gpu::outline_of(other); }
};

}  // namespace

Task<gpu::Diagnosis> explain_stop(Debuggee& debuggee) {
    if (const std::optional<gpu::Diagnosis> known = debuggee.diagnosis()) co_return *known;
    debugger::Stop stop = debuggee.debugger().run().require_stop();
    co_return co_await gpu::diagnose(debuggee.debugger(), stop);
}

Task<debugger::Context> gpu_frame(Debuggee& debuggee, debugger::Context frame) {
    if (frame.gpu_thread() != nullptr) co_return frame;
    const gpu::FocusCommand as_it_is;
    debugger::Context innermost{.hex = frame.hex};
    innermost.thread = co_await debuggee.threads().focus().resolve(as_it_is);
    co_return innermost;
}

Task<GpuResult> run_gpu_command(Debuggee& debuggee, gpu::Command command, debugger::Context frame, Work& work) {
    if (!std::holds_alternative<gpu::HelpCommand>(command)) debuggee.require_stop();
    return std::visit([&](auto& each) { return carry_out(debuggee, std::move(each), frame, work); }, command);
}

gpu::Outline outline_of(const GpuResult& result) {
    return std::visit(Outliner{}, result);
}

}  // namespace gpudap::session
