#include "backend/cuda/probes/monitors/trace/trace_seeds.hpp"

#include <fmt/format.h>

#include "backend/cuda/probes/monitors/alarm_functions.hpp"

namespace gpudap::backend::probes {
namespace {

// The array starts with the number of words that have been cleared, so that a thread with no alarm clears none. Each
// word is followed by its first tick, and by a bit for each tick from there on. The top bit stands for all the rest.
constexpr std::size_t first_word = 4;
constexpr std::size_t word_size = 12;
constexpr std::size_t most_words = std::size_t{1} << (32 - number_mode::seed_shift - 5);

constexpr std::string_view set_seed = R"(
{{
.reg .pred %sets;
.reg .b32 %lanes;
activemask.b32 %lanes;
and.b32 %x, %wanted, {has_seed};
setp.ne.and.u32 %sets, %x, 0, %holds;
vote.sync.any.pred %p, %sets, %lanes;
@!%p bra $seeded;
shr.u32 %y, %wanted, {word_shift};
ld.local.u32 %count, [%seeds];
$clear_seeds:
setp.le.u32 %p, %count, %y;
mad.wide.u32 %at, %count, {word_size}, %seeds;
@%p st.local.u32 [%at+{bits}], 0;
@%p st.local.u32 [%at+{ticks}], 0;
@%p add.u32 %count, %count, 1;
vote.sync.any.pred %p, %p, %lanes;
@%p bra $clear_seeds;
st.local.u32 [%seeds], %count;

mad.wide.u32 %at, %y, {word_size}, %seeds;
ld.local.u32 %x, [%at+{bits}];
setp.eq.u32 %p, %x, 0;
@%p st.local.u32 [%at+{first_tick}], %ticks;
bfe.u32 %y, %wanted, {seed_shift}, 5;
shl.b32 %y, 1, %y;
or.b32 %x, %x, %y;
@%sets st.local.u32 [%at+{bits}], %x;
ld.local.u32 %y, [%at+{first_tick}];
sub.u32 %y, %ticks, %y;
min.u32 %y, %y, 31;
shl.b32 %y, 1, %y;
ld.local.u32 %x, [%at+{ticks}];
or.b32 %x, %x, %y;
@%sets st.local.u32 [%at+{ticks}], %x;
$seeded:
mov.u32 %x, 0;
}}
)";

}  // namespace

std::string TraceSeeds::setting_code() {
    return fmt::format(
        set_seed, fmt::arg("has_seed", number_mode::has_seed), fmt::arg("seed_shift", number_mode::seed_shift),
        fmt::arg("word_shift", number_mode::seed_shift + 5), fmt::arg("word_size", word_size),
        fmt::arg("bits", first_word), fmt::arg("first_tick", first_word + 4), fmt::arg("ticks", first_word + 8));
}

std::string TraceSeeds::declaration() const {
    return fmt::format(".local .align 4 .b8 {}[{}];\n", array_, first_word + (groups_of_words_.size() * word_size));
}

std::uint32_t TraceSeeds::add(std::size_t instruction, const SeededValue& value, std::size_t group) {
    std::size_t& number = next_numbers_[group];
    if (number % 32 == 0) {
        if (groups_of_words_.size() == most_words) return 0;
        number = groups_of_words_.size() * 32;
        groups_of_words_.push_back(group);
    }
    seeds_[instruction].push_back({value, number / 32, std::uint32_t{1} << (number % 32)});
    return number_mode::has_seed | static_cast<std::uint32_t>(number++ << number_mode::seed_shift);
}

const std::vector<TraceSeeds::Seed>& TraceSeeds::at(std::size_t instruction) const {
    static const std::vector<Seed> none;
    const auto found = seeds_.find(instruction);
    return found != seeds_.end() ? found->second : none;
}

std::string TraceSeeds::load(PtxWriter& writer, std::size_t word, const std::string& group,
                             const std::string& ticks) const {
    constexpr PtxWriter::Width width = PtxWriter::Width::bits32;
    const auto field = [&](std::size_t offset) {
        return writer.compute(width, "ld.local.u32", {fmt::format("[{}+{}]", array_, offset)});
    };
    const std::size_t start = first_word + (word * word_size);
    std::string counts = writer.test("setp.eq.u32", {group, std::to_string(groups_of_words_[word])});
    counts = writer.test("setp.gt.and.u32", {field(0), std::to_string(word), counts});
    if (!ticks.empty()) {
        const std::string first_tick = field(start + 4);
        const std::string age =
            writer.compute(width, "min.u32", {writer.compute(width, "sub.u32", {ticks, first_tick}), "31"});
        counts = writer.test("setp.ge.and.u32", {ticks, first_tick, counts});
        counts = writer.test("setp.ne.and.u32",
                             {writer.compute(width, "bfe.u32", {field(start + 8), age, "1"}), "0", counts});
    }
    return writer.compute(width, "selp.b32", {field(start), "0", counts});
}

}  // namespace gpudap::backend::probes
