// This is the part of `NumberMonitors` that looks for NaNs in what a thread loads. One that the code may ignore gets an
// origin, which stands for its address.
#include <fmt/format.h>

#include "backend/cuda/helper/monitor_records.hpp"
#include "backend/cuda/probes/monitors/alarm_functions.hpp"
#include "backend/cuda/probes/monitors/float_code.hpp"
#include "backend/cuda/probes/monitors/number_monitors.hpp"
#include "backend/cuda/probes/refusal.hpp"
#include "backend/monitoring.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

/// Each such load has a slot in this array of the thread's, where it leaves its address if it has found a NaN.
std::string slots_of(const PtxFunction& function) {
    return fmt::format("gpu_dap_slots_{}", function.first);
}

/// The origin is the slot's number, counted from 1, and then so many bits for the NaN's offset in the load.
constexpr int offset_bits = 5;

/// With -G, a 16-bit float is loaded as an integer, and only the function that it is for has its type in its name.
std::optional<FloatFormat> format_named_in(std::string_view function) {
    if (contains(function, "7__half2")) return FloatFormat{FloatFormat::Scalar::half, true};
    if (contains(function, "14__nv_bfloat162")) return FloatFormat{FloatFormat::Scalar::bfloat, true};
    if (contains(function, "6__half")) return FloatFormat{FloatFormat::Scalar::half};
    if (contains(function, "13__nv_bfloat16")) return FloatFormat{FloatFormat::Scalar::bfloat};
    return std::nullopt;
}

}  // namespace

std::optional<FloatFormat> NumberMonitors::format_loaded_into(std::string_view name, const MemoryAccess& load) const {
    std::optional<FloatFormat> format = FloatFormat::named(load.type);
    if (!format) format = editor_.flow().format_of(name);
    if (!format && editor_.module().is_debug)
        format = format_named_in(editor_.is_in_toolkit() ? editor_.function().name
                                                         : editor_.callee_from(editor_.instruction() + 1));
    const int bits = load.element_bits();
    return format && format->bits() == bits && editor_.function().bits_of_register(name) == bits ? format
                                                                                                 : std::nullopt;
}

// The stack is left out, since a thread's own variable may be copied before it has been assigned.
void NumberMonitors::check_loaded_value(const MemoryAccess& load, const FloatValue& value, std::size_t offset) {
    PtxWriter& writer = editor_.writer();
    const std::string monitor = editor_.add({Monitor::Subject::load});
    for (const FloatValue& number : numbers_of(writer, {editor_.hold(value.text, value.format.bits()), value.format})) {
        alarms_.raise_if(writer.both(guard_, is_any_bad({number})), [&] {
            const std::string start = address_.empty() ? generic_address_of(load, editor_.module(), writer) : address_;
            const std::string address =
                writer.compute(PtxWriter::Width::bits64, "add.u64", {start, std::to_string(offset)});
            return judge(monitor, std::to_string(editor_.place()), number_mode::cannot_make,
                         writer.both(where_stored(guard_), is_outside_stack(writer, start)),
                         {number, wide_value(address)});
        });
        offset += value.format.bits() / 16;
    }
}

// Each slot takes 8 bytes of every thread's stack, so loads share one unless their values are in use together.
std::size_t NumberMonitors::take_slot() {
    const std::pair own = editor_.flow().life_of_loaded_nans(editor_.instruction());
    const auto overlaps = [&own](const auto& other) { return own.first <= other.second && other.first <= own.second; };
    auto slot = std::ranges::find_if(slots_, [&](const auto& each) { return std::ranges::none_of(each, overlaps); });
    if (slot == slots_.end()) slot = slots_.emplace(slot);
    slot->push_back(own);
    if (slots_.size() >> (helper::monitor_index_bits - offset_bits) != 0)
        refuse("it holds too many loaded numbers at once");
    return static_cast<std::size_t>(slot - slots_.begin());
}

/// The result is a predicate that holds where the value has a NaN.
std::string NumberMonitors::note_loaded_value(const FloatValue& value, std::size_t slot, std::size_t offset) {
    PtxWriter& writer = editor_.writer();
    const std::vector<FloatValue> numbers = numbers_of(writer, value);
    std::string origin = "0";
    std::string has_nan;
    for (std::size_t part = numbers.size(); part-- > 0;) {
        const std::size_t own = ((slot + 1) << offset_bits) + offset + (part * value.format.bits() / 16);
        const std::string is_nan = is_any_bad({numbers[part]});
        origin = writer.compute(PtxWriter::Width::bits32, "selp.b32", {std::to_string(own), origin, is_nan});
        has_nan = writer.either(has_nan, is_nan);
    }
    set_origin(value.text, origin);
    return has_nan;
}

bool NumberMonitors::is_logged(std::string_view name, std::optional<FloatFormat> format,
                               const MemoryAccess& load) const {
    const ValueFlow& flow = editor_.flow();
    if (log_ == nullptr || editor_.function().bits_of_register(name) == 0 || !flow.may_be_copy_of_load(name))
        return false;
    if (!format) return load.element_bits() >= 16 && load.element_bits() <= 64;
    return !format->is_upper_half && !flow.is_surely_used_after(editor_.instruction(), name);
}

