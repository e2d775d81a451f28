#include "backend/cuda/probes/monitors/accesses/bulk_copy.hpp"

#include "backend/cuda/probes/monitors/accesses/memory_access.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

using Mode = BulkCopy::Mode;

Mode mode_of(std::string_view opcode) {
    if (opcode.starts_with("st.")) return Mode::zeros;
    if (!contains(opcode, ".tensor.")) return Mode::contiguous;
    if (contains(opcode, ".im2col")) return contains(opcode, ".im2col::w") ? Mode::wide_columns : Mode::columns;
    return contains(opcode, "gather4") || contains(opcode, "scatter4") ? Mode::four_rows : Mode::tile;
}

}  // namespace

std::optional<BulkCopy> BulkCopy::of(std::string_view opcode) {
    const bool copies = opcode.starts_with("cp.") && contains(opcode, ".bulk.") && contains(opcode, ".shared");
    if (!copies && !opcode.starts_with("st.bulk")) return std::nullopt;
    BulkCopy copy{mode_of(opcode)};
    for (const std::string_view part : parts_of_opcode(opcode)) {
        if (const std::string_view space = space_named(part); !space.empty())
            (copy.to.empty() ? copy.to : copy.from) = space;
        if (is_one_of(part, {"add", "min", "max", "inc", "dec", "and", "or", "xor"})) copy.operation = part;
        if (is_one_of(part, {"f16", "bf16", "f32", "f64", "b32", "b64", "u32", "u64", "s32", "s64"})) copy.type = part;
    }
    return copy;
}

}  // namespace gpudap::backend::probes
