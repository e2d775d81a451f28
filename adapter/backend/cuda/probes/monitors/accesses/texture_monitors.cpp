#include "backend/cuda/probes/monitors/accesses/texture_monitors.hpp"

#include <fmt/format.h>

#include "backend/cuda/probes/compiler/module_state.hpp"
#include "backend/cuda/probes/monitors/accesses/access_functions.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

using helper::Texture;
using Width = PtxWriter::Width;

constexpr std::string_view find_texel_function = "gpu_dap_find_texel";
/// No address reaches these bits of that function's result, which hold the texel's size.
constexpr int bits_below_texel_size = 56;

/// This turns a coordinate into an index, as the programming guide says a fetch does. A filter weighs two neighbours in
/// 256ths, and one with no weight is not read.
constexpr std::string_view find_index = R"(
ld.global.u32 %count, [%at+{size}];
ld.global.u8 %edge, [%at+{edge}];
bfe.u32 %second, %corner, {axis}, 1;
mov.b32 %index{axis}, %place{axis};
mov.u32 %weight, 0;
@%is_whole bra $has_index{axis};
mov.b32 %real, %place{axis};
cvt.rn.f32.u32 %scale, %count;
@%is_normalised mul.rn.f32 %real, %real, %scale;
cvt.rmi.s32.f32 %index{axis}, %real;
@!%filters bra $has_index{axis};
fma.rn.f32 %real, %real, 0f43800000, 0fC3000000;
cvt.rni.s32.f32 %weight, %real;
shr.s32 %index{axis}, %weight, 8;
and.b32 %weight, %weight, 255;
$has_index{axis}:
setp.eq.u32 %p, %weight, 0;
setp.ne.and.u32 %p, %second, 0, %p;
@%p bra $done;
add.s32 %index{axis}, %index{axis}, %second;
setp.ge.u32 %p, %index{axis}, %count;
@!%p bra $is_inside{axis};
setp.eq.u32 %p, %edge, {border};
@%p bra $done;
sub.s32 %last, %count, 1;
setp.eq.u32 %p, %edge, {clamp};
@%p max.s32 %index{axis}, %index{axis}, 0;
@%p min.s32 %index{axis}, %index{axis}, %last;
setp.eq.u32 %p, %edge, {mirror};
@%p shl.b32 %count, %count, 1;
rem.s32 %index{axis}, %index{axis}, %count;
add.s32 %index{axis}, %index{axis}, %count;
rem.s32 %index{axis}, %index{axis}, %count;
setp.gt.s32 %p, %index{axis}, %last;
sub.s32 %count, %count, 1;
@%p sub.s32 %index{axis}, %count, %index{axis};
$is_inside{axis}:
)";

/// The result is 0 if the texture is not listed, or if the fetch has no texel at that corner of its square. The table
/// is in the host's memory, but a texture does not change while it is in use, and so may be read through the caches.
constexpr std::string_view find_texel = R"(
.weak .func (.reg .b64 %texel) {find_texel}(.reg .b64 %key, .reg .b32 %place0, .reg .b32 %place1,
    .reg .b32 %are_integers, .reg .b32 %corner)
{{
.reg .pred %p, %is_whole, %is_normalised, %filters;
.reg .b32 %mask, %count, %edge, %second, %weight, %last, %index<2>;
.reg .f32 %real, %scale;
.reg .b64 %table, %at, %wide;
activemask.b32 %mask;
mov.u64 %texel, 0;
ld.global.u64 %table, [{state}+{host_memory}];
setp.eq.u64 %p, %table, 0;
setp.eq.or.u64 %p, %key, 0, %p;
@%p bra $done;
add.u64 %table, %table, {textures};
ld.global.u32 %count, [%table];
$next_slot:
setp.eq.u32 %p, %count, 0;
@%p bra $done;
sub.u32 %count, %count, 1;
cvt.u32.u64 %last, %key;
add.u32 %last, %last, %count;
rem.u32 %last, %last, {slot_count};
mad.wide.u32 %at, %last, {texture_step}, %table;
add.u64 %at, %at, {slots};
ld.global.u64 %wide, [%at];
setp.ne.u64 %p, %wide, %key;
@%p bra $next_slot;
setp.ne.u32 %is_whole, %are_integers, 0;
ld.global.u8 %count, [%at+{is_normalised}];
setp.ne.u32 %is_normalised, %count, 0;
ld.global.u8 %count, [%at+{filters}];
setp.ne.u32 %filters, %count, 0;
{find_indices}
ld.global.u64 %texel, [%at+{start}];
ld.global.u32 %count, [%at+{pitch}];
mad.wide.u32 %texel, %index1, %count, %texel;
ld.global.u8 %count, [%at+{texel_size}];
mad.wide.u32 %texel, %index0, %count, %texel;
cvt.u64.u32 %wide, %count;
shl.b64 %wide, %wide, {bits_below_size};
or.b64 %texel, %texel, %wide;
$done:
bar.warp.sync %mask;
ret;
}}
)";

