#include "backend/cuda/probes/monitors/load_log.hpp"

#include <fmt/format.h>

#include "backend/cuda/probes/monitors/alarm_functions.hpp"

namespace gpudap::backend::probes {
namespace {

// A log has a mark of 8 bytes, a count, a word that says whether any entry is a float's, and a ring of entries.
// An entry has an address from bit 15 up. Below that come `%is_unsure`, `is_float`, half the size in three bits, and
// the ten bits of the key that can differ.
constexpr std::size_t entry_count = 32;

/// All threads of a launch have their log at one local address. The mark is that address and the launch's number.
constexpr std::string_view find_mark = R"(
mov.u64 %wide, %gridid;
cvt.u32.u64 %launch, %wide;
add.u32 %launch, %launch, 1;
and.b32 %x, %launch, 1023;
mov.u64 %at, gpu_dap_load_logs;
mad.wide.u32 %at, %x, 8, %at;
)";

constexpr std::string_view open_log = R"(
.local .align 8 .b8 {log}[{log_size}];
{{
.reg .pred %p;
.reg .b32 %launch, %x;
.reg .b64 %wide, %at, %mark;
{find_mark}
mov.u64 %wide, {log};
cvt.u32.u64 %x, %wide;
mov.b64 %mark, {{%x, %launch}};
st.local.u64 [{log}], %mark;
st.local.u64 [{log}+8], 0;
ld.global.u64 %wide, [%at];
setp.ne.u64 %p, %wide, %mark;
@%p st.volatile.global.u64 [%at], %mark;
}}
)";

/// This goes to `$unlogged` if a much later launch has taken the mark's place, and to `$done` if no lane has a key.
constexpr std::string_view find_log = R"(
.reg .pred %p, %any, %has, %is_unsure;
.reg .b32 %mask, %launch, %x, %count, %left, %size, %wanted;
.reg .b64 %wide, %at, %mark, %log, %entry, %found;
activemask.b32 %mask;
mov.u64 %found, 0;
mov.pred %is_unsure, 0;
setp.ge.u32 %has, %nan, {least_with_key};
vote.sync.any.pred %any, %has, %mask;
@!%any bra $done;
{find_mark}
ld.global.u64 %mark, [%at];
mov.b64 {{%count, %x}}, %mark;
cvt.u64.u32 %log, %count;
setp.ne.u32 %p, %x, %launch;
@!%p ld.local.u64 %wide, [%log];
setp.ne.or.u64 %p, %wide, %mark, %p;
vote.sync.any.pred %any, %p, %mask;
@%any bra $unlogged;
ld.local.u32 %count, [%log+8];
)";

/// This finds the latest entry with the key of `%nan`. Only the first NaN of a launch needs an address.
constexpr std::string_view search = R"(
sub.u32 %x, %launch, 1;
and.b32 %x, %x, 63;
mov.u64 %at, gpu_dap_launches_with_nan;
mad.wide.u32 %at, %x, 4, %at;
ld.global.u32 %x, [%at];
setp.ne.and.u32 %p, %x, %launch, %has;
ld.local.u32 %x, [%log+12];
or.b32 %x, %x, %nan;
and.b32 %x, %x, {is_float};
setp.ne.and.u32 %p, %x, 0, %p;
min.u32 %left, %count, {entry_count};
selp.u32 %left, %left, 0, %p;
bfe.u32 %size, %nan, {size_shift}, 4;
bfe.u32 %wanted, %nan, {key_shift}, 10;
$next:
setp.ne.u32 %p, %left, 0;
vote.sync.any.pred %any, %p, %mask;
@!%any bra $searched;
{{
.reg .pred %q;
.reg .b32 %bits, %y;
.reg .b64 %start;
@%p sub.u32 %left, %left, 1;
sub.u32 %count, %count, 1;
rem.u32 %x, %count, {entry_count};
mad.wide.u32 %at, %x, 8, %log;
ld.local.u64 %entry, [%at+16];
cvt.u32.u64 %bits, %entry;
and.b32 %x, %bits, 1023;
setp.eq.and.u32 %p, %x, %wanted, %p;
shr.u32 %x, %bits, 5;
or.b32 %x, %x, %nan;
and.b32 %x, %x, {is_float};
setp.ne.and.u32 %p, %x, 0, %p;
shr.u64 %start, %entry, 15;
bfe.u32 %x, %bits, 10, 3;
add.u32 %x, %x, %x;
min.u32 %x, %x, %size;
cvt.u32.u64 %y, %start;
add.u32 %y, %y, 2;
rem.u32 %y, %y, %x;
setp.eq.u32 %q, %y, 0;
sub.u32 %x, %x, 2;
cvt.u64.u32 %wide, %x;
@%q sub.u64 %start, %start, %wide;
setp.eq.and.u64 %q, %found, 0, %p;
@%q mov.u64 %found, %start;
xor.b64 %start, %start, %found;
cvt.u64.u32 %wide, %size;
setp.ge.u64 %q, %start, %wide;
and.b32 %x, %bits, 16384;
setp.ne.or.u32 %q, %x, 0, %q;
@%p or.pred %is_unsure, %is_unsure, %q;
}}
bra $next;
$searched:
)";

