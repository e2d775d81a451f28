#include "backend/cuda/probes/compiler/ptx_writer.hpp"

#include <fmt/format.h>

namespace gpudap::backend::probes {
namespace {

/// The order is that of `Width`.
constexpr std::array<std::string_view, 4> register_types{"pred", "b16", "b32", "b64"};

}  // namespace

std::string PtxWriter::new_register(Width width) {
    const auto index = static_cast<std::size_t>(width);
    return fmt::format("%{}_{}_{}", prefix_, register_types.at(index), register_counts_.at(index)++);
}

std::string PtxWriter::compute(Width width, std::string_view opcode, Operands operands) {
    std::string result = new_register(width);
    write(fmt::format("{} {}{}", opcode, result, operands.size() == 0 ? "" : ","), operands);
    return result;
}

void PtxWriter::write(std::string_view opcode, Operands operands) {
    body_ += fmt::format("{} {};\n", opcode, fmt::join(operands, ", "));
    ++instruction_count_;
}

std::string PtxWriter::new_label() {
    return fmt::format("${}_{}", prefix_, label_count_++);
}

void PtxWriter::place_label(std::string_view label) {
    body_ += fmt::format("{}:\n", label);
}

std::string PtxWriter::both(const std::string& left, const std::string& right) {
    return left.empty() || right.empty() ? left + right : test("and.pred", {left, right});
}

std::string PtxWriter::either(const std::string& left, const std::string& right) {
    return left.empty() || right.empty() ? left + right : test("or.pred", {left, right});
}

std::string PtxWriter::declarations() const {
    std::string declarations;
    for (std::size_t index = 0; index < register_types.size(); ++index) {
        if (register_counts_.at(index) > 0)
            declarations += fmt::format(".reg .{0} %{1}_{0}_<{2}>;\n", register_types.at(index), prefix_,
                                        register_counts_.at(index));
    }
    return declarations;
}

std::string PtxWriter::text() const {
    return "\n{\n" + declarations() + body_ + "}\n";
}

}  // namespace gpudap::backend::probes
