#include "backend/cuda/probes/monitors/accesses/data_monitors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/cuda/probes/compiler/module_state.hpp"
#include "backend/cuda/probes/monitors/accesses/access_functions.hpp"
#include "backend/cuda/probes/monitors/accesses/matrix_access.hpp"
#include "base/words.hpp"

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

/// The result is 0 where the predicate does not hold.
std::string DataMonitors::read_if(const std::string& predicate, const std::string& address, int offset, int bits) {
    PtxWriter& writer = editor_.writer();
    std::string value = writer.compute(width_for(bits), fmt::format("mov.b{}", std::max(bits, 16)), {"0"});
    writer.write(fmt::format("@{} ld.volatile.b{}", predicate, bits), {value, fmt::format("[{}+{}]", address, offset)});
    return value;
}

std::vector<std::string> DataMonitors::read_elements(const Checked& checked) {
    const int bits = checked.access.element_bits();
    std::vector<std::string> elements;
    for (int offset = 0; offset < checked.access.size; offset += bits / 8)
        elements.push_back(read_if(checked.is_suspect, checked.address, offset, bits));
    return elements;
}

DataMonitors::Checked& DataMonitors::add_checked(const MemoryAccess& access, const std::string& address,
                                                 Monitor::Form form, const std::string& runs) {
    PtxWriter& writer = editor_.writer();
    const std::string is_suspect = writer.both(writer.both(editor_.guard(), runs), passes_filter(address));
    return checked_.emplace_back(Checked{access, form, address, std::to_string(access.size), is_suspect});
}

// A lane's part of a matrix is not in its own registers, and so is read from the memory.
void DataMonitors::before_matrix_access() {
    const std::optional<MatrixAccess> matrix = matrix_access_of(editor_.parts());
    if (!matrix || (monitoring_of(matrix->access) & kinds_) == 0) return;
    const LanePart part = part_of_lane(*matrix, editor_.module(), editor_.writer());
    Checked& checked = add_checked(matrix->access, part.address, Monitor::Form::matrix, part.exists);
    checked.access.type = "b32";
    checked.before = read_elements(checked);
}

/// A small copy may be told to read fewer bytes than it writes, or to read none. The rest are zeros.
std::string DataMonitors::bytes_read_by_copy(int size) {
    const InstructionParts& parts = editor_.parts();
    PtxWriter& writer = editor_.writer();
    if (parts.operands.size() < (contains(parts.opcode, "cache_hint") ? 5U : 4U))
        return writer.compute(PtxWriter::Width::bits32, "mov.u32", {std::to_string(size)});
    const std::string_view limit = parts.operands[3];
    for (std::size_t index = editor_.instruction(); index-- > editor_.function().first;) {
        const InstructionParts& earlier = editor_.flow().parts_at(index);
        if (earlier.operands.empty() || earlier.operands[0] != limit) continue;
        if (earlier.name() != "setp" && !earlier.opcode.ends_with(".pred")) break;
        return writer.compute(PtxWriter::Width::bits32, "selp.u32", {"0", std::to_string(size), limit});
    }
    return writer.compute(PtxWriter::Width::bits32, "mov.u32", {limit});
}

// The data passes through no register and may arrive late, so both sides are read before the copy starts.
void DataMonitors::before_small_copy(const MemoryAccess& target, const MemoryAccess& source) {
    constexpr PtxWriter::Width width = PtxWriter::Width::bits32;
    PtxWriter& writer = editor_.writer();
    const std::string count = bytes_read_by_copy(source.size);
    const std::string from = generic_address_of(source, editor_.module(), writer);
    for (MemoryAccess side : {target, source}) {
        if ((monitoring_of(side) & kinds_) == 0) continue;
        const bool reads = side.kind == MemoryAccess::Kind::read;
        side.type = "b32";
        Checked& checked =
            add_checked(side, reads ? from : generic_address_of(side, editor_.module(), writer),
                        Monitor::Form::small_copy, reads ? writer.test("setp.ne.u32", {count, "0"}) : "");
        for (int offset = 0; offset < side.size; offset += 4) {
            const std::string bits = writer.compute(width, "mad.lo.s32", {count, "8", std::to_string(-8 * offset)});
            const std::string has_bits = writer.both(checked.is_suspect, writer.test("setp.gt.s32", {bits, "0"}));
            checked.after.push_back(writer.compute(width, "bfe.u32", {read_if(has_bits, from, offset, 32), "0", bits}));
        }
        checked.before = reads ? checked.after : read_elements(checked);
        if (reads) checked.size = writer.compute(PtxWriter::Width::bits64, "cvt.u64.u32", {count});
    }
}

void DataMonitors::before_access(const MemoryAccess& access) {
    if ((monitoring_of(access) & kinds_) == 0) return;
    Checked& checked = add_checked(access, generic_address_of(access, editor_.module(), editor_.writer()),
                                   has_data(access) ? Monitor::Form::plain : Monitor::Form::without_data);
    if (!has_data(access) || access.kind == MemoryAccess::Kind::read) return;
    for (const std::string_view each : access.data) checked.after.push_back(editor_.hold(each, access.element_bits()));
    if (access.results.empty()) checked.before = read_elements(checked);
}

void DataMonitors::before_instruction() {
    checked_.clear();
    before_matrix_access();
    const std::vector<MemoryAccess> accesses = memory_accesses_of(editor_.parts());
    if (accesses.size() == 2) before_small_copy(accesses[0], accesses[1]);
    if (accesses.size() == 1) before_access(accesses[0]);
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
        if (!is_read && checked.form == Monitor::Form::matrix) checked.after = read_elements(checked);
        for (std::size_t index = 0; access.kind == MemoryAccess::Kind::atomic && index < checked.after.size(); ++index)
            checked.after[index] = result_of_atomic(access, checked.before.at(index), checked.after[index]);
        raise(checked);
    }
}

void DataMonitors::raise(const Checked& checked) {
    PtxWriter& writer = editor_.writer();
    const MemoryAccess& access = checked.access;
    const auto subject = std::array{Monitor::Subject::read, Monitor::Subject::write, Monitor::Subject::atomic}.at(
        static_cast<std::size_t>(access.kind));
    const std::string monitor = editor_.add({.subject = subject, .form = checked.form});
    editor_.raise_if(checked.is_suspect, [&] {
        const std::string bits = writer.compute(PtxWriter::Width::bits32, "selp.b32",
                                                {std::to_string(monitoring_of(access)), "0", checked.is_suspect});
        std::string record = call(writer, judge_access_function, {monitor, bits, checked.address, checked.size, "0"});
        const std::string has_record = writer.test("setp.ne.u64", {record, "0"});
        const std::string lane = lane_in(writer, record);
        std::size_t offset = offsetof(helper::AlarmRecord::Lane, values);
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
