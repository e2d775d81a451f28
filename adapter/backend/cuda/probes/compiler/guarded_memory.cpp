#include "backend/cuda/probes/compiler/guarded_memory.hpp"

#include <algorithm>
#include <utility>

#include "backend/cuda/probes/compiler/module_state.hpp"
#include "backend/cuda/probes/refusal.hpp"

namespace gpudap::backend::probes {
namespace {

bool is_dynamic_shared(const PtxSymbol& symbol) {
    return symbol.space == "shared" && symbol.size == 0;
}

bool is_known_to_be_good(const Address& address, std::uint64_t size) {
    const PtxSymbol* const symbol = address.symbol;
    return symbol != nullptr && address.held_in.empty() && size <= symbol->size &&
           address.offset <= symbol->size - size && symbol->alignment % size == 0 && address.offset % size == 0;
}

}  // namespace

std::string GuardedMemory::compute64(std::string_view opcode, PtxWriter::Operands operands) {
    return writer_.compute(PtxWriter::Width::bits64, opcode, operands);
}

// A kernel gets room for each shared variable that any of its code names, so a probe must name no new one.
void GuardedMemory::require_usable(const PtxSymbol& symbol) const {
    if (symbol.space != "shared" || symbol.function || is_dynamic_shared(symbol)) return;
    if (std::ranges::count(words_of(module_.functions.at(function_).body), symbol.name) == 0)
        refuse("the function does not use that shared variable");
}

std::string GuardedMemory::offset_of(const Address& address) {
    const std::string offset = fmt::format("{:#x}", address.offset);
    if (address.held_in.empty()) return compute64("mov.u64", {offset});
    return address.offset == 0 ? address.held_in : compute64("add.u64", {address.held_in, offset});
}

Number GuardedMemory::as_number(const Address& address) {
    const std::string offset = offset_of(address);
    if (address.symbol == nullptr) return {expr::Type::unsigned_long, offset};
    if (address.symbol->space == "param") refuse("a kernel's argument has no address");
    require_usable(*address.symbol);
    const std::string start = compute64(fmt::format("cvta.{}.u64", address.symbol->space), {address.symbol->name});
    return {expr::Type::unsigned_long, compute64("add.u64", {start, offset})};
}

Address GuardedMemory::advanced(Address address, const Number& index, std::uint64_t stride) {
    if (expr::is_floating(index.type)) refuse("an index is no integer");
    if (stride == 0) refuse("the size of what a pointer points to is unknown");
    const std::string distance = compute64(
        "mul.lo.u64", {convert(writer_, index, expr::Type::signed_long).held_in, fmt::format("{:#x}", stride)});
    address.held_in = address.held_in.empty() ? distance : compute64("add.u64", {address.held_in, distance});
    return address;
}

// An offset that is negative compares as a huge one, and the second test keeps its sum from wrapping around.
std::string GuardedMemory::fits(const std::string& offset, std::uint64_t size, const std::string& extent) {
    const std::string ends_inside =
        writer_.test("setp.le.u64", {compute64("add.u64", {offset, std::to_string(size)}), extent});
    return writer_.both(ends_inside, writer_.test("setp.lt.u64", {offset, extent}));
}

std::string GuardedMemory::is_in_symbol(const PtxSymbol& symbol, const std::string& offset, std::uint64_t size) {
    if (!is_dynamic_shared(symbol)) return fits(offset, size, std::to_string(symbol.size));
    const std::string extent = writer_.compute(PtxWriter::Width::bits32, "mov.u32", {"%dynamic_smem_size"});
    return fits(offset, size, compute64("cvt.u64.u32", {extent}));
}

// The system reserves some shared memory, which the total leaves out. It lies before the program's from sm_90 on, and
// after it until then. In a cluster, the high bits of an offset number the block.
std::string GuardedMemory::is_in_shared_memory(const std::string& address, std::uint64_t size) {
    constexpr PtxWriter::Width width = PtxWriter::Width::bits32;
    std::string extent = writer_.compute(width, "mov.u32", {"%total_smem_size"});
    if (module_.architecture >= 90)
        extent = writer_.compute(width, "add.u32",
                                 {extent, writer_.compute(width, "mov.u32", {"%reserved_smem_offset_cap"})});
    const std::string offset = compute64("and.b64", {compute64("cvta.to.shared.u64", {address}), "0xffffff"});
    const std::string is_inside = fits(offset, size, compute64("cvt.u64.u32", {extent}));
    return writer_.both(is_inside, writer_.test("isspacep.shared", {address}));
}

// A reference or `this` often leads to a caller's frame, and all of those lie above the stack pointer.
std::string GuardedMemory::is_on_stack(const std::string& address, std::uint64_t size) {
    const std::string offset = compute64("cvta.to.local.u64", {address});
    const std::string end = compute64("cvt.u64.u32", {read_state(writer_, offsetof(ModuleState, stack_end))});
    const std::string is_above = writer_.test("setp.ge.u64", {offset, compute64("stacksave.u64", {})});
    return writer_.both(writer_.both(is_above, fits(offset, size, end)), writer_.test("isspacep.local", {address}));
}

// This binary search takes as many rounds in every thread, so the warp stays whole. An empty table ends on zeros.
std::string GuardedMemory::is_in_table(const std::string& address, std::uint64_t size) {
    using Range = ModuleState::ReadableRange;
    constexpr std::size_t table = offsetof(ModuleState, readable);
    const auto field_of = [this](const std::string& range, std::size_t offset) {
        return compute64("ld.volatile.global.u64",
                         {fmt::format("[{}+{}]", range, table + offsetof(ModuleState::Table, ranges) + offset)});
    };
    const std::string range = compute64("mov.u64", {ModuleState::symbol});
    const std::string count = compute64("ld.volatile.global.u64", {place_in_state(table)});
    const std::string round = writer_.new_label();
    writer_.place_label(round);
    const std::string half = compute64("shr.u64", {count, "1"});
    const std::string middle = compute64("mad.lo.u64", {half, std::to_string(sizeof(Range)), range});
    const std::string is_later = writer_.test("setp.le.u64", {field_of(middle, offsetof(Range, start)), address});
    writer_.write("selp.u64", {range, middle, range, is_later});
    writer_.write("sub.u64", {count, count, half});
    writer_.write("@" + writer_.test("setp.gt.u64", {count, "1"}) + " bra.uni", {round});
    const std::string start = field_of(range, offsetof(Range, start));
    const std::string extent = field_of(range, offsetof(Range, size));
    const std::string check = compute64("mad.lo.u64", {start, fmt::format("{:#x}", Range::check_factor), extent});
    const std::string is_whole = writer_.test("setp.eq.u64", {check, field_of(range, offsetof(Range, check))});
    return writer_.both(is_whole, fits(compute64("sub.u64", {address, start}), size, extent));
}

std::string GuardedMemory::is_readable(const std::string& address, std::uint64_t size) {
    std::string is_good = is_in_shared_memory(address, size);
    for (const auto& [name, symbol] : module_.symbols) {
        if (symbol.space != "local" || symbol.function != function_) continue;
        const std::string offset = compute64("sub.u64", {address, compute64("cvta.local.u64", {name})});
        is_good = writer_.either(is_good, is_in_symbol(symbol, offset, size));
    }
    if (!module_.functions.at(function_).is_kernel) is_good = writer_.either(is_good, is_on_stack(address, size));
    return writer_.either(is_good, is_in_table(address, size));
}

std::string GuardedMemory::is_aligned(const std::string& address, std::uint64_t size) {
    return size == 1 ? ""
                     : writer_.test("setp.eq.u64", {compute64("and.b64", {address, std::to_string(size - 1)}), "0"});
}

// A thread in doubt reads from a good address instead, since a branch around the read would split its warp.
std::string GuardedMemory::checked_parameter(const Address& address, std::uint64_t size) {
    const PtxSymbol& symbol = *address.symbol;
    if (is_known_to_be_good(address, size)) return fmt::format("[{}+{}]", symbol.name, address.offset);
    if (!module_.functions.at(function_).is_kernel || size > symbol.size || symbol.alignment % size != 0)
        refuse("a probe cannot read that part of an argument");
    const std::string offset = offset_of(address);
    const std::string is_inside = is_in_symbol(symbol, offset, size);
    const std::string is_good = writer_.both(is_inside, is_aligned(offset, size));
    writer_.doubt_if(writer_.negated(is_good));
    const std::string start = compute64("mov.u64", {symbol.name});
    return "[" + compute64("add.u64", {start, compute64("selp.u64", {offset, "0", is_good})}) + "]";
}

std::string GuardedMemory::checked_generic(const Address& address, std::uint64_t size) {
    const std::string generic = as_number(address).held_in;
    if (is_known_to_be_good(address, size)) return "[" + generic + "]";
    const std::string is_inside = address.symbol != nullptr ? is_in_symbol(*address.symbol, offset_of(address), size)
                                                            : is_readable(generic, size);
    const std::string is_good = writer_.both(is_inside, is_aligned(generic, size));
    writer_.doubt_if(writer_.negated(is_good));
    return "[" + compute64("selp.u64", {generic, compute64("cvta.global.u64", {ModuleState::symbol}), is_good}) + "]";
}

Number GuardedMemory::load(const Address& address, std::uint64_t size) {
    const bool is_parameter = address.symbol != nullptr && address.symbol->space == "param";
    const std::string place = is_parameter ? checked_parameter(address, size) : checked_generic(address, size);
    const expr::Type type = size == 8 ? expr::Type::unsigned_long : expr::Type::unsigned_int;
    return {type,
            writer_.compute(width_of(type), fmt::format("ld{}.u{}", is_parameter ? ".param" : "", size * 8), {place})};
}

}  // namespace gpudap::backend::probes
