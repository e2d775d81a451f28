#include "dap/gpu_commands.hpp"

#include <optional>
#include <utility>

#include "base/files.hpp"
#include "dap/local_target.hpp"
#include "dap/session.hpp"
#include "gpu/threads/geometry.hpp"
#include "gpu/threads/thread_facts.hpp"

namespace gpudap::dap {
namespace {

Task<GpuResult> move_focus_to(Session& session, backend::GpuThread thread) {
    Focused focused{thread};
    focused.name = co_await gpu::name_of(session.debugger(), thread);
    co_await session.reporter().move_focus(thread);
    co_return focused;
}

Task<GpuResult> carry_out(Session& session, gpu::FocusCommand command, debugger::Context /*frame*/) {
    const backend::GpuThread thread = co_await session.focus().resolve(std::move(command));
    co_return co_await move_focus_to(session, thread);
}

Task<GpuResult> carry_out(Session& session, gpu::WalkCommand command, debugger::Context /*frame*/) {
    const backend::GpuThread thread = co_await session.focus().neighbour(command);
    co_return co_await move_focus_to(session, thread);
}

Task<GpuResult> carry_out(Session& session, gpu::GotoCommand command, debugger::Context /*frame*/) {
    const gpu::FocusCommand as_it_is;
    const backend::GpuThread origin = co_await session.focus().resolve(as_it_is);
    Going going;
    going.thread = co_await session.focus().interpret(std::move(command.thread));
    const std::optional<std::string> goal = co_await session.search().set_goal(origin, going.thread);
    going.running = goal.has_value();
    if (goal) {
        going.text = "Running on until " + *goal + ".";
        co_await session.debugger().run().resume(debugger::Motion::proceed, origin, false);
    } else {
        going.text = co_await gpu::name_of(session.debugger(), going.thread);
        co_await session.reporter().move_focus(going.thread);
    }
    co_return going;
}

Task<GpuResult> carry_out(Session& session, gpu::PinCommand command, debugger::Context /*frame*/) {
    const backend::GpuThread thread = co_await session.focus().interpret(std::move(command.thread));
    const backend::Kernel kernel = co_await gpu::kernel_of(session.debugger(), thread);
    session.listed_threads().pin(thread, kernel.name);
    co_await session.reporter().refresh_listed_threads();
    co_return session.listed_threads().entries();
}

Task<GpuResult> carry_out(Session& session, gpu::UnpinCommand command, debugger::Context /*frame*/) {
    if (command.thread) {
        const gpu::FocusCommand coordinates = *command.thread;
        const backend::GpuThread thread = co_await session.focus().interpret(coordinates);
        session.listed_threads().unpin(thread);
    } else {
        session.listed_threads().unpin_all();
    }
    co_await session.reporter().refresh_listed_threads();
    co_return session.listed_threads().entries();
}

Task<GpuResult> carry_out(Session& session, gpu::ListCommand command, debugger::Context frame) {
    debugger::Debugger& debugger = session.debugger();
    if (command == gpu::ListCommand::where) co_return co_await gpu::locate_threads(debugger, session.activity().work());
    if (command == gpu::ListCommand::kernels) co_return co_await gpu::list_kernels(debugger);
    const debugger::Context chosen = co_await gpu_frame(session, frame);
    const auto thread = std::get<backend::GpuThread>(chosen.thread);
    gpu::BlockCensus block = co_await gpu::survey_block(debugger, thread);
    if (command == gpu::ListCommand::warps) co_return block;
    const std::size_t warp = gpu::warp_of(thread.thread, block.kernel);
    WarpCensus census{std::move(block), warp};
    co_return census;
}

Task<GpuResult> carry_out(Session& session, gpu::AcrossCommand command, debugger::Context frame) {
    const debugger::Context chosen = co_await gpu_frame(session, frame);
    co_return co_await gpu::read_across(session.debugger(), chosen, std::move(command), session.activity().work());
}

Task<GpuResult> carry_out(Session& session, gpu::DumpCommand command, debugger::Context frame) {
    LocalFiles& files = session.sources().files();
    const debugger::Target& target = session.debugger().target();
    if (command.file.starts_with("~/")) command.file.replace(0, 1, search_places({}).variable("HOME"));
    // The recorded folder is another machine's.
    command.file =
        files.place_for(command.file, resolve_path(command.file, session.is_replay() ? debugger::Target() : target));
    if (!command.overwrites && files.is_taken(command.file))
        throw Error(ErrorId::invalid_request,
                    command.file + " exists. Choose another name, or add 'overwrite' after it.");
    std::optional<OutputFile> file;
    if (files.may_be_written()) file.emplace(command.file, command.overwrites);
    const std::function<void(std::string_view)> write = [&file](std::string_view bytes) {
        if (file) file->write(bytes);
    };
    gpu::Dumped dumped = co_await gpu::dump(session.debugger(), frame, command, write, session.activity().work());
    if (file) file->commit();
    co_return dumped;
}

Task<GpuResult> carry_out(Session& session, gpu::WhyCommand /*command*/, debugger::Context /*frame*/) {
    if (const std::optional<gpu::Diagnosis> known = session.reporter().diagnosis()) co_return *known;
    co_return co_await gpu::diagnose(session.debugger(), session.debugger().run().require_stop().thread);
}

Task<GpuResult> carry_out(Session& /*session*/, gpu::HelpCommand /*command*/, debugger::Context /*frame*/) {
    co_return gpu::help_text();
}

struct Outliner {
    gpu::Outline operator()(const std::string& help) const { return {.value = help}; }
    gpu::Outline operator()(const Focused& focused) const { return {.value = focused.name}; }
    gpu::Outline operator()(const gpu::Diagnosis& diagnosis) const { return {.value = diagnosis.text}; }
    gpu::Outline operator()(const Going& going) const { return {.value = going.text}; }
    gpu::Outline operator()(const WarpCensus& census) const {
        return gpu::outline_of(census.block, census.block.warps.at(census.warp));
    }
    gpu::Outline operator()(const auto& other) const { return gpu::outline_of(other); }
};

}  // namespace

Task<debugger::Context> gpu_frame(Session& session, debugger::Context frame) {
    if (frame.gpu_thread() != nullptr) co_return frame;
    const gpu::FocusCommand as_it_is;
    debugger::Context innermost{.hex = frame.hex};
    innermost.thread = co_await session.focus().resolve(as_it_is);
    co_return innermost;
}

Task<GpuResult> run_gpu_command(Session& session, gpu::Command command, debugger::Context frame) {
    if (!std::holds_alternative<gpu::HelpCommand>(command)) session.debugger().run().require_stop();
    return std::visit([&](auto& each) { return carry_out(session, std::move(each), frame); }, command);
}

gpu::Outline outline_of(const GpuResult& result) {
    return std::visit(Outliner{}, result);
}

}  // namespace gpudap::dap