std::string passes_texture_filter(PtxWriter& writer, const std::string& key) {
    const std::string filter =
        read_state(writer, offsetof(ModuleState, watches) + offsetof(helper::WatchTable, texture_filter));
    const std::string bit =
        writer.compute(Width::bits32, "and.b32", {writer.compute(Width::bits32, "cvt.u32.u64", {key}), "31"});
    return writer.test("setp.ne.u32", {writer.compute(Width::bits32, "bfe.u32", {filter, bit, "1"}), "0"});
}

}  // namespace

// Only a texture of one or two dimensions can lie in a buffer. Any other is in an array, which has no address.
void monitor_texture_fetch(FunctionEditor& editor) {
    const InstructionParts& parts = editor.parts();
    const bool has_rows = contains(parts.opcode, ".2d.");
    if (parts.name() != "tex" || (!has_rows && !contains(parts.opcode, ".1d."))) return;
    const std::vector<std::string_view> words = words_of(parts.operands.at(1));
    if (editor.module().find_symbol(words.at(0)) != nullptr) return;
    const std::string_view list = parts.operands[1].substr(parts.operands[1].find('{'));
    const std::vector<std::string_view> places = elements_of(list.substr(0, list.find('}') + 1));

    PtxWriter& writer = editor.writer();
    const std::string first_key =
        writer.compute(Width::bits64, "ld.global.u64", {place_in_state(offsetof(ModuleState, first_texture_key))});
    const std::string key = writer.compute(Width::bits64, "add.u64", {words[0], first_key});
    const std::string x = writer.compute(Width::bits32, "mov.b32", {places.at(0)});
    const std::string y = has_rows ? writer.compute(Width::bits32, "mov.b32", {places.at(1)}) : "0";
    const bool are_integers = parts.opcode.ends_with(".s32");
    const std::string is_suspect = writer.both(editor.guard(), passes_texture_filter(writer, key));
    const std::string monitor = editor.add({.subject = Monitor::Subject::read, .form = Monitor::Form::texel});
    editor.raise_for_each(is_suspect, are_integers ? 1 : 4, [&](const std::string& corner) {
        const std::string wanted = writer.compute(Width::bits64, "selp.b64", {key, "0", is_suspect});
        const std::string texel = call(writer, find_texel_function, {wanted, x, y, are_integers ? "1" : "0", corner});
        return judge_read(writer, monitor,
                          writer.compute(Width::bits64, "bfe.u64", {texel, "0", std::to_string(bits_below_texel_size)}),
                          writer.compute(Width::bits64, "shr.u64", {texel, std::to_string(bits_below_texel_size)}));
    });
}

std::string texture_functions(const PtxModule& module) {
    if (!contains(module.text, "tex.")) return {};
    FunctionText text = text_for_alarms();
    text.define({{"textures", offsetof(GpuVisibleMemory, textures)},
                 {"slots", offsetof(helper::TextureTable, slots)},
                 {"slot_count", std::tuple_size_v<decltype(helper::TextureTable::slots)>},
                 {"texture_step", sizeof(Texture)},
                 {"start", offsetof(Texture, start)},
                 {"pitch", offsetof(Texture, pitch)},
                 {"texel_size", offsetof(Texture, texel_size)},
                 {"is_normalised", offsetof(Texture, is_normalised)},
                 {"filters", offsetof(Texture, filters)},
                 {"clamp", static_cast<std::size_t>(Texture::Edge::clamp)},
                 {"mirror", static_cast<std::size_t>(Texture::Edge::mirror)},
                 {"border", static_cast<std::size_t>(Texture::Edge::border)},
                 {"bits_below_size", bits_below_texel_size}});
    std::string indices;
    for (const std::size_t axis : {0, 1}) {
        text.define({{"axis", axis},
                     {"size", offsetof(Texture, sizes) + (axis * sizeof(std::uint32_t))},
                     {"edge", offsetof(Texture, edges) + axis}});
        indices += text.expand(find_index);
    }
    text.define_as_it_is("find_indices", indices);
    text.define("find_texel", find_texel_function);
    return text.expand(find_texel);
}

}  // namespace gpudap::backend::probes
