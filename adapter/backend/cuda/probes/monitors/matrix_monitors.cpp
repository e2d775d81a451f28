// This is the part of `NumberMonitors` that looks at what tensor cores load and compute.
#include <fmt/format.h>

#include <algorithm>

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

std::string in_any_lane(PtxWriter& writer, const std::string& predicate) {
    return writer.test("vote.sync.any.pred", {predicate, writer.compute(Width::bits32, "activemask.b32", {})});
}

}  // namespace

/// This is `wgmma`, with which four warps multiply matrices that may lie in shared memory.
struct NumberMonitors::GroupProduct {
    struct Factor {
        std::string_view operand;
        std::string_view type;
        bool is_transposed = false;
    };

    std::vector<FloatValue> sums;
    Factor left;
    Factor right;
    int columns = 0;
    bool is_sparse = false;
    /// This predicate or number says whether the product is added to the sums.
    std::string_view adds;

    static std::optional<GroupProduct> of(const InstructionParts& parts) {
        if (!parts.opcode.starts_with("wgmma.mma_async")) return std::nullopt;
        const std::vector<std::string_view> opcode = parts_of_opcode(parts.opcode);
        const std::optional<FloatFormat> format = FloatFormat::named(opcode.end()[-3]);
        if (!format) return std::nullopt;
        const std::vector<std::string_view>& operands = parts.operands;
        GroupProduct product{values_in(elements_of(operands.at(0)), *format),
                             {operands.at(1), opcode.end()[-2]},
                             {operands.at(2), opcode.back()}};
        for (const std::string_view part : opcode)
            product.columns += MatrixShape::named(part).value_or(MatrixShape()).n;
        product.is_sparse = std::ranges::count(opcode, "sp") > 0;
        const std::size_t scale = product.is_sparse ? 5 : 3;
        product.adds = operands.at(scale);
        product.left.is_transposed = operands.size() == scale + 5 && operands[scale + 3] == "1";
        product.right.is_transposed = operands.size() > scale + 3 && operands.back() == "1";
        return product;
    }
};

void NumberMonitors::check_matrix_product(const FloatOperation& operation) {
    PtxWriter& writer = editor_.writer();
    std::vector<FloatValue> results = operation.results;
    for (FloatValue& result : results) result.text = editor_.hold(result.text, result.format.bits());
    std::vector<FloatValue> inputs(expression_.inputs.size());
    std::ranges::transform(expression_.inputs, inputs.begin(), &Input::value);
    const std::string monitor = editor_.add({.formula = operation.formula});
    editor_.raise_if(writer.both(guard_, is_any_bad(results)), [&] {
        const std::string worst_input = worst_in_warp(writer, worst_of(writer, inputs));
        return judge(monitor, std::to_string(editor_.place()), 0, guard_, worst_of(writer, results), {worst_input});
    });
}

void NumberMonitors::before_matrix_instruction() {
    PtxWriter& writer = editor_.writer();
    const std::optional<MatrixAccess> load = matrix_access_of(editor_.parts());
    // A load may overwrite the register that holds its address.
    if (load && load->access.kind == MemoryAccess::Kind::read && kind_ == monitoring::nans)
        loaded_part_ = part_of_lane(*load, editor_.module(), writer);
    if (const std::optional<GroupProduct> product = GroupProduct::of(editor_.parts())) {
        const std::string adds = integer_in(product->adds) ? writer.test("setp.ne.u32", {product->adds, "0"})
                                                           : writer.test("mov.pred", {product->adds});
        were_sums_bad_ = writer.both(adds, is_any_bad(product->sums));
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
    const LanePart part = loaded_part_;
    editor_.raise_if(writer.both(guard, is_any_bad(values_in(load->registers, *format))), [&] {
        std::string size = std::to_string(load->access.size);
        if (const std::string exists = writer.both(guard, part.exists); !exists.empty())
            size = writer.compute(Width::bits32, "selp.u32", {size, "0", exists});
        const std::string found =
            call(writer, scan_memory_function, {part.address, size, bad_number_of(type_of(*format), kind_)});
        return judge(monitor, std::to_string(editor_.place()), number_mode::cannot_make,
                     writer.test("setp.ne.u64", {found, "0"}), nan_as_double, {found});
    });
}

/// The result is the address of a bad number in this lane's share of the factors that are in memory, or 0.
std::string NumberMonitors::scan_factors(const GroupProduct& product, const std::string& is_wanted) {
    PtxWriter& writer = editor_.writer();
    std::string found = "0";
    for (const GroupProduct::Factor* const factor : {&product.left, &product.right}) {
        if (factor->operand.starts_with('{')) continue;
        const bool is_left = factor == &product.left;
        const std::string lines = writer.compute(Width::bits32, "selp.u32",
                                                 {is_left ? "16" : std::to_string(product.columns), "0", is_wanted});
        const std::string own = call(writer, scan_factor_function,
                                     {factor->operand, lines, is_left ? "1" : "0", factor->is_transposed ? "1" : "0",
                                      product.is_sparse && !is_left ? "4" : "2", bad_number_of(factor->type, kind_)});
        found = writer.compute(Width::bits64, "max.u64", {found, own});
    }
    return found;
}

// The product is awaited at once, because the program may refill its factors as soon as its own wait has ended.
void NumberMonitors::check_group_product() {
    const std::optional<GroupProduct> product = GroupProduct::of(editor_.parts());
    if (!product) return;
    PtxWriter& writer = editor_.writer();
    const std::string guard = editor_.parts().guard.empty() ? "" : fmt::format("@{} ", editor_.parts().guard);
    writer.write(guard + "wgmma.commit_group.sync.aligned", {});
    writer.write(guard + "wgmma.wait_group.sync.aligned", {"0"});
    const std::string is_bad = writer.both(editor_.guard(), is_any_bad(product->sums));
    const std::string made = editor_.add({.formula = "a matrix product"});
    const std::string met = editor_.add({Monitor::Subject::load});
    editor_.raise_if(is_bad, [&] {
        std::string inherits = were_sums_bad_;
        const std::optional<FloatFormat> format = FloatFormat::named(product->left.type);
        if (format && product->left.operand.starts_with('{'))
            inherits = writer.either(inherits, is_any_bad(values_in(elements_of(product->left.operand), *format)));
        inherits = in_any_lane(writer, inherits);
        const std::string found = scan_factors(*product, writer.negated(inherits));
        const std::string has_found = writer.test("setp.ne.u64", {found, "0"});
        const std::string is_from_memory = in_any_lane(writer, has_found);
        const bool seeks_nans = kind_ == monitoring::nans;
        const std::string input = writer.compute(Width::bits64, "selp.f64",
                                                 {seeks_nans ? nan_as_double : infinity_as_double, "0d0000000000000000",
                                                  writer.either(inherits, is_from_memory)});
        return judge(writer.compute(Width::bits32, "selp.b32", {met, made, has_found}), std::to_string(editor_.place()),
                     0, writer.either(has_found, writer.both(is_bad, writer.negated(is_from_memory))),
                     seeks_nans ? nan_as_double : worst_of(writer, product->sums), {found, input});
    });
}

}  // namespace gpudap::backend::probes
