#include "backend/cuda/probes/compiler/module_state.hpp"

namespace gpudap::backend::probes {

std::string HostMemory::find() {
    start_ = writer_.compute(PtxWriter::Width::bits64, "ld.volatile.global.u64",
                             {place_in_state(offsetof(ModuleState, host_memory))});
    return writer_.test("setp.ne.u64", {start_, "0"});
}

std::string HostMemory::address_if(const std::string& predicate, const std::string& offset,
                                   std::size_t scratch_offset) {
    constexpr PtxWriter::Width wide = PtxWriter::Width::bits64;
    const std::string in_scratch = writer_.compute(
        wide, "add.u64", {writer_.compute(wide, "mov.u64", {scratch_}), std::to_string(scratch_offset)});
    return writer_.compute(wide, "selp.u64",
                           {writer_.compute(wide, "add.u64", {start_, offset}), in_scratch, predicate});
}

std::string HostMemory::lanes_where(const std::string& predicate) {
    return writer_.compute(PtxWriter::Width::bits32, "vote.sync.ballot.b32", {predicate, lanes_});
}

std::string HostMemory::below_own_lane(const std::string& lanes) {
    const std::string lower = writer_.compute(PtxWriter::Width::bits32, "mov.u32", {"%lanemask_lt"});
    return writer_.compute(PtxWriter::Width::bits32, "and.b32", {lower, lanes});
}

std::string HostMemory::count_of(const std::string& lanes) {
    const std::string count = writer_.compute(PtxWriter::Width::bits32, "popc.b32", {lanes});
    return writer_.compute(PtxWriter::Width::bits64, "cvt.u64.u32", {count});
}

std::string HostMemory::place_for_lowest_lane(const std::string& offset) {
    return "[" + address_if(writer_.test("setp.eq.u32", {below_own_lane(lanes_), "0"}), offset) + "]";
}

void HostMemory::count_lanes(const std::string& is_counted, const std::string& offset) {
    const std::string count = count_of(lanes_where(is_counted));
    writer_.write("red.global.add.u64", {place_for_lowest_lane(offset), count});
}

std::string HostMemory::number_lanes(const std::string& is_counted, const std::string& offset) {
    constexpr PtxWriter::Width narrow = PtxWriter::Width::bits32;
    constexpr PtxWriter::Width wide = PtxWriter::Width::bits64;
    const std::string counted = lanes_where(is_counted);
    const std::string count = count_of(counted);
    const std::string first = writer_.compute(wide, "atom.global.add.u64", {place_for_lowest_lane(offset), count});
    const std::string absent = writer_.compute(narrow, "not.b32", {lanes_});
    const std::string below_lowest =
        writer_.compute(narrow, "and.b32", {absent, writer_.compute(narrow, "sub.u32", {lanes_, "1"})});
    const std::string lowest = writer_.compute(narrow, "popc.b32", {below_lowest});
    const auto half_of_lowest = [&](const std::string& word) {
        const std::string half = writer_.compute(narrow, "cvt.u32.u64", {word});
        return writer_.compute(narrow, "shfl.sync.idx.b32", {half, lowest, "31", lanes_});
    };
    const std::string low = half_of_lowest(first);
    const std::string high = half_of_lowest(writer_.compute(wide, "shr.u64", {first, "32"}));
    const std::string start = writer_.compute(wide, "mov.b64", {fmt::format("{{{}, {}}}", low, high)});
    return writer_.compute(wide, "add.u64", {start, count_of(below_own_lane(counted))});
}

}  // namespace gpudap::backend::probes
