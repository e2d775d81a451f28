#include "gpu/alarms/alarm_places.hpp"

#include <fmt/format.h>

#include "gpu/threads/thread_facts.hpp"
#include "gpu/views/thread_locations.hpp"

namespace gpudap::gpu {
namespace {

using Doubt = backend::LineDoubt::Kind;

std::string describe_line(const std::string& line, Doubt doubt) {
    if (doubt == Doubt::one_of_several) return "at " + line + " (a guess)";
    if (doubt == Doubt::lost_before_use) return "on the way to " + line;
    return (doubt == Doubt::lost_nearby ? "near " : "at ") + line;
}

std::string describe_doubt(const backend::LineDoubt& doubt) {
    if (doubt.kind == Doubt::callers)
        return "The build does not say which call of this function it is, so the stack's outer frames are a guess.";
    if (doubt.kind == Doubt::one_of_several)
        return fmt::format("The build does not tell this line from {}, with the same operation.", doubt.other_lines);
    return fmt::format("The build has lost the operation's own line, so the stop is at {}.",
                       doubt.kind == Doubt::lost_before_use ? "the first known line that its result reaches"
                                                            : "the nearest code that has one");
}

}  // namespace

std::string describe_place(const backend::Alarm& alarm, const std::optional<mi::SourceLine>& line,
                           const std::string& kernel) {
    const std::string detour =
        alarm.library_line.empty() ? "" : "in " + alarm.library_line + ", on a value that was computed ";
    return fmt::format("{}{}, in {}", detour,
                       line ? describe_line(to_string(CodePlace{line}), alarm.doubt.kind) : "in " + kernel,
                       describe_position({.block = alarm.block, .thread = alarm.thread}));
}

std::string explain_doubt(const backend::Alarm& alarm, const backend::Toolchain& toolchain) {
    if (alarm.doubt.kind == Doubt::none || !alarm.line) return {};
    return fmt::format("{} {}", describe_doubt(alarm.doubt),
                       toolchain.how_to_keep_lines(alarm.line->file, alarm.doubt.lacks_assembly));
}

}  // namespace gpudap::gpu
