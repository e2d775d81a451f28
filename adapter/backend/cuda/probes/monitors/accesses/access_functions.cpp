#include "backend/cuda/probes/monitors/accesses/access_functions.hpp"

#include "backend/cuda/probes/compiler/module_state.hpp"
#include "backend/cuda/probes/monitors/accesses/bulk_copy.hpp"
#include "backend/cuda/probes/monitors/accesses/factor_monitors.hpp"
#include "backend/cuda/probes/monitors/accesses/tensor_map.hpp"
#include "backend/cuda/probes/monitors/accesses/texture_monitors.hpp"
#include "backend/cuda/probes/monitors/function_text.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

/// This clears `%p` unless the `%length` bytes from `%first` on may touch a watch.
constexpr std::string_view quick_filter = R"(
ld.volatile.global.v2.u32 {{%x, %y}}, [{state}+{filter}];
cvt.u64.u32 %wide, %x;
sub.u64 %wide, %first, %wide;
add.u64 %wide, %wide, %length;
and.b64 %wide, %wide, {filter_mask};
cvt.u64.u32 %end, %y;
add.u64 %end, %end, %length;
setp.lt.u64 %p, %wide, %end;
)";

constexpr std::string_view space_without_clusters = R"(
isspacep.shared %shared, %address;
mov.u32 %targets, 1;
)";

constexpr std::string_view space_with_clusters = R"(
isspacep.shared::cluster %shared, %address;
mov.u32 %x, 0;
@%shared getctarank.u64 %x, %address;
setp.eq.u32 %p, %targets, 0;
@%p shl.b32 %targets, 1, %x;
)";

/// Each of these adds one coordinate of the watch's block to its `%rank` in this thread's cluster, and clears `%p` if
/// the block is not in that cluster.
constexpr std::string_view rank_without_clusters = R"(
ld.volatile.global.u32 %x, [%at+{watch_block}+{axis_offset}];
mov.u32 %y, %ctaid.{axis};
setp.eq.and.u32 %p, %x, %y, %p;
)";

constexpr std::string_view rank_with_clusters = R"(
ld.volatile.global.u32 %x, [%at+{watch_block}+{axis_offset}];
mov.u32 %y, %ctaid.{axis};
sub.u32 %x, %x, %y;
mov.u32 %y, %cluster_ctaid.{axis};
add.u32 %x, %x, %y;
mov.u32 %y, %cluster_nctaid.{axis};
setp.lt.and.u32 %p, %x, %y, %p;
mad.lo.u32 %rank, %rank, %y, %x;
)";

/// This adds to `%touched` a bit for each watch that those bytes touch.
constexpr std::string_view compare_watches = R"(
add.u64 %end, %first, %length;
mov.u64 %at, {state};
add.u64 %at, %at, {watches};
mov.u32 %round, 1;
$next_watch:
ld.volatile.global.u32 %x, [%at+{watch_accesses}];
and.b32 %x, %x, %bits;
setp.ne.u32 %p, %x, 0;
ld.volatile.global.u64 %start, [%at];
ld.volatile.global.u64 %wide, [%at+{watch_size}];
setp.ne.and.u64 %p, %wide, 0, %p;
setp.lt.and.u64 %p, %start, %end, %p;
add.u64 %wide, %wide, %start;
setp.lt.and.u64 %p, %first, %wide, %p;
@!%p bra $not_this;
ld.volatile.global.u32 %x, [%at+{watch_is_shared}];
selp.u32 %y, 1, 0, %shared;
setp.eq.u32 %p, %x, %y;
@!%shared bra $compared;
mov.u32 %rank, 0;
{rank_z}{rank_y}{rank_x}
shr.u32 %x, %targets, %rank;
and.b32 %x, %x, 1;
setp.ne.and.u32 %p, %x, 0, %p;
$compared:
@%p or.b32 %touched, %touched, %round;
$not_this:
add.u64 %at, %at, {watch_step};
shl.b32 %round, %round, 1;
setp.lt.u32 %p, %round, 1 << {watch_count};
@%p bra $next_watch;
)";

constexpr std::string_view opening = R"(
.reg .b32 %touched, %targets, %rank;
.reg .b64 %first, %length, %start;
{registers}
mov.u32 %bits, %accesses;
mov.u32 %cause, {access};
mov.u32 %touched, 0;
)";

