#include "backend/cuda/probes/monitors/scan_functions.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "backend/cuda/probes/monitors/function_text.hpp"
#include "backend/monitoring.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

/// A number of `%width` bytes is bad if its bits, without the sign, are at least `%least`.
constexpr std::string_view scan = R"(
$next_number:
setp.ge.u64 %p, %at, %end;
@%p bra $scanned;
cvt.u64.u32 %size, %width;
add.u64 %next, %at, %size;
ld.volatile.u8 %number, [%next+-1];
and.b64 %number, %number, 127;
sub.u64 %size, %next, 1;
$next_byte:
setp.eq.u64 %p, %size, %at;
@%p bra $read;
sub.u64 %size, %size, 1;
ld.volatile.u8 %byte, [%size];
mad.lo.u64 %number, %number, 256, %byte;
bra $next_byte;
$read:
setp.ge.u64 %p, %number, %least;
@%p mov.u64 %found, %at;
@%p bra $done;
mov.u64 %at, %next;
bra $next_number;
$scanned:
)";

constexpr std::string_view opening_of_scan = R"(
.reg .pred %p;
.reg .b32 %mask;
.reg .b64 %at, %end, %next, %size, %number, %byte;
activemask.b32 %mask;
mov.u64 %found, 0;
)";

constexpr std::string_view scan_memory = R"(
.weak .func (.reg .b64 %found) {scan_memory}(.reg .b64 %address, .reg .b32 %bytes, .reg .b32 %width, .reg .b64 %least)
{{
{opening}
mov.u64 %at, %address;
mad.wide.u32 %end, %bytes, 1, %at;
{scan}
$done:
bar.warp.sync %mask;
ret;
}}
)";

/// A factor is made of pieces of 16 bytes. Eight lines of them lie `%pitch` apart, and the descriptor has the strides
/// between such groups. With a swizzle, the pieces of each 128 bytes are also shuffled.
constexpr std::string_view scan_factor = R"(
.weak .func (.reg .b64 %found) {scan_factor}(.reg .b64 %descriptor, .reg .b32 %lines, .reg .b32 %is_own,
    .reg .b32 %is_transposed, .reg .b32 %depth, .reg .b32 %width, .reg .b64 %least)
{{
.reg .pred %is_plain, %across;
.reg .b32 %x, %y, %start, %leading, %stride, %pitch, %first, %piece, %line, %k, %offset;
{opening}
mov.b64 {{%x, %y}}, %descriptor;
bfe.u32 %start, %x, 0, 14;
bfe.u32 %leading, %x, 16, 14;
bfe.u32 %stride, %y, 0, 14;
shr.u32 %y, %y, 30;
setp.eq.u32 %is_plain, %y, 0;
shr.u32 %pitch, 16, %y;
@%is_plain mov.u32 %pitch, 1;
setp.ne.u32 %across, %is_transposed, 0;
mov.u32 %first, %tid.z;
mov.u32 %x, %ntid.y;
mov.u32 %y, %tid.y;
mad.lo.u32 %first, %first, %x, %y;
mov.u32 %x, %ntid.x;
mov.u32 %y, %tid.x;
mad.lo.u32 %first, %first, %x, %y;
bfe.u32 %first, %first, 5, 2;
mul.lo.u32 %first, %first, %is_own;
mul.lo.u32 %first, %first, %lines;
mov.u32 %piece, %laneid;
$next_piece:
div.u32 %line, %piece, %depth;
setp.ge.u32 %p, %line, %lines;
@%p bra $done;
add.u32 %line, %line, %first;
rem.u32 %k, %piece, %depth;
and.b32 %x, %line, 7;
shr.u32 %line, %line, 3;
mad.lo.u32 %offset, %x, %pitch, %start;
and.pred %p, %across, %is_plain;
xor.pred %p, %across, %p;
@%p bra $across_swizzle;
mad.lo.u32 %offset, %line, %stride, %offset;
selp.u32 %x, %leading, 1, %is_plain;
mad.lo.u32 %offset, %k, %x, %offset;
bra $placed;
$across_swizzle:
mad.lo.u32 %offset, %k, %stride, %offset;
div.u32 %x, %line, %pitch;
mad.lo.u32 %offset, %x, %leading, %offset;
rem.u32 %x, %line, %pitch;
add.u32 %offset, %offset, %x;
$placed:
shr.u32 %x, %offset, 3;
rem.u32 %x, %x, %pitch;
xor.b32 %offset, %offset, %x;
shl.b32 %offset, %offset, 4;
mov.u32 %x, %cluster_ctarank;
mapa.shared::cluster.u32 %offset, %offset, %x;
cvt.u64.u32 %at, %offset;
cvta.shared::cluster.u64 %at, %at;
add.u64 %end, %at, 16;
{scan}
add.u32 %piece, %piece, 32;
bra $next_piece;
$done:
bar.warp.sync %mask;
ret;
}}
)";

}  // namespace

// The format e4m3 has no infinity, and only one NaN.
std::string bad_number_of(std::string_view type, std::uint32_t kind) {
    static const std::map<std::string_view, std::pair<int, std::uint64_t>> infinities{
        {"e5m2", {1, 0x7c}},      {"f16", {2, 0x7c00}},      {"bf16", {2, 0x7f80}},
        {"f32", {4, 0x7f800000}}, {"tf32", {4, 0x7f800000}}, {"f64", {8, 0x7ff0000000000000}}};
    const auto found = infinities.find(type);
    if (found == infinities.end()) return "1, 0x7f";
    return fmt::format("{}, {:#x}", found->second.first, found->second.second + (kind == monitoring::nans ? 1 : 0));
}

std::string scan_functions(const PtxModule& module) {
    FunctionText text;
    text.define("scan", scan);
    text.define("opening", opening_of_scan);
    text.define("scan_memory", scan_memory_function);
    text.define("scan_factor", scan_factor_function);
    const bool loads_matrices = contains(module.text, "wmma.load") || contains(module.text, "ldmatrix");
    return (loads_matrices ? text.expand(scan_memory) : "") +
           (contains(module.text, "wgmma.mma_async") ? text.expand(scan_factor) : "");
}

}  // namespace gpudap::backend::probes
