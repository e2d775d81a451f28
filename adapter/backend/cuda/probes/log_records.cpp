#include "backend/cuda/probes/log_records.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "backend/cuda/probes/code/bytes.hpp"

namespace gpudap::backend::probes {
namespace {

constexpr std::size_t word_size = 8;

/// A word for each value follows.
struct RecordStart {
    std::uint64_t grid_id;
    std::array<std::uint32_t, 6> coordinates;
};
constexpr std::array<std::string_view, 6> logged_coordinates{"%ctaid.x", "%ctaid.y", "%ctaid.z",
                                                             "%tid.x",   "%tid.y",   "%tid.z"};

std::size_t record_size(std::size_t value_count) {
    return sizeof(RecordStart) + (value_count * word_size);
}

expr::Value value_in_word(std::uint64_t word, expr::Type type) {
    if (type == expr::Type::single_float)
        return {.type = type, .real = std::bit_cast<float>(static_cast<std::uint32_t>(word))};
    if (type == expr::Type::double_float) return {.type = type, .real = std::bit_cast<double>(word)};
    return {type, expr::is_signed(type) ? expr::Wide{static_cast<std::int64_t>(word)} : expr::Wide{word}};
}

}  // namespace

// One record more than the capacity takes the writes of the threads that have nothing to log, so that none must branch.
std::size_t log_size(std::size_t capacity, std::size_t value_count) {
    return word_size + ((capacity + 1) * record_size(value_count));
}

void write_log_record(PtxWriter& writer, const std::string& symbol, std::size_t capacity, const std::string& lanes,
                      const std::string& is_logged, std::span<const Number> values) {
    constexpr PtxWriter::Width wide = PtxWriter::Width::bits64;
    const std::string done = writer.new_label();
    const auto skip_unless_any = [&](const std::string& predicate) {
        writer.write("@!" + writer.test("vote.sync.any.pred", {predicate, lanes}) + " bra.uni", {done});
    };
    skip_unless_any(is_logged);
    const std::string one = writer.compute(wide, "selp.u64", {"1", "0", is_logged});
    const std::string number = writer.compute(wide, "atom.global.add.u64", {"[" + symbol + "]", one});
    const std::string has_room = writer.both(is_logged, writer.test("setp.lt.u64", {number, std::to_string(capacity)}));
    skip_unless_any(has_room);

    const std::string slot = writer.compute(wide, "selp.u64", {number, std::to_string(capacity), has_room});
    const std::string record =
        writer.compute(wide, "mad.lo.u64",
                       {slot, std::to_string(record_size(values.size())), writer.compute(wide, "mov.u64", {symbol})});
    std::size_t offset = word_size;
    const auto store = [&](const std::string& held_in, std::size_t bits, std::size_t room) {
        writer.write(fmt::format("st.global.b{}", bits), {fmt::format("[{}+{}]", record, offset), held_in});
        offset += room;
    };
    store(writer.compute(wide, "mov.u64", {"%gridid"}), 64, word_size);
    for (const std::string_view special : logged_coordinates)
        store(writer.compute(PtxWriter::Width::bits32, "mov.u32", {special}), 32, 4);
    for (const Number& value : values) {
        const Number stored = expr::is_floating(value.type) ? value : convert(writer, value, expr::Type::signed_long);
        store(stored.held_in, value.type == expr::Type::single_float ? 32 : 64, word_size);
    }
    writer.place_label(done);
}

Log read_log(std::string_view bytes, std::span<const expr::Type> types) {
    Log log{record_at<std::uint64_t>(bytes, 0)};
    const std::size_t size = record_size(types.size());
    for (std::size_t at = word_size; log.records.size() < log.match_count && at + (2 * size) <= bytes.size();
         at += size) {
        const auto [grid_id, place] = record_at<RecordStart>(bytes, at);
        LogRecord record{grid_id, {place[0], place[1], place[2]}, {place[3], place[4], place[5]}};
        for (std::size_t index = 0; index < types.size(); ++index)
            record.values.push_back(
                value_in_word(record_at<std::uint64_t>(bytes, at + record_size(index)), types[index]));
        log.records.push_back(std::move(record));
    }
    return log;
}

}  // namespace gpudap::backend::probes