constexpr std::string_view raise_if_touched = R"(
$compared_all:
setp.ne.u32 %has, %touched, 0;
vote.sync.any.pred %any, %has, %mask;
@!%any bra $done;
{ask_host}
{claim_record}
st.volatile.global.u32 [%lane+{touched}], %touched;
st.volatile.global.u64 [%lane+{size}], %size;
)";

constexpr std::string_view judge_access = R"(
.weak .func (.reg .b64 %record) {judge_access}(.reg .b32 %site, .reg .b32 %accesses, .reg .b64 %address,
    .reg .b64 %size, .reg .b32 %multicast)
{{
{opening}
mov.u32 %targets, %multicast;
{space}
and.b64 %wide, %address, {filter_mask};
selp.b64 %first, %wide, %address, %shared;
mov.u64 %length, %size;
{quick_filter}
@!%p bra $compared_all;
{compare_watches}
{raise_if_touched}
$done:
ret;
}}
)";

constexpr std::string_view note_bytes_function = "gpu_dap_note_bytes";
constexpr std::string_view note_bytes = R"(
.weak .func (.reg .b64 %same) {note_bytes}(.reg .b64 %record, .reg .b64 %address, .reg .b64 %size)
{{
.reg .pred %p;
.reg .b32 %mask, %x;
.reg .b64 %lane, %index, %at;
activemask.b32 %mask;
mov.u64 %same, %record;
mov.u32 %x, %laneid;
mad.wide.u32 %lane, %x, {lane_size}, %record;
mov.u64 %index, 0;
$next_byte:
setp.ge.u64 %p, %index, %size;
setp.eq.or.u64 %p, %record, 0, %p;
setp.eq.or.u64 %p, %address, 0, %p;
@%p bra $done;
add.u64 %at, %address, %index;
ld.volatile.u8 %x, [%at];
add.u64 %at, %lane, %index;
st.volatile.global.u8 [%at+{lanes}+{values}], %x;
st.volatile.global.u8 [%at+{lanes}+{values}+{widest_access}], %x;
add.u64 %index, %index, 1;
bra $next_byte;
$done:
bar.warp.sync %mask;
ret;
}}
)";

/// `TensorMap` names these fields. The constant holds the logarithm of each type's size.
constexpr std::string_view read_map = R"(
ld.u32 %form, [%map+8];
ld.u32 %steps, [%map+52];
ld.u32 %boxes, [%map+56];
bfe.u32 %x, %form, 7, 4;
shl.b32 %x, %x, 1;
bfe.u32 %x, 0x1e9fa4, %x, 2;
shl.b64 %element, 1, %x;
bfe.u32 %x, %steps, 24, 8;
add.u32 %x, %x, 1;
cvt.u64.u32 %box, %x;
mov.u64 %step, 1;
)";

constexpr std::string_view read_outer_box = R"(
bfe.u32 %x, %boxes, 8 * {outer}, 8;
add.u32 %x, %x, 1;
cvt.u64.u32 %box, %x;
bfe.u32 %x, %steps, 3 * {dimension}, 3;
add.u32 %x, %x, 1;
cvt.u64.u32 %step, %x;
)";

constexpr std::string_view multiply_by_rows = R"(
{read_outer_box}
sub.u64 %box, %box, 1;
div.u64 %box, %box, %step;
mad.lo.u64 %size, %size, %box, %size;
)";

/// A swizzle gives each row its whole width, however little of that is used.
constexpr std::string_view box_size = R"(
.weak .func (.reg .b64 %size) {box_size}(.reg .b64 %map, .reg .b32 %mode)
{{
.reg .pred %p;
.reg .b32 %x, %form, %steps, %boxes;
.reg .b64 %element, %box, %step;
mov.u64 %size, 0;
setp.eq.u64 %p, %map, 0;
@%p bra $done;
{read_map}
mul.lo.u64 %size, %element, %box;
bfe.u32 %x, %form, 13, 2;
shl.b64 %box, 16, %x;
max.u64 %size, %size, %box;
setp.eq.u32 %p, %mode, {tile};
@%p bra $tile;
ld.u32 %x, [%map+60];
and.b32 %x, %x, 1023;
setp.eq.u32 %p, %mode, {four_rows};
selp.u32 %x, 3, %x, %p;
cvt.u64.u32 %box, %x;
mad.lo.u64 %size, %size, %box, %size;
bra $done;
$tile:
{multiply_by_rows}
$done:
ret;
}}
)";

