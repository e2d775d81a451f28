#include "backend/cuda/probes/monitors/alarm_functions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backend/cuda/probes/compiler/module_state.hpp"

namespace gpudap::backend::probes {
namespace {

using helper::AlarmRecord;

constexpr std::string_view registers = R"(
.reg .pred %p, %q, %has, %any, %leads, %shared;
.reg .b32 %mask, %cause, %bits, %x, %y, %round;
.reg .b64 %host, %at, %wide, %end, %lane;
activemask.b32 %mask;
mov.u64 %record, 0;
mov.u32 %x, %lanemask_lt;
and.b32 %x, %x, %mask;
setp.eq.u32 %leads, %x, 0;
)";

/// This returns unless the adapter wants one of `%bits` in some lane that has a cause.
constexpr std::string_view ask_host = R"(
ld.volatile.global.u64 %host, [{state}+{host_memory}];
setp.eq.u64 %p, %host, 0;
@%p bra $done;
ld.volatile.global.u32 %x, [%host+{monitoring}];
and.b32 %x, %x, %bits;
setp.ne.and.u32 %has, %x, 0, %has;
vote.sync.any.pred %any, %has, %mask;
@!%any bra $done;
)";

/// The adapter frees records at each halt, and the warps that own them bring those halts about.
constexpr std::string_view claim_record = R"(
mov.u32 %round, %smid;
mov.u32 %x, %warpid;
mad.lo.u32 %round, %round, 7, %x;
$claim:
rem.u32 %x, %round, {record_count};
mad.wide.u32 %record, %x, {record_size}, %host;
add.u64 %record, %record, {alarms};
mov.u32 %x, {being_written};
@%leads atom.global.sys.cas.b32 %x, [%record], {free}, {being_written};
setp.eq.u32 %p, %x, {free};
vote.sync.any.pred %any, %p, %mask;
@%any bra $claimed;
add.u32 %round, %round, 1;
nanosleep.u32 200000;
bra $claim;
$claimed:
mov.u64 %wide, %globaltimer;
st.volatile.global.u64 [%record+{time}], %wide;
mov.u32 %x, %ctaid.x;
st.volatile.global.u32 [%record+{block}], %x;
mov.u32 %x, %ctaid.y;
st.volatile.global.u32 [%record+{block}+4], %x;
mov.u32 %x, %ctaid.z;
st.volatile.global.u32 [%record+{block}+8], %x;
mov.u64 %wide, %gridid;
st.volatile.global.u64 [%record+{launch}], %wide;
mov.u32 %x, %laneid;
mad.wide.u32 %lane, %x, {lane_size}, %record;
add.u64 %lane, %lane, {lanes};
mov.u32 %x, %tid.x;
st.volatile.global.u32 [%lane], %x;
mov.u32 %x, %tid.y;
st.volatile.global.u32 [%lane+4], %x;
mov.u32 %x, %tid.z;
st.volatile.global.u32 [%lane+8], %x;
selp.u32 %x, %cause, 0, %has;
st.volatile.global.u32 [%lane+{cause}], %x;
st.volatile.global.u64 [%lane+{address}], %address;
selp.u32 %x, 1, 0, %shared;
st.volatile.global.u32 [%lane+{is_shared}], %x;
st.volatile.global.u32 [%lane+{site}], %site;
)";

constexpr std::string_view classify_nan = R"(
and.b32 %x, %mode, {nans};
setp.ne.u32 %p, %x, 0;
setp.nan.and.f64 %is_nan, %result, %result, %p;
and.b32 %x, %mode, {cannot_make};
setp.ne.u32 %inherits, %x, 0;
setp.nan.or.f64 %inherits, %a, %b, %inherits;
setp.nan.or.f64 %inherits, %c, %d, %inherits;
)";

constexpr std::string_view classify_infinity = R"(
and.b32 %x, %mode, {infinities};
testp.infinite.f64 {makes}, %result;
setp.ne.and.u32 {makes}, %x, 0, {makes};
testp.finite.f64 %p, %a;
and.pred {makes}, {makes}, %p;
testp.finite.f64 %p, %b;
and.pred {makes}, {makes}, %p;
testp.finite.f64 %p, %c;
and.pred {makes}, {makes}, %p;
testp.finite.f64 %p, %d;
and.pred {makes}, {makes}, %p;
)";

