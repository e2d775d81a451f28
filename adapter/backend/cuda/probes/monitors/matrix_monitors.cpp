// This is the part of `NumberMonitors` that looks at what tensor cores load and compute, and at what textures give.
#include <fmt/format.h>

#include "backend/cuda/probes/monitors/alarm_functions.hpp"
#include "backend/cuda/probes/monitors/float_code.hpp"
#include "backend/cuda/probes/monitors/number_monitors.hpp"
#include "backend/cuda/probes/monitors/scan_functions.hpp"
#include "backend/monitoring.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

using Width = PtxWriter::Width;

std::vector<FloatValue> values_in(const std::vector<std::string_view>& names, FloatFormat format) {
    format.is_pair = format.bits() == 16 || format.is_pair;
    std::vector<FloatValue> values;
    values.reserve(names.size());
    for (const std::string_view name : names) values.push_back({std::string(name), format});
    return values;
}

std::string_view type_of(FloatFormat format) {
    return std::array{"f16", "bf16", "f32", "f64"}.at(static_cast<std::size_t>(format.scalar));
}

std::vector<FloatValue> sums_of(const GroupProduct& product) {
    return values_in(product.sums, FloatFormat::named(product.type_of_sums).value_or(FloatFormat()));
}

std::optional<GroupProduct> product_of_floats(const InstructionParts& parts) {
    const std::optional<GroupProduct> product = GroupProduct::of(parts);
    return product && FloatFormat::named(product->type_of_sums) ? product : std::nullopt;
}

}  // namespace

void NumberMonitors::check_matrix_product(const FloatOperation& operation) {
    PtxWriter& writer = editor_.writer();
    std::vector<FloatValue> inputs(expression_.inputs.size());
    std::ranges::transform(expression_.inputs, inputs.begin(), &Input::value);
    const std::string monitor = editor_.add({.formula = operation.formula});
    const std::string place = std::to_string(editor_.place());
    const auto prepare = [this, monitor, place](const Series& series) {
        // A product of finite numbers gives a NaN only if it has overflowed, so that counts as an infinity too.
        const FloatValue result{kind_ == monitoring::nans ? nan_as_float : infinity_as_float};
        return judge(monitor, place, series.event == Series::Event::met ? number_mode::cannot_make : 0,
                     series.is_suspect, {result});
    };
    const std::string is_bad = writer.both(guard_, is_any_bad(operation.results));
    // The factors of an 8-bit product are not listed, and its sums may be constants.
    const std::string inherits = is_any_bad(inputs);
    const std::string is_made =
        inherits.empty() ? is_bad : writer.both(is_bad, writer.negated(writer.in_any_lane(inherits)));
    alarms_.raise_in_series({Series::Event::made, std::to_string(kind_), is_made, "", prepare});
    if (log_ != nullptr) log_->check_matrix_operands(inputs, is_bad);
    if (kind_ == monitoring::nans) alarms_.raise_in_series({Series::Event::met, "", is_bad, "", prepare});
}

void NumberMonitors::before_matrix_instruction() {
    PtxWriter& writer = editor_.writer();
    const std::optional<MatrixAccess> load = matrix_access_of(editor_.parts());
    // A load may overwrite the register that holds its address.
    if (load && load->access.kind == MemoryAccess::Kind::read && kind_ == monitoring::nans)
        loaded_part_ = part_of_lane(*load, editor_.module(), writer);
    if (const std::optional<GroupProduct> product = product_of_floats(editor_.parts())) {
        const std::string adds = integer_in(product->adds) ? writer.test("setp.ne.u32", {product->adds, "0"})
                                                           : writer.test("mov.pred", {product->adds});
        were_sums_bad_ = writer.both(adds, is_any_bad(sums_of(*product)));
    }
}

void NumberMonitors::check_matrix_load() {
    const std::optional<MatrixAccess> load = matrix_access_of(editor_.parts());
    if (!load || load->access.kind != MemoryAccess::Kind::read || kind_ != monitoring::nans) return;
    const std::optional<FloatFormat> format =
        load->format ? load->format : editor_.flow().format_of(load->registers.front());
    if (!format) return;
    PtxWriter& writer = editor_.writer();
    const std::string guard = editor_.guard();
    const std::string monitor = editor_.add({Monitor::Subject::load});
    const std::string place = std::to_string(editor_.place());
    const std::string size = std::to_string(load->access.size);
    const std::string bad_number = bad_number_of(type_of(*format), kind_);
    const auto prepare = [this, monitor, place, size, bad_number](const Series& series) {
        PtxWriter& later = editor_.writer();
        const std::string has_part = later.test("setp.ne.u64", {series.address, "0"});
        const std::string own_size = later.compute(Width::bits32, "selp.u32", {size, "0", has_part});
        const std::string found = call(later, scan_memory_function, {series.address, own_size, bad_number});
        return judge(monitor, place, number_mode::cannot_make, later.test("setp.ne.u64", {found, "0"}),
                     {{nan_as_float}, wide_value(found)});
    };
    std::string address = loaded_part_.address;
    if (const std::string exists = writer.both(guard, loaded_part_.exists); !exists.empty())
        address = writer.compute(Width::bits64, "selp.b64", {address, "0", exists});
    const std::string is_bad = writer.in_any_lane(writer.both(guard, is_any_bad(values_in(load->registers, *format))));
    alarms_.raise_in_series({Series::Event::loaded, size + " " + bad_number, is_bad, address, prepare});
}