/// This logs `%added` at the address `%found` where `%has` holds.
constexpr std::string_view append = R"(
bfe.u32 %wanted, %added, {key_shift}, 10;
bfe.u32 %x, %added, {half_size_shift}, 3;
mad.lo.u32 %wanted, %x, 1024, %wanted;
and.b32 %x, %added, {is_float};
setp.ne.and.u32 %p, %x, 0, %has;
@%p st.local.u32 [%log+12], %x;
mad.lo.u32 %wanted, %x, 32, %wanted;
@%is_unsure add.u32 %wanted, %wanted, 16384;
shl.b64 %entry, %found, 15;
mad.wide.u32 %entry, %wanted, 1, %entry;
ld.local.u32 %count, [%log+8];
rem.u32 %x, %count, {entry_count};
mad.wide.u32 %at, %x, 8, %log;
@%has st.local.u64 [%at+16], %entry;
add.u32 %count, %count, 1;
@%has st.local.u32 [%log+8], %count;
$unlogged:
$done:
ret;
)";

constexpr std::string_view functions = R"(
.weak .global .align 8 .b8 gpu_dap_load_logs[8192];
.weak .func (.reg .b64 %unused) {log_load}(.reg .b64 %address, .reg .b32 %nan)
{{
.reg .b32 %added;
mov.u64 %unused, 0;
{find_log}
mov.u32 %added, %nan;
mov.u64 %found, %address;
{append}
}}
.weak .func (.reg .b64 %unused) {log_conversion}(.reg .b32 %nan, .reg .b32 %added)
{{
mov.u64 %unused, 0;
{find_log}
{search}
setp.ne.u64 %has, %found, 0;
{append}
}}
.weak .func (.reg .b64 %record) {judge_use}(.reg .b32 %site, .reg .b32 %place, .reg .b32 %nan, .reg .f64 %result,
    .reg .f64 %a, .reg .f64 %b, .reg .f64 %c, .reg .f64 %d)
{{
.reg .b32 %mode;
.reg .f64 %first;
mov.u32 %mode, %nan;
mov.f64 %first, %a;
{find_log}
{search}
setp.ne.u64 %p, %found, 0;
@%p mov.b64 %first, %found;
@%p or.b32 %mode, %mode, {is_traced};
@%is_unsure or.b32 %mode, %mode, {is_unsure};
and.b32 %x, %nan, {must_be_logged};
setp.ne.u32 %any, %x, 0;
@%p mov.pred %any, 0;
@%any mov.u32 %mode, 0;
bra $done;
$unlogged:
and.b32 %x, %nan, {is_float};
setp.eq.and.u32 %p, %x, 0, %has;
@%p mov.u32 %mode, 0;
$done:
mov.u64 %record, 0;
setp.ne.u32 %p, %mode, 0;
vote.sync.any.pred %any, %p, %mask;
@!%any bra $judged;
call.uni (%record), {judge_number}, (%site, %place, %mode, %result, %first, %b, %c, %d);
$judged:
ret;
}}
)";

}  // namespace

std::string load_log_functions() {
    static_assert(sought_nan::is_float << 5 == 1U << 13, "An entry has this bit five places higher.");
    FunctionText text;
    text.define({{"entry_count", entry_count},
                 {"is_float", sought_nan::is_float},
                 {"must_be_logged", sought_nan::must_be_logged},
                 {"size_shift", sought_nan::size_shift},
                 {"half_size_shift", sought_nan::size_shift + 1},
                 {"key_shift", sought_nan::key_shift},
                 {"least_with_key", 1U << sought_nan::key_shift},
                 {"is_traced", number_mode::is_traced | number_mode::cannot_make},
                 {"is_unsure", number_mode::is_unsure}});
    text.define("log_load", log_load_function);
    text.define("log_conversion", log_conversion_function);
    text.define("judge_use", judge_use_function);
    text.define("judge_number", judge_number_function);
    text.define("find_mark", find_mark);
    text.define("find_log", find_log);
    text.define("search", search);
    text.define("append", append);
    return text.expand(functions);
}

std::string opening_of_load_log(const PtxFunction& kernel) {
    FunctionText text;
    text.define({{"log_size", 16 + (8 * entry_count)}});
    text.define("log", fmt::format("gpu_dap_load_log_{}", kernel.first));
    text.define("find_mark", find_mark);
    return text.expand(open_log);
}

}  // namespace gpudap::backend::probes