/// A NaN that has only been met raises an alarm if it is the first of its launch. Each place raises one alarm of each
/// other cause, and each monitor one of that, since the kernels of a template share their lines. Two places that share
/// a word of `gpu_dap_raised` raise more, and neither is lost.
constexpr std::string_view judge_number = R"(
.weak .func (.reg .b64 %record) {judge_number}(.reg .b32 %site, .reg .b32 %place, .reg .b32 %mode, .reg .f64 %result,
    .reg .f64 %a, .reg .f64 %b, .reg .f64 %c, .reg .f64 %d)
{{
.reg .pred %is_nan, %inherits, %makes, %meets;
.reg .b64 %address;
{registers}
mov.b64 %address, %a;
isspacep.shared %shared, %address;
and.b32 %bits, %mode, {nans};
{classify_nan}
and.pred %meets, %is_nan, %inherits;
xor.pred %makes, %is_nan, %meets;
vote.sync.any.pred %any, %is_nan, %mask;
@!%any bra $infinity;

mov.u64 %wide, %gridid;
cvt.u32.u64 %y, %wide;
and.b32 %x, %y, 63;
mov.u64 %at, gpu_dap_launches_with_nan;
mad.wide.u32 %at, %x, 4, %at;
add.u32 %y, %y, 1;
ld.volatile.global.u32 %x, [%at];
setp.ne.u32 %p, %x, %y;
@%p st.volatile.global.u32 [%at], %y;
@%p membar.gl;
and.pred %meets, %meets, %p;
vote.sync.any.pred %any, %makes, %mask;
@!%any mov.pred %makes, %meets;
mov.pred %has, %makes;
selp.u32 %cause, {made_nan}, {met_nan}, %any;
bra $judged;

$infinity:
and.b32 %bits, %mode, {infinities};
{classify_infinity}
mov.u32 %cause, {made_infinity};

$judged:
vote.sync.any.pred %any, %has, %mask;
@!%any bra $done;
{callers_word}
ld.volatile.global.u32 %y, [%at];
and.b32 %x, %mode, {is_in_toolkit};
setp.ne.u32 %p, %x, 0;
selp.u32 %y, %y, 0, %p;
mad.lo.u32 %y, %y, 31, %place;
setp.eq.u32 %p, %cause, {met_nan};
@%p mad.lo.u32 %y, %y, 31, %site;
mad.lo.u32 %y, %y, 4, %cause;
mad.lo.u32 %cause, %mode, 65536, %cause;
mul.lo.u32 %x, %y, 0x9e3779b1;
shr.u32 %x, %x, 20;
mov.u64 %at, gpu_dap_raised;
mad.wide.u32 %at, %x, 4, %at;
ld.volatile.global.u32 %x, [%at];
setp.ne.and.u32 %has, %x, %y, %has;
vote.sync.any.pred %any, %has, %mask;
@!%any bra $done;
{ask_host}
mov.u32 %x, %y;
@%has atom.global.exch.b32 %x, [%at], %y;
setp.ne.u32 %p, %x, %y;
vote.sync.any.pred %any, %p, %mask;
@!%any bra $done;
{claim_record}
st.volatile.global.f64 [%lane+{values}], %result;
st.volatile.global.f64 [%lane+{values}+8], %a;
st.volatile.global.f64 [%lane+{values}+16], %b;
st.volatile.global.f64 [%lane+{values}+24], %c;
st.volatile.global.f64 [%lane+{values}+32], %d;
$done:
ret;
}}
)";

/// With no adapter left, a trap would end the program.
constexpr std::string_view must_wait = R"(
.weak .func (.reg .b32 %waits) {must_wait}(.reg .b64 %record)
{{
.reg .pred %p;
.reg .b32 %mask, %x;
.reg .b64 %host;
mov.u32 %waits, 0;
setp.eq.u64 %p, %record, 0;
@%p bra $done;
activemask.b32 %mask;
membar.sys;
ld.volatile.global.u64 %host, [{state}+{host_memory}];
ld.volatile.global.u32 %x, [%host+{monitoring}];
setp.ne.u32 %p, %x, 0;
ld.volatile.global.u32 %x, [%record];
setp.ne.and.u32 %p, %x, {answered}, %p;
vote.sync.any.pred %p, %p, %mask;
selp.u32 %waits, 1, 0, %p;
@%p bra $done;
mov.u32 %x, %laneid;
mad.wide.u32 %host, %x, {lane_size}, %record;
st.volatile.global.u32 [%host+{lanes}+{cause}], 0;
membar.sys;
bar.warp.sync %mask;
st.volatile.global.u32 [%record], {free};
$done:
ret;
}}
)";

