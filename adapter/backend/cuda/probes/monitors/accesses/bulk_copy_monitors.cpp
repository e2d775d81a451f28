#include "backend/cuda/probes/monitors/accesses/bulk_copy_monitors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "backend/cuda/helper/monitor_records.hpp"
#include "backend/cuda/probes/monitors/accesses/access_functions.hpp"
#include "backend/cuda/probes/monitors/accesses/memory_access.hpp"
#include "backend/monitoring.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

using Width = PtxWriter::Width;

}  // namespace

void BulkCopyMonitors::read_tensor(const BulkCopy& copy, Operands& operands) {
    PtxWriter& writer = editor_.writer();
    const std::vector<std::string_view>& texts = editor_.parts().operands;
    const std::string_view tensor = texts.at(copy.to == "global" ? 0 : 1);
    const std::string map = std::string(tensor.substr(0, tensor.find(','))) + "]";
    operands.map = writer.compute(Width::bits64, "selp.b64",
                                  {generic_address_of({.address = map}, editor_.module(), writer), "0", operands.runs});
    const std::size_t list = tensor.find('{');
    for (const std::string_view each : elements_of(tensor.substr(list, tensor.rfind('}') + 1 - list)))
        operands.coordinates.push_back(writer.compute(Width::bits32, "mov.b32", {each}));
    operands.coordinates.resize(most_tensor_dimensions, "0");
    if (texts.size() > 3 && texts[3].starts_with('{')) {
        for (const std::string_view each : elements_of(texts[3]))
            operands.coordinates.push_back(writer.compute(Width::bits32, "cvt.u32.u16", {each}));
    }
    operands.coordinates.resize(std::tuple_size_v<decltype(helper::AlarmRecord::Lane::coordinates)>, "0");
}

void BulkCopyMonitors::before_instruction() {
    const InstructionParts& parts = editor_.parts();
    const std::optional<BulkCopy> copy = BulkCopy::of(parts.opcode);
    if (kinds_ == 0 || !copy) return;

    PtxWriter& writer = editor_.writer();
    const bool has_source = copy->mode != BulkCopy::Mode::zeros;
    Operands operands{editor_.guard()};
    if (operands.runs.empty()) operands.runs = writer.test("setp.eq.u32", {"0", "0"});
    if (contains(parts.opcode, ".multicast")) {
        const std::string_view mask = parts.operands.end()[contains(parts.opcode, "cache_hint") ? -2 : -1];
        operands.targets = writer.compute(Width::bits32, "cvt.u32.u16", {mask});
    }
    if (copy->has_tensor()) {
        read_tensor(*copy, operands);
    } else {
        operands.size = writer.compute(Width::bits64, "cvt.u64.u32", {parts.operands.at(has_source ? 2 : 1)});
    }
    for (std::size_t side = 0; side < (has_source ? 2U : 1U); ++side) {
        const MemoryAccess access{.space = side == 0 ? copy->to : copy->from, .address = parts.operands.at(side)};
        if (!copy->has_tensor() || access.space != "global")
            operands.addresses.at(side) = generic_address_of(access, editor_.module(), writer);
    }
    if ((kinds_ & monitoring::writes) != 0 || !copy->operation.empty()) check(*copy, operands, true);
    if ((kinds_ & monitoring::reads) != 0 && has_source) check(*copy, operands, false);
    editor_.raise_early();
}

void BulkCopyMonitors::note_operands(const std::string& record, const Operands& operands,
                                     const std::string& other_side) {
    using Lane = helper::AlarmRecord::Lane;
    PtxWriter& writer = editor_.writer();
    const std::string notes = "@" + writer.both(operands.runs, writer.test("setp.ne.u64", {record, "0"}));
    const std::string lane = lane_in(writer, record);
    const auto note = [&](int bits, std::size_t offset, const std::string& value) {
        writer.write(fmt::format("{} st.volatile.global.b{}", notes, bits),
                     {fmt::format("[{}+{}]", lane, offset), value});
    };
    if (!other_side.empty()) note(64, offsetof(Lane, other_side), other_side);
    for (std::size_t index = 0; index < operands.coordinates.size(); ++index)
        note(32, offsetof(Lane, coordinates) + (index * sizeof(std::int32_t)), operands.coordinates[index]);
    for (std::size_t at = 0; !operands.map.empty() && at < sizeof(Lane::values); at += sizeof(std::uint64_t)) {
        const std::string word = writer.compute(Width::bits64, "mov.b64", {"0"});
        writer.write(notes + " ld.b64", {word, fmt::format("[{}+{}]", operands.map, at)});
        note(64, offsetof(Lane, values) + at, word);
    }
}

void BulkCopyMonitors::check(const BulkCopy& copy, const Operands& operands, bool writes) {
    PtxWriter& writer = editor_.writer();
    const std::string& address = operands.addresses.at(writes ? 0 : 1);
    const std::string& other = operands.addresses.at(writes ? 1 : 0);
    Monitor monitor{.subject = writes ? Monitor::Subject::write : Monitor::Subject::read,
                    .formula = std::string(editor_.parts().opcode),
                    .form = editor_.can_raise_early() ? Monitor::Form::unstarted_copy : Monitor::Form::started_copy};
    if (writes && !copy.operation.empty()) monitor.subject = Monitor::Subject::atomic;
    const std::string number = editor_.add(monitor);
    std::string is_suspect = operands.runs;
    // A matrix product's inner loop copies into shared memory, which is seldom watched.
    if ((writes ? copy.to : copy.from).starts_with("shared"))
        is_suspect = writer.both(is_suspect, is_shared_memory_watched(writer));
    editor_.raise_if(is_suspect, [&] {
        const std::string bits =
            writer.compute(Width::bits32, "selp.b32", {std::to_string(monitor.accesses()), "0", operands.runs});
        const std::string mode = std::to_string(static_cast<int>(copy.mode));
        std::string record;
        if (address.empty()) {
            const std::span coordinates(operands.coordinates.data(), most_tensor_dimensions);
            record = call(writer, judge_box_function,
                          {number, bits, operands.map, mode, fmt::format("{}", fmt::join(coordinates, ", "))});
        } else {
            const std::string size =
                copy.has_tensor() ? call(writer, box_size_function, {operands.map, mode}) : operands.size;
            record =
                call(writer, judge_access_function, {number, bits, address, size, writes ? operands.targets : "0"});
        }
        note_operands(record, operands, copy.has_tensor() && other.empty() ? address : other);
        return record;
    });
}

}  // namespace gpudap::backend::probes