constexpr std::string_view read_outer_stride = R"(
{read_outer_box}
ld.u32 %x, [%map+12+4*{outer}];
ld.u32 %y, [%map+28];
bfe.u32 %y, %y, 4 * {outer}, 4;
mov.b64 %stride{dimension}, {{%x, %y}};
shl.b64 %stride{dimension}, %stride{dimension}, 4;
)";

/// A box may reach over either end of the tensor. Where its rows cannot be told, all of the tensor stands for them.
/// A row is written in whole pieces of 16 bytes, even past its end, and `%spare` is one less than the elements of one.
constexpr std::string_view clip_to_tensor = R"(
ld.u32 %x, [%map+32+4*{dimension}];
or.b32 %x, %x, %spare;
mov.u32 %spare, 0;
cvt.u64.u32 %end, %x;
add.u64 %end, %end, 1;
cvt.s64.s32 %start, %c{dimension};
@!%is_exact mov.u64 %start, 0;
@!%is_exact mov.u64 %box, %end;
@!%is_exact mov.u64 %step, 1;
sub.s64 %end, %end, %start;
min.s64 %end, %end, %box;
neg.s64 %wide, %start;
max.s64 %wide, %wide, 0;
add.s64 %wide, %wide, %step;
sub.s64 %wide, %wide, 1;
div.s64 %wide, %wide, %step;
mad.lo.s64 %start, %wide, %step, %start;
mad.lo.s64 %address, %start, %stride{dimension}, %address;
add.s64 %end, %end, %step;
sub.s64 %end, %end, 1;
div.s64 %end, %end, %step;
sub.s64 %count{dimension}, %end, %wide;
setp.le.s64 %p, %count{dimension}, 0;
@%p bra $compared_all;
mul.lo.u64 %stride{dimension}, %stride{dimension}, %step;
sub.u64 %wide, %count{dimension}, 1;
mad.lo.u64 %length, %wide, %stride{dimension}, %length;
)";

constexpr std::string_view go_to_row = R"(
rem.u64 %wide, %start, %count{dimension};
mad.lo.u64 %first, %wide, %stride{dimension}, %first;
div.u64 %start, %start, %count{dimension};
)";

constexpr std::string_view judge_box = R"(
.weak .func (.reg .b64 %record) {judge_box}(.reg .b32 %site, .reg .b32 %accesses, .reg .b64 %map, .reg .b32 %mode,
    .reg .b32 %c0, .reg .b32 %c1, .reg .b32 %c2, .reg .b32 %c3, .reg .b32 %c4)
{{
.reg .pred %is_exact;
.reg .b32 %form, %steps, %boxes, %spare;
.reg .b64 %address, %size, %element, %box, %step, %row, %count<5>, %stride<5>;
{opening}
setp.ne.u32 %shared, %cause, %cause;
mov.u32 %targets, 0;
mov.u64 %address, 0;
setp.eq.u64 %p, %map, 0;
@%p bra $compared_all;
ld.u64 %address, [%map];
{read_map}
cvt.u32.u64 %x, %element;
div.u32 %spare, 15, %x;
bfe.u32 %x, %form, 11, 2;
setp.eq.u32 %is_exact, %x, 0;
bfe.u32 %x, %form, 7, 4;
setp.le.and.u32 %is_exact, %x, {last_type_of_whole_bytes}, %is_exact;
setp.eq.and.u32 %is_exact, %mode, {tile}, %is_exact;
mov.u64 %stride0, %element;
mov.u64 %length, %element;
{clip_all}
mov.u64 %first, %address;
{quick_filter}
@!%p bra $compared_all;
mul.lo.u64 %size, %count0, %element;
selp.b64 %size, %size, %length, %is_exact;
mov.u64 %length, %size;
mov.u64 %row, 0;
$next_row:
mov.u64 %first, %address;
mov.u64 %start, %row;
{go_to_row}
setp.ne.u64 %p, %start, 0;
@%p bra $compared_all;
{quick_filter}
@!%p bra $not_this_row;
{compare_watches}
$not_this_row:
add.u64 %row, %row, 1;
@%is_exact bra $next_row;
{raise_if_touched}
$done:
ret;
}}
)";

std::string for_outer_dimensions(FunctionText& text, const std::string& part) {
    std::string all;
    for (std::size_t dimension = 1; dimension < most_tensor_dimensions; ++dimension) {
        text.define({{"dimension", dimension}, {"outer", dimension - 1}});
        text.define("read_outer_box", read_outer_box);
        all += text.expand(part);
    }
    return all;
}

