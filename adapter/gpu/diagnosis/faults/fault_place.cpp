#include "gpu/diagnosis/faults/fault_place.hpp"

#include <algorithm>
#include <utility>

#include "backend/short_names.hpp"
#include "base/error.hpp"
#include "debugger/code/register_tracing.hpp"
#include "mi/machine.hpp"

namespace gpudap::gpu {
namespace {

constexpr std::size_t longest_assert_text = 1024;
constexpr std::size_t most_possible_texts = 3;

std::string_view base_name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

/// An old debugger gives a fault's address and line, but not its function.
Task<std::string> function_at(debugger::Debugger& debugger, std::uint64_t address) {
    try {
        std::vector<std::uint64_t> addresses{address};
        const auto symbols = co_await debugger.symbols().symbols_at(std::move(addresses));
        co_return symbols[0].function;
    } catch (const Error&) {
        co_return std::string();
    }
}

std::optional<int> frame_of(const backend::Fault& fault, const std::vector<mi::Frame>& stack) {
    const std::string function = backend::short_function_name(fault.function);
    // A frame's name may lack its namespace.
    const auto found = std::ranges::find_if(stack, [&](const mi::Frame& frame) {
        const std::string name = backend::short_function_name(frame.function);
        return !name.empty() && (function == name || function.ends_with("::" + name));
    });
    if (found == stack.end()) return std::nullopt;
    // The debugger names the function that others are inlined into, but the line of the innermost.
    const auto has_file = [&](const mi::Frame& frame) {
        return frame.address == found->address && frame.source && fault.source &&
               base_name(frame.source->file) == base_name(fault.source->file);
    };
    const auto inlined = std::find_if(stack.begin(), found, has_file);
    return has_file(*found) && (inlined == found || inlined->source != fault.source) ? found->level : inlined->level;
}

/// A module's file leaves open which of its strings of one length is meant. The device's memory settles that.
Task<std::vector<std::string>> texts_in(debugger::Debugger& debugger, backend::GpuThread thread,
                                        debugger::CodePoint call, int word) {
    const std::string name = debugger.backend().instructions().argument_register(word);
    const auto reference = co_await debugger.code().reference_in(*call.code, name, call.index.value_or(0));
    std::vector<std::string> texts = reference ? reference->texts : std::vector<std::string>();
    if (!reference || texts.size() < 2) co_return texts;
    const debugger::Context context{thread};
    const link::Reply reply = co_await debugger.selection().read(
        context, debugger.backend().memory().read_memory(backend::MemorySpace::global, reference->address,
                                                         std::min(texts.front().size(), longest_assert_text)));
    const std::string start = mi::read_memory_bytes(reply.record.results);
    std::erase_if(texts, [&start](const std::string& text) { return !text.starts_with(start); });
    co_return texts;
}

/// The handler takes the expression, the file and the line, in that order.
Task<FailedAssert> read_assert(debugger::Debugger& debugger, backend::GpuThread thread, debugger::CodePoint call) {
    std::vector<std::string> expressions = co_await texts_in(debugger, thread, call, 0);
    std::vector<std::string> files = co_await texts_in(debugger, thread, call, 2);
    const std::optional<std::uint32_t> line = debugger::literal_in(
        *call.code, debugger.backend().instructions().argument_register(4), call.index.value_or(0));
    const auto is_no_path = [](const std::string& text) {
        return text.find('.') == std::string::npos || text.find_first_of(" <>=(!") != std::string::npos;
    };
    if (files.size() > 1) std::erase_if(files, is_no_path);
    FailedAssert found;
    if (files.size() == 1 && line) found.source = {files.front(), static_cast<int>(*line)};
    if (files.size() == 1 && expressions.size() > 1) std::erase(expressions, files.front());
    if (expressions.size() <= most_possible_texts) found.expressions = std::move(expressions);
    co_return found;
}

/// For an assert in an inlined function, the driver gives the start of that function as the thread's address.
Task<std::optional<std::size_t>> call_of_assert_handler(debugger::Debugger& debugger, backend::GpuThread thread,
                                                        const debugger::CodePaths& code) {
    const std::string expression = debugger.backend().instructions().return_address();
    if (expression.empty()) co_return std::nullopt;
    const debugger::Context context{thread};
    const link::Reply reply = co_await debugger.selection().read(context, mi::commands::evaluate(expression));
    const std::size_t next =
        code.index_of(reply.record.results["value"].number<std::uint64_t>().value_or(0)).value_or(0);
    if (next == 0 || code.operation(next - 1).kind != backend::Operation::Kind::calls) co_return std::nullopt;
    const auto callee = co_await debugger.code().callee_of(code, next - 1);
    if (!callee || !debugger.backend().toolchain().is_assert_handler(callee->name)) co_return std::nullopt;
    co_return next - 1;
}

/// A thread stands just after the call of an assert's handler, or after a trap. Unoptimised, it is inside the handler.
Task<> look_at_failed_check(debugger::Debugger& debugger, backend::Fault fault, FaultPlace& place) {
    const backend::Backend& backend = debugger.backend();
    const bool is_in_handler =
        place.stack.size() > 1 && backend.toolchain().is_assert_handler(place.stack.front().function);
    const mi::Frame frame = place.stack[is_in_handler ? 1 : 0];
    const debugger::AnyThread viewer = fault.thread;
    debugger::CodePoint point = co_await debugger.code().at(viewer, frame.address.value_or(0));
    const std::size_t next = point.index.value_or(0);
    const bool is_trap = fault.kind == backend::Fault::Kind::trap;
    const auto wanted = is_trap ? backend::Operation::Kind::traps : backend::Operation::Kind::calls;
    std::optional<std::size_t> check;
    if (next > 0 && point.code->operation(next - 1).kind == wanted) check = next - 1;
    if (!check && !is_trap && !is_in_handler)
        check = co_await call_of_assert_handler(debugger, fault.thread, *point.code);
    if (!check) co_return;
    const std::uint64_t address = point.code->code()[*check].address;
    point.index = check;
    if (!is_trap) place.failed_assert = co_await read_assert(debugger, fault.thread, point);
    if (is_in_handler) co_return;
    Rewind rewind{0, address};
    rewind.source = co_await debugger.code().line_at(viewer, rewind.address);
    place.rewind = rewind;
}

/// The report of a fault may name a file without its folder.
void take_folder(std::optional<mi::SourceLine>& line, const std::optional<mi::SourceLine>& from) {
    if (line && from && base_name(from->file) == base_name(line->file)) line->file = from->file;
}

}  // namespace

Task<FaultPlace> place_fault(debugger::Debugger& debugger, backend::Fault fault, bool has_warp_exited) {
    const backend::Toolchain& toolchain = debugger.backend().toolchain();
    if (fault.function.empty() && fault.source && fault.address)
        fault.function = co_await function_at(debugger, *fault.address);
    FaultPlace place;
    const debugger::AnyThread thread = fault.thread;
    debugger::Stacks::Stack stack;
    if (!has_warp_exited) stack = co_await debugger.stacks().stack(thread, 1);
    if (!stack.frames.empty()) place.warps_address = stack.frames.front().address;
    place.stack = co_await debugger.modules().outside_exit_fence(stack.frames);

    const bool is_check = fault.kind == backend::Fault::Kind::failed_assert || fault.kind == backend::Fault::Kind::trap;
    const std::optional<int> level = frame_of(fault, place.stack);
    if (is_check && !place.stack.empty()) {
        co_await look_at_failed_check(debugger, fault, place);
    } else if (level) {
        place.rewind = {*level, fault.address.value_or(0), fault.source};
    } else if (!fault.function.empty()) {
        const mi::Frame returned{.address = fault.address, .function = fault.function, .source = fault.source};
        place.returned_frames = co_await debugger.modules().frames_at(returned, fault.address.value_or(0));
        if (place.returned_frames.empty()) place.returned_frames.push_back(returned);
    }
    place.frames = co_await complete_stack(debugger, place.stack, place.rewind);
    // The warp has called those since.
    if (place.rewind)
        std::erase_if(place.frames,
                      [level = place.rewind->frame](const mi::Frame& frame) { return frame.level < level; });
    for (mi::Frame& returned : place.returned_frames) {
        for (const mi::Frame& frame : place.stack) take_folder(returned.source, frame.source);
    }
    place.frames.insert(place.frames.begin(), place.returned_frames.begin(), place.returned_frames.end());
    const auto own = toolchain.first_users_frame(place.frames);
    if (!place.frames.empty()) place.shown = own != place.frames.end() ? *own : place.frames.front();
    // A function of the toolkit's that has returned is of no interest, since the user's call of it is still there.
    if (!has_warp_exited && own - place.frames.cbegin() >= std::ssize(place.returned_frames))
        place.returned_frames.clear();
    co_return place;
}

}  // namespace gpudap::gpu