/// The result is the address of a bad number in this lane's share of the factors that are in memory, or 0.
std::string NumberMonitors::scan_factors(const GroupProduct& product, const std::string& is_wanted) {
    PtxWriter& writer = editor_.writer();
    std::string found = "0";
    for (const GroupProduct::Factor& factor : product.factors) {
        if (!factor.is_in_memory()) continue;
        const std::string lines =
            writer.compute(Width::bits32, "selp.u32", {std::to_string(factor.lines), "0", is_wanted});
        const std::string own = call(writer, scan_factor_function,
                                     {factor.operand, lines, factor.layout(), bad_number_of(factor.type, kind_)});
        found = writer.compute(Width::bits64, "max.u64", {found, own});
    }
    return found;
}

// A texture and the tensor memory have no address that a thread could name.
void NumberMonitors::check_unaddressed_load() {
    const InstructionParts& parts = editor_.parts();
    const bool is_from_tensors = parts.opcode.starts_with("tcgen05.ld");
    if (kind_ != monitoring::nans || (!is_from_tensors && !is_one_of(parts.name(), {"tex", "tld4", "suld"}))) return;
    const std::string_view module = editor_.module().text;
    // Sums that are only stored show no format, but are floats unless some product is of integers.
    const bool are_floats = is_from_tensors ? !contains(module, "kind::i8") && !contains(parts.opcode, "pack::16b")
                                            : contains(parts.opcode, ".v4.f32");
    std::vector<FloatValue> values;
    for (const std::string_view name : editor_.flow().results_of(editor_.instruction())) {
        const std::optional<FloatFormat> format = editor_.flow().format_of(name);
        if ((format || are_floats) && editor_.function().bits_of_register(name) > 1 && editor_.flow().is_used(name))
            values.push_back({std::string(name), format.value_or(FloatFormat())});
    }
    if (values.empty()) return;
    PtxWriter& writer = editor_.writer();
    if (is_from_tensors) writer.write(guarded("tcgen05.wait::ld.sync.aligned"), {});
    const std::string is_bad = writer.both(editor_.guard(), is_any_bad(values));
    const std::string monitor = editor_.add(
        {Monitor::Subject::load, is_from_tensors ? "from tensor memory, where matrix products leave their sums"
                                                 : "from a texture or a surface"});
    alarms_.raise_if(is_bad, [&] {
        return judge(monitor, std::to_string(editor_.place()), number_mode::cannot_make, is_bad, {{nan_as_float}});
    });
}

std::string NumberMonitors::guarded(std::string_view opcode) const {
    const std::string_view guard = editor_.parts().guard;
    return guard.empty() ? std::string(opcode) : fmt::format("@{} {}", guard, opcode);
}

// The product is awaited at once, because the program may refill its factors as soon as its own wait has ended.
void NumberMonitors::check_group_product() {
    const std::optional<GroupProduct> product = product_of_floats(editor_.parts());
    if (!product) return;
    PtxWriter& writer = editor_.writer();
    writer.write(guarded("wgmma.commit_group.sync.aligned"), {});
    writer.write(guarded("wgmma.wait_group.sync.aligned"), {"0"});
    const std::string is_bad = writer.both(editor_.guard(), is_any_bad(sums_of(*product)));
    const std::string made = editor_.add({.formula = "a matrix product"});
    const std::string met = editor_.add({Monitor::Subject::load});
    alarms_.raise_alone_if(is_bad, [&] {
        std::string inherits = were_sums_bad_;
        const GroupProduct::Factor& left = product->factors[0];
        const std::optional<FloatFormat> format = FloatFormat::named(left.type);
        if (format && !left.is_in_memory())
            inherits = writer.either(inherits, is_any_bad(values_in(elements_of(left.operand), *format)));
        inherits = writer.in_any_lane(inherits);
        const std::string found = scan_factors(*product, writer.negated(inherits));
        const std::string has_found = writer.test("setp.ne.u64", {found, "0"});
        const std::string is_from_memory = writer.in_any_lane(has_found);
        const bool seeks_nans = kind_ == monitoring::nans;
        const std::string input = writer.compute(
            Width::bits32, "selp.f32",
            {seeks_nans ? nan_as_float : infinity_as_float, "0f00000000", writer.either(inherits, is_from_memory)});
        return judge(
            writer.compute(Width::bits32, "selp.b32", {met, made, has_found}), std::to_string(editor_.place()), 0,
            writer.either(has_found, writer.both(is_bad, writer.negated(is_from_memory))),
            {seeks_nans ? FloatValue{nan_as_float} : worst_of(writer, sums_of(*product)), wide_value(found), {input}});
    });
}

}  // namespace gpudap::backend::probes
