#include "backend/monitor_messages.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "backend/probe_messages.hpp"
#include "mi/text.hpp"

namespace gpudap::backend {
namespace {

/// The order is that of `Alarm::Cause`.
constexpr std::array<std::string_view, 6> cause_names{"made-nan", "made-infinity", "met-nan",
                                                      "read",     "write",         "atomic"};

template <typename Number>
std::string spell_column(const std::vector<TouchedBytes>& touched, Number TouchedBytes::* member) {
    std::vector<Number> numbers(touched.size());
    std::ranges::transform(touched, numbers.begin(), member);
    return mi::quote(fmt::format("{}", fmt::join(numbers, " ")));
}

std::vector<TouchedBytes> read_touched(const mi::Value& fields) {
    std::istringstream offsets(fields["offset"].text());
    std::istringstream sizes(fields["size"].text());
    std::istringstream sources(fields["copy"]["source"].text());
    std::vector<TouchedBytes> touched;
    for (TouchedBytes each; offsets >> each.offset && sizes >> each.size; touched.push_back(each))
        sources >> each.source;
    if (touched.size() == 1) {
        touched[0].before = mi::from_hex(fields["before"].view());
        touched[0].after = mi::from_hex(fields["after"].view());
    }
    return touched;
}

}  // namespace

std::string spell_dim3(Dim3 value) {
    return spell_tuple({{"x", spell_number(value.x)}, {"y", spell_number(value.y)}, {"z", spell_number(value.z)}});
}

Dim3 read_dim3(const mi::Value& tuple) {
    const auto part = [&tuple](const char* name) { return static_cast<std::uint32_t>(number_in(tuple, name)); };
    return {part("x"), part("y"), part("z")};
}

std::string spell_range(const WatchedRange& range) {
    return spell_tuple(
        {{"start", spell_number(range.start)},
         {"size", spell_number(range.size)},
         range.block ? std::pair{"block", spell_dim3(*range.block)} : std::pair{"buffer", spell_number(range.buffer)}});
}

WatchedRange read_range(const mi::Value& tuple) {
    WatchedRange range{number_in(tuple, "start"), number_in(tuple, "size"),
                       static_cast<std::uint32_t>(number_in(tuple, "buffer"))};
    if (tuple.has("block")) range.block = read_dim3(tuple["block"]);
    return range;
}

std::string spell_alarm(const Alarm& alarm) {
    const mi::SourceLine line = alarm.line.value_or(mi::SourceLine());
    const TouchedBytes first = alarm.touched.empty() ? TouchedBytes() : alarm.touched[0];
    std::string fields = spell_fields({{"cause", mi::quote(cause_names.at(static_cast<std::size_t>(alarm.cause)))},
                                       {"grid", spell_number(alarm.grid)},
                                       {"block", spell_dim3(alarm.block)},
                                       {"thread", spell_dim3(alarm.thread)},
                                       {"file", mi::quote(line.file)},
                                       {"line", spell_number(line.line)},
                                       {"description", mi::quote(alarm.description)},
                                       {"watch", spell_number(alarm.watch)},
                                       {"offset", spell_column(alarm.touched, &TouchedBytes::offset)},
                                       {"size", spell_column(alarm.touched, &TouchedBytes::size)},
                                       {"before", mi::quote(mi::to_hex(first.before))},
                                       {"after", mi::quote(mi::to_hex(first.after))}});
    if (!alarm.library_line.empty()) fields += "," + spell_fields({{"library", mi::quote(alarm.library_line)}});
    if (alarm.doubt.kind != LineDoubt::Kind::none) fields += "," + spell_fields({{"doubt", spell_doubt(alarm.doubt)}});
    if (alarm.is_in_padding) fields += "," + spell_fields({{"padding", mi::quote("yes")}});
    if (alarm.time != 0) fields += "," + spell_fields({{"time", spell_number(alarm.time)}});
    if (!alarm.copy) return fields;
    return fields + ",copy=" +
           spell_tuple({{"watched", spell_range(alarm.copy->watched)},
                        {"source", spell_column(alarm.touched, &TouchedBytes::source)},
                        {"from-shared", spell_number(alarm.copy->is_source_shared ? 1 : 0)},
                        {"filling", spell_number(alarm.copy->filling)},
                        {"operation", mi::quote(alarm.copy->operation)},
                        {"type", mi::quote(alarm.copy->type)}});
}

Alarm read_alarm(const mi::Value& fields) {
    const auto cause =
        std::min(std::ranges::find(cause_names, fields["cause"].view()), cause_names.end() - 1) - cause_names.begin();
    Alarm alarm{.cause = static_cast<Alarm::Cause>(cause),
                .grid = static_cast<std::int64_t>(number_in(fields, "grid")),
                .block = read_dim3(fields["block"]),
                .thread = read_dim3(fields["thread"]),
                .library_line = fields["library"].text(),
                .doubt = read_doubt(fields["doubt"]),
                .description = fields["description"].text(),
                .is_in_padding = fields.has("padding"),
                .time = number_in(fields, "time"),
                .watch = static_cast<int>(number_in(fields, "watch")),
                .touched = read_touched(fields)};
    if (fields.has("copy")) {
        const mi::Value& copy = fields["copy"];
        alarm.copy = {read_range(copy["watched"]), number_in(copy, "from-shared") != 0,
                      static_cast<std::uint16_t>(number_in(copy, "filling")), copy["operation"].text(),
                      copy["type"].text()};
    }
    if (const auto line = static_cast<int>(number_in(fields, "line"))) alarm.line = {fields["file"].text(), line};
    return alarm;
}

}  // namespace gpudap::backend
