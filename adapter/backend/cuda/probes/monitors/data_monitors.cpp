#include "backend/cuda/probes/monitors/data_monitors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/cuda/probes/compiler/module_state.hpp"
#include "backend/cuda/probes/monitors/access_functions.hpp"
#include "backend/cuda/probes/monitors/matrix_access.hpp"

namespace gpudap::backend::probes {
namespace {

std::uint32_t monitoring_of(const MemoryAccess& access) {
    if (access.kind == MemoryAccess::Kind::atomic) return monitoring::reads | monitoring::writes;
    return access.kind == MemoryAccess::Kind::read ? monitoring::reads : monitoring::writes;
}

bool has_data(const MemoryAccess& access) {
    const auto is_sink = [](std::string_view name) { return name == "_"; };
    return !access.type.empty() && access.element_bits() <= 64 && std::ranges::none_of(access.data, is_sink) &&
           std::ranges::none_of(access.results, is_sink);
}

std::string plain_type(const MemoryAccess& access) {
    return fmt::format("b{}", access.element_bits());
}

}  // namespace

// The watches may change at a halt, so the assembler must not keep the filter in a register.
std::string DataMonitors::passes_filter(const std::string& address) {
    constexpr PtxWriter::Width width = PtxWriter::Width::bits32;
    PtxWriter& writer = editor_.writer();
    const std::string start = writer.new_register(width);
    const std::string size = writer.new_register(width);
    writer.write("ld.relaxed.cta.global.v2.u32",
                 {fmt::format("{{{}, {}}}", start, size), place_in_state(offsetof(ModuleState, watches))});
    const std::string distance =
        writer.compute(width, "sub.u32", {writer.compute(width, "cvt.u32.u64", {address}), start});
    const std::string low =
        writer.compute(width, "and.b32", {distance, std::to_string(helper::WatchTable::filter_mask)});
    return writer.test("setp.lt.u32", {low, size});
}

void DataMonitors::read_before(Checked& checked) {
    PtxWriter& writer = editor_.writer();
    const MemoryAccess& access = checked.access;
    const int bits = access.element_bits();
    for (std::size_t index = 0; index < access.data.size(); ++index) {
        checked.after.push_back(editor_.hold(access.data[index], bits));
        if (!access.results.empty()) continue;
        checked.before.push_back(writer.compute(width_for(bits), fmt::format("mov.b{}", std::max(bits, 16)), {"0"}));
        writer.write(fmt::format("@{} ld.volatile.{}", checked.is_suspect, plain_type(access)),
                     {checked.before.back(), fmt::format("[{}+{}]", checked.address, index * bits / 8)});
    }
}

std::vector<std::string> DataMonitors::read_words(const Checked& checked) {
    PtxWriter& writer = editor_.writer();
    std::vector<std::string> words;
    for (int offset = 0; offset < checked.access.size; offset += 4) {
        words.push_back(writer.compute(PtxWriter::Width::bits32, "mov.b32", {"0"}));
        writer.write(fmt::format("@{} ld.volatile.b32", checked.is_suspect),
                     {words.back(), fmt::format("[{}+{}]", checked.address, offset)});
    }
    return words;
}

// A lane's part of a matrix is not in its own registers, and so is read from the memory.
void DataMonitors::before_matrix_access() {
    const std::optional<MatrixAccess> matrix = matrix_access_of(editor_.parts());
    if (!matrix || (monitoring_of(matrix->access) & kinds_) == 0) return;
    PtxWriter& writer = editor_.writer();
    const LanePart part = part_of_lane(*matrix, editor_.module(), writer);
    Checked& checked =
        checked_.emplace_back(Checked{.access = matrix->access, .address = part.address, .is_matrix = true});
    checked.access.type = "b32";
    checked.is_suspect = writer.both(writer.both(editor_.guard(), part.exists), passes_filter(part.address));
    checked.before = read_words(checked);
}

void DataMonitors::before_instruction() {
    checked_.clear();
    before_matrix_access();
    for (const MemoryAccess& access : memory_accesses_of(editor_.parts())) {
        if ((monitoring_of(access) & kinds_) == 0) continue;
        Checked& checked =
            checked_.emplace_back(Checked{access, generic_address_of(access, editor_.module(), editor_.writer())});
        checked.is_suspect = editor_.writer().both(editor_.guard(), passes_filter(checked.address));
        if (has_data(access) && access.kind != MemoryAccess::Kind::read) read_before(checked);
    }
}

// Other threads may change the memory at once, so the new value is computed and not read.
std::string DataMonitors::result_of_atomic(const MemoryAccess& atomic, const std::string& before,
                                           const std::string& operand) {
    PtxWriter& writer = editor_.writer();
    const PtxWriter::Width width = width_for(atomic.element_bits());
    const std::string type(atomic.type);
    if (atomic.operation == "exch") return operand;
    if (atomic.operation == "cas")
        return writer.compute(width, "selp." + type,
                              {atomic.swapped_in, before, writer.test("setp.eq." + type, {before, operand})});
    if (atomic.operation == "inc") {
        const std::string next = writer.compute(width, "add.u32", {before, "1"});
        return writer.compute(width, "selp.u32", {"0", next, writer.test("setp.ge.u32", {before, operand})});
    }
    if (atomic.operation == "dec") {
        const std::string next = writer.compute(width, "sub.u32", {before, "1"});
        return writer.compute(width, "min.u32", {next, operand});
    }
    const bool is_rounded = atomic.operation == "add" && FloatFormat::named(type);
    return writer.compute(width, fmt::format("{}{}.{}", atomic.operation, is_rounded ? ".rn" : "", type),
                          {before, operand});
}

void DataMonitors::after_instruction() {
    for (Checked& checked : checked_) {
        const MemoryAccess& access = checked.access;
        const bool is_read = access.kind == MemoryAccess::Kind::read;
        for (const std::string_view result : is_read ? access.data : access.results) {
            if (has_data(access)) checked.before.push_back(editor_.hold(result, access.element_bits()));
        }
        if (is_read) checked.after = checked.before;
        if (!is_read && checked.is_matrix) checked.after = read_words(checked);
        for (std::size_t index = 0; access.kind == MemoryAccess::Kind::atomic && index < checked.after.size(); ++index)
            checked.after[index] = result_of_atomic(access, checked.before.at(index), checked.after[index]);
        raise(checked);
    }
}

void DataMonitors::raise(const Checked& checked) {
    using Lane = helper::AlarmRecord::Lane;
    constexpr PtxWriter::Width wide = PtxWriter::Width::bits64;
    PtxWriter& writer = editor_.writer();
    const MemoryAccess& access = checked.access;
    const auto subject = std::array{Monitor::Subject::read, Monitor::Subject::write, Monitor::Subject::atomic}.at(
        static_cast<std::size_t>(access.kind));
    const Monitor::Form form = has_data(access) ? Monitor::Form::plain : Monitor::Form::copy;
    const std::string monitor =
        editor_.add({.subject = subject, .form = checked.is_matrix ? Monitor::Form::matrix : form});
    editor_.raise_if(checked.is_suspect, [&] {
        const std::string bits = writer.compute(PtxWriter::Width::bits32, "selp.b32",
                                                {std::to_string(monitoring_of(access)), "0", checked.is_suspect});
        std::string record =
            call(writer, judge_access_function, {monitor, bits, checked.address, std::to_string(access.size), "0"});
        const std::string has_record = writer.test("setp.ne.u64", {record, "0"});
        const std::string lane = writer.compute(
            wide, "mad.wide.u32",
            {writer.compute(PtxWriter::Width::bits32, "mov.u32", {"%laneid"}), std::to_string(sizeof(Lane)), record});
        std::size_t offset = offsetof(helper::AlarmRecord, lanes) + offsetof(Lane, values);
        for (const std::vector<std::string>* const values : {&checked.before, &checked.after}) {
            for (std::size_t index = 0; index < values->size(); ++index)
                writer.write(
                    fmt::format("@{} st.volatile.global.{}", has_record, plain_type(access)),
                    {fmt::format("[{}+{}]", lane, offset + (index * access.element_bits() / 8)), (*values)[index]});
            offset += helper::WatchTable::widest_access;
        }
        return record;
    });
}

}  // namespace gpudap::backend::probes