std::string box_functions(FunctionText& text) {
    text.define({{"dimension", 0},
                 {"last_type_of_whole_bytes", TensorMap::types.size() - 1},
                 {"tile", static_cast<std::size_t>(BulkCopy::Mode::tile)},
                 {"four_rows", static_cast<std::size_t>(BulkCopy::Mode::four_rows)}});
    text.define("box_size", box_size_function);
    text.define("judge_box", judge_box_function);
    text.define("read_map", read_map);
    const std::string innermost = text.expand(clip_to_tensor);
    text.define_as_it_is("clip_all",
                         innermost + for_outer_dimensions(text, std::string(read_outer_stride).append(clip_to_tensor)));
    text.define_as_it_is("multiply_by_rows", for_outer_dimensions(text, std::string(multiply_by_rows)));
    text.define_as_it_is("go_to_row", for_outer_dimensions(text, std::string(go_to_row)));
    return text.expand(box_size) + text.expand(judge_box);
}

}  // namespace

std::string judge_read(PtxWriter& writer, const std::string& monitor, const std::string& address,
                       const std::string& size) {
    const std::string bits =
        writer.compute(PtxWriter::Width::bits32, "selp.b32",
                       {std::to_string(monitoring::reads), "0", writer.test("setp.ne.u64", {address, "0"})});
    return call(writer, note_bytes_function,
                {call(writer, judge_access_function, {monitor, bits, address, size, "0"}), address, size});
}

std::string is_shared_memory_watched(PtxWriter& writer) {
    constexpr std::size_t offset = offsetof(ModuleState, watches) + offsetof(helper::WatchTable, has_shared);
    return writer.test("setp.ne.u32", {read_state(writer, offset), "0"});
}

std::string lane_in(PtxWriter& writer, const std::string& record) {
    using helper::AlarmRecord;
    const std::string lanes =
        writer.compute(PtxWriter::Width::bits64, "add.u64", {record, std::to_string(offsetof(AlarmRecord, lanes))});
    const std::string lane = writer.compute(PtxWriter::Width::bits32, "mov.u32", {"%laneid"});
    return writer.compute(PtxWriter::Width::bits64, "mad.wide.u32",
                          {lane, std::to_string(sizeof(AlarmRecord::Lane)), lanes});
}

std::string access_functions(const PtxModule& module) {
    using helper::Watch;
    using helper::WatchTable;
    FunctionText text = text_for_alarms();
    text.define({{"filter", offsetof(ModuleState, watches)},
                 {"filter_mask", WatchTable::filter_mask},
                 {"watches", offsetof(ModuleState, watches) + offsetof(WatchTable, watches)},
                 {"widest_access", WatchTable::widest_access},
                 {"watch_count", most_watches},
                 {"watch_step", sizeof(Watch)},
                 {"watch_size", offsetof(Watch, size)},
                 {"watch_block", offsetof(Watch, block)},
                 {"watch_accesses", offsetof(Watch, accesses)},
                 {"watch_is_shared", offsetof(Watch, is_shared)},
                 {"touched", offsetof(helper::AlarmRecord::Lane, watches)},
                 {"size", offsetof(helper::AlarmRecord::Lane, size)},
                 {"access", static_cast<std::size_t>(helper::AlarmRecord::Cause::access)}});
    const bool has_clusters = module.architecture >= 90;
    for (const char axis : {'x', 'y', 'z'}) {
        text.define({{"axis_offset", sizeof(std::uint32_t) * static_cast<std::size_t>(axis - 'x')}});
        text.define("axis", std::string(1, axis));
        text.define(std::string("rank_") + axis, has_clusters ? rank_with_clusters : rank_without_clusters);
    }
    text.define("space", has_clusters ? space_with_clusters : space_without_clusters);
    text.define("judge_access", judge_access_function);
    text.define("note_bytes", note_bytes_function);
    text.define("opening", opening);
    text.define("quick_filter", quick_filter);
    text.define("compare_watches", compare_watches);
    text.define("raise_if_touched", raise_if_touched);
    const std::string for_indirect_reads = factor_functions(module) + texture_functions(module);
    return text.expand(judge_access) + (for_indirect_reads.empty() ? "" : text.expand(note_bytes)) +
           for_indirect_reads + (contains(module.text, ".bulk.tensor") ? box_functions(text) : "");
}

}  // namespace gpudap::backend::probes
