#include "backend/cuda/probes/log_records.hpp"

#include <array>
#include <bit>
#include <functional>

namespace gpudap::backend::probes {
namespace {

using helper::LoggedThread;

constexpr PtxWriter::Width word_width = PtxWriter::Width::bits64;
constexpr PtxWriter::Width half_word_width = PtxWriter::Width::bits32;

expr::Value value_in_word(std::uint64_t word, expr::Type type) {
    if (type == expr::Type::single_float)
        return {.type = type, .real = std::bit_cast<float>(static_cast<std::uint32_t>(word))};
    if (type == expr::Type::double_float) return {.type = type, .real = std::bit_cast<double>(word)};
    return {type, expr::is_signed(type) ? expr::Wide{static_cast<std::int64_t>(word)} : expr::Wide{word}};
}

std::string word_for(PtxWriter& writer, const Number& value) {
    if (value.type == expr::Type::single_float) return writer.compute(word_width, "cvt.u64.u32", {value.held_in});
    return expr::is_floating(value.type) ? value.held_in : convert(writer, value, expr::Type::signed_long).held_in;
}

void store_record(PtxWriter& writer, HostMemory& host, const Probe& probe, const std::string& has_room,
                  std::span<const Number> values) {
    const std::string index = host.number_lanes(has_room, std::to_string(offsetof(GpuVisibleMemory, log_count)));
    constexpr std::size_t capacity = std::tuple_size_v<decltype(GpuVisibleMemory::log)>;
    static_assert(std::has_single_bit(capacity) && offsetof(GpuVisibleMemory, log) == 0);
    const std::string slot = writer.compute(word_width, "and.b64", {index, std::to_string(capacity - 1)});
    const std::string record = host.address_if(
        has_room, writer.compute(word_width, "mul.lo.u64", {slot, std::to_string(sizeof(LoggedThread))}));

    std::string check = writer.compute(word_width, "mov.u64", {"1"});
    std::size_t offset = offsetof(LoggedThread, index);
    const auto store = [&](const std::string& word) {
        writer.write("st.volatile.global.b64", {fmt::format("[{}+{}]", record, offset), word});
        check =
            writer.compute(word_width, "mad.lo.u64", {check, fmt::format("{:#x}", LoggedThread::check_factor), word});
        offset += sizeof(std::uint64_t);
    };
    store(index);
    const std::string site = std::to_string(probe.site);
    for (const auto& [low, high] : std::array<std::pair<std::string_view, std::string_view>, 4>{
             {{site, "%ctaid.x"}, {"%ctaid.y", "%ctaid.z"}, {"%tid.x", "%tid.y"}, {"%tid.z", "0"}}}) {
        const std::string first = writer.compute(half_word_width, "mov.u32", {low});
        const std::string second = writer.compute(half_word_width, "mov.u32", {high});
        store(writer.compute(word_width, "mov.b64", {fmt::format("{{{}, {}}}", first, second)}));
    }
    for (const Number& value : values) store(word_for(writer, value));
    writer.write("st.volatile.global.b64", {"[" + record + "]", check});
    writer.write("membar.sys", {});
}

/// `use_lines` writes the code for the threads that have got a line, and may take theirs away again. The result is the
/// predicate of those that keep one. The others are counted.
std::string take_lines(
    PtxWriter& writer, HostMemory& host, const Probe& probe, const std::string& is_logged,
    const std::function<void(const std::string& is_wanted, const std::string& has_room)>& use_lines) {
    const std::string counting = writer.new_label();
    const std::string done = writer.new_label();
    const std::size_t lines_left = offsetof(ModuleState, lines_left) + (probe.request * sizeof(std::int32_t));
    const std::string left = read_state(writer, lines_left);
    const std::string is_wanted =
        writer.both(is_logged, writer.test("setp.ne.u32", {left, fmt::format("{:#x}", 1U << 31)}));
    static_assert(ModuleState::logs_nothing == INT32_MIN);
    std::string has_room = writer.both(is_wanted, writer.test("setp.gt.s32", {left, "0"}));
    host.jump_unless_any(is_wanted, done);

    host.jump_unless_any(has_room, counting);
    const std::string change = writer.compute(half_word_width, "selp.s32", {"-1", "0", has_room});
    const std::string before =
        writer.compute(half_word_width, "atom.global.add.s32", {place_in_state(lines_left), change});
    writer.write("and.pred", {has_room, has_room, writer.test("setp.gt.s32", {before, "0"})});
    host.jump_unless_any(has_room, counting);
    use_lines(is_wanted, has_room);

    writer.place_label(counting);
    const std::string is_left_out = writer.both(is_wanted, writer.negated(has_room));
    host.jump_unless_any(is_left_out, done);
    const std::string part = writer.compute(
        half_word_width, "and.b32",
        {writer.compute(half_word_width, "mov.u32", {"%smid"}), std::to_string(GpuVisibleMemory::count_parts - 1)});
    const std::size_t first_part = offsetof(GpuVisibleMemory, lines_left_out) + (probe.request * sizeof(std::uint64_t));
    host.count_lanes(is_left_out, writer.compute(word_width, "mad.lo.u64",
                                                 {writer.compute(word_width, "cvt.u64.u32", {part}),
                                                  std::to_string(helper::most_requests * sizeof(std::uint64_t)),
                                                  std::to_string(first_part)}));
    writer.place_label(done);
    return has_room;
}

}  // namespace

void write_log_record(PtxWriter& writer, HostMemory& host, const Probe& probe, const std::string& is_logged,
                      std::span<const Number> values) {
    take_lines(writer, host, probe, is_logged, [&](const std::string& /*is_wanted*/, const std::string& has_room) {
        store_record(writer, host, probe, has_room, values);
    });
}

// The host prints every match of a warp at the gate, so a warp gets all of its lines or none.
std::string take_lines_for_warp(PtxWriter& writer, HostMemory& host, const Probe& probe, const std::string& is_logged) {
    return take_lines(writer, host, probe, is_logged, [&](const std::string& is_wanted, const std::string& has_room) {
        const std::string is_short = host.any_lane(writer.both(is_wanted, writer.negated(has_room)));
        writer.write("and.pred", {has_room, has_room, writer.negated(is_short)});
    });
}

std::optional<LogRecord> read_log_record(const LoggedThread& logged, std::span<const expr::Type> types) {
    const auto words = std::bit_cast<std::array<std::uint64_t, sizeof logged / sizeof(std::uint64_t)>>(logged);
    std::uint64_t check = 1;
    for (std::size_t index = 1; index < (offsetof(LoggedThread, values) / sizeof check) + types.size(); ++index)
        check = (check * LoggedThread::check_factor) + words.at(index);
    if (check != logged.check) return std::nullopt;
    const auto& origin = logged.origin;
    LogRecord record{logged.index, {origin[1], origin[2], origin[3]}, {origin[4], origin[5], origin[6]}};
    for (std::size_t index = 0; index < types.size(); ++index)
        record.values.push_back(value_in_word(logged.values.at(index), types[index]));
    return record;
}

}  // namespace gpudap::backend::probes