constexpr std::string_view device_variables = R"(
.weak .global .align 4 .b8 gpu_dap_launches_with_nan[256];
.weak .global .align 4 .b8 gpu_dap_raised[16384];
.weak .global .align 4 .b8 {callers}[65536];
)";

}  // namespace

std::string callers_word_into(std::string_view address) {
    return fmt::format(
        "{{ .reg .b32 %sm, %slot;\nmov.u32 %sm, %smid;\nmov.u32 %slot, %warpid;\nmad.lo.u32 %slot, %sm, 64, %slot;\n"
        "and.b32 %slot, %slot, 16383;\nmov.u64 {0}, {1};\nmad.wide.u32 {0}, %slot, 4, {0}; }}",
        address, callers_variable);
}

std::string call(PtxWriter& writer, std::string_view function, PtxWriter::Operands arguments) {
    std::string result = writer.new_register(PtxWriter::Width::bits64);
    writer.write("call.uni", {"(" + result + ")", function, fmt::format("({})", fmt::join(arguments, ", "))});
    return result;
}

FunctionText text_for_alarms() {
    using Lane = AlarmRecord::Lane;
    using State = AlarmRecord::State;
    using Cause = AlarmRecord::Cause;
    const auto number = [](auto enumerator) { return static_cast<std::size_t>(enumerator); };
    FunctionText text;
    text.define({{"host_memory", offsetof(ModuleState, host_memory)},
                 {"monitoring", offsetof(GpuVisibleMemory, monitoring)},
                 {"alarms", offsetof(GpuVisibleMemory, alarms)},
                 {"record_count", std::tuple_size_v<decltype(GpuVisibleMemory::alarms)>},
                 {"record_size", sizeof(AlarmRecord)},
                 {"block", offsetof(AlarmRecord, block)},
                 {"launch", offsetof(AlarmRecord, launch)},
                 {"time", offsetof(AlarmRecord, time)},
                 {"lanes", offsetof(AlarmRecord, lanes)},
                 {"lane_size", sizeof(Lane)},
                 {"cause", offsetof(Lane, cause)},
                 {"address", offsetof(Lane, address)},
                 {"is_shared", offsetof(Lane, is_shared)},
                 {"site", offsetof(Lane, site)},
                 {"values", offsetof(Lane, values)},
                 {"free", number(State::free)},
                 {"being_written", number(State::being_written)},
                 {"answered", number(State::answered)},
                 {"made_nan", number(Cause::made_nan)},
                 {"met_nan", number(Cause::met_nan)},
                 {"made_infinity", number(Cause::made_infinity)},
                 {"nans", monitoring::nans},
                 {"infinities", monitoring::infinities},
                 {"cannot_make", number_mode::cannot_make},
                 {"is_in_toolkit", number_mode::is_in_toolkit}});
    text.define("state", ModuleState::symbol);
    text.define("registers", registers);
    text.define("ask_host", ask_host);
    text.define("claim_record", claim_record);
    return text;
}

FunctionText text_for_numbers(std::string_view makes_infinity) {
    FunctionText text = text_for_alarms();
    text.define("judge_number", judge_number_function);
    text.define("makes", makes_infinity);
    text.define("classify_nan", classify_nan);
    text.define("classify_infinity", classify_infinity);
    return text;
}

std::string alarm_functions() {
    FunctionText text = text_for_numbers("%has");
    text.define("callers", callers_variable);
    text.define("must_wait", must_wait_function);
    text.define_as_it_is("callers_word", callers_word_into("%at"));
    return text.expand(device_variables) + text.expand(judge_number) + text.expand(must_wait);
}

}  // namespace gpudap::backend::probes