void NumberMonitors::check_load() {
    const std::vector<MemoryAccess> accesses = memory_accesses_of(editor_.parts());
    if (kind_ != monitoring::nans || accesses.size() != 1 || accesses[0].kind != MemoryAccess::Kind::read) return;
    const MemoryAccess& load = accesses[0];
    const ValueFlow& flow = editor_.flow();
    PtxWriter& writer = editor_.writer();
    std::string has_noted_nan;
    std::size_t slot = 0;
    std::vector<LoggedLoadMonitors::Bits> logged(load.data.size());
    for (std::size_t index = 0; index < load.data.size(); ++index) {
        const std::string_view name = load.data[index];
        const std::optional<FloatFormat> format = format_loaded_into(name, load);
        if (is_logged(name, format, load)) {
            logged[index] = {std::string(name), load.element_bits(), format};
            continue;
        }
        if (!format || flow.fate_of(name) == Fate::inspected || !flow.is_used(name)) continue;
        if (address_.empty() && !editor_.module().is_debug)
            address_ = generic_address_of(load, editor_.module(), writer);
        const FloatValue value{std::string(name), *format};
        const std::size_t offset = (format->is_upper_half ? index & ~std::size_t{1} : index) * format->bits() / 8;
        if (flow.may_hold_loaded_nan(name)) {
            if (has_noted_nan.empty()) slot = take_slot();
            has_noted_nan = writer.either(has_noted_nan, note_loaded_value(value, slot, offset));
        } else {
            check_loaded_value(load, value, offset);
        }
    }
    if (log_ != nullptr) log_->log_load(load, logged, address_);
    if (!has_noted_nan.empty())
        writer.write("@" + writer.both(guard_, has_noted_nan) + " st.local.u64",
                     {fmt::format("[{}+{}]", slots_of(editor_.function()), 8 * slot), address_});
}

void NumberMonitors::follow_unpacking() {
    const ValueFlow& flow = editor_.flow();
    if (kind_ != monitoring::nans || !flow.unpacks_loaded_nan(editor_.instruction())) return;
    PtxWriter& writer = editor_.writer();
    const std::vector<std::string_view>& results = flow.results_of(editor_.instruction());
    std::string origin = origin_of(flow.operands_of(editor_.instruction()).back());
    const std::string has_origin = writer.test("setp.ne.u32", {origin, "0"});
    for (const std::string_view& result : results) {
        const std::optional<FloatFormat> format = flow.format_of(result);
        if (!format || !needs_origin(result)) continue;
        if (&result != results.data())
            origin = writer.compute(PtxWriter::Width::bits32, "or.b32", {origin, std::to_string(format->bits() / 8)});
        const std::string is_own = writer.both(has_origin, is_any_bad({{std::string(result), *format}}));
        set_origin(result, writer.compute(PtxWriter::Width::bits32, "selp.b32", {origin, "0", is_own}));
    }
}

JudgedNumber NumberMonitors::judge_origin(const std::string& origin, const std::string& is_wanted,
                                          const FloatValue& number, bool may_be_loaded) {
    // The infinity may have become a NaN since.
    if (kind_ == monitoring::infinities) return judge(origin, origin, 0, is_wanted, {{infinity_as_float}});
    if (!may_be_loaded) return judge(origin, origin, 0, is_wanted, {number});
    PtxWriter& writer = editor_.writer();
    reads_slots_ = true;
    const std::string is_loaded =
        writer.both(is_wanted, writer.test("setp.lt.u32", {origin, std::to_string(1U << helper::monitor_index_bits)}));
    const std::string slot =
        writer.compute(PtxWriter::Width::bits64, "mad.wide.u32",
                       {writer.compute(PtxWriter::Width::bits32, "shr.u32", {origin, std::to_string(offset_bits)}), "8",
                        writer.compute(PtxWriter::Width::bits64, "mov.u64", {slots_of(editor_.function())})});
    const std::string start = writer.compute(PtxWriter::Width::bits64, "mov.u64", {"0"});
    writer.write("@" + is_loaded + " ld.local.u64", {start, "[" + slot + "+-8]"});
    const std::string offset =
        writer.compute(PtxWriter::Width::bits32, "and.b32", {origin, std::to_string((1 << offset_bits) - 1)});
    const std::string monitor = writer.compute(PtxWriter::Width::bits32, "selp.b32",
                                               {editor_.add({Monitor::Subject::load}), origin, is_loaded});
    // An operand that is a NaN tells the judge that this one was only met.
    return judge(monitor, monitor, 0, writer.both(is_wanted, is_outside_stack(writer, start)),
                 {number,
                  wide_value(writer.compute(PtxWriter::Width::bits64, "mad.wide.u32", {offset, "1", start})),
                  {writer.compute(PtxWriter::Width::bits32, "selp.f32", {nan_as_float, "0f00000000", is_loaded})}});
}

std::string NumberMonitors::declarations() const {
    if (slots_.empty() && !reads_slots_) return {};
    return fmt::format(".local .align 8 .b8 {}[{}];\n", slots_of(editor_.function()),
                       8 * std::max<std::size_t>(slots_.size(), 1));
}

}  // namespace gpudap::backend::probes
