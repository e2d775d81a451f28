// The lines of instructions that the assembler has merged or dropped, or that the compiler has moved.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <span>

#include "backend/cuda/probes/code/bytes.hpp"
#include "backend/cuda/probes/code/module_image.hpp"
#include "backend/cuda/probes/code/optimised_ptx.hpp"
#include "backend/cuda/probes/monitors/shown_lines.hpp"
#include "backend/cuda/probes/probed_module.hpp"
#include "backend/cuda/probes/service/triton_cache.hpp"
#include "backend/labelled_text.hpp"
#include "backend/probe_messages.hpp"
#include "probes/monitored_run.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"
#include "support/random.hpp"

namespace gpudap::test {
namespace {

using Doubt = backend::LineDoubt::Kind;

/// This is what a stop would say of one instruction.
struct Claim {
    std::string opcode;
    int line = 0;
    backend::LineDoubt doubt;

    bool is_sure_of(int own_line) const { return line == own_line && doubt.kind == Doubt::none; }
    bool allows(int own_line) const {
        const std::vector<std::string_view> others = probes::words_of(doubt.other_lines);
        return doubt.is_lost() || line == own_line || std::ranges::count(others, std::to_string(own_line)) > 0;
    }
};

/// An instruction to which the compiler has given no line has line 0.
std::vector<Claim> claims_in(const std::string& ptx) {
    const probes::PtxModule module(ptx);
    std::vector<Claim> claims;
    for (const probes::PtxFunction& function : module.functions) {
        const probes::ValueFlow flow(module, function);
        const probes::ShownLines lines(module, function, flow);
        for (std::size_t index = function.first; index < function.end; ++index) {
            const int line = lines.users_line(index).value_or(mi::SourceLine()).line;
            claims.push_back({std::string(flow.parts_at(index).opcode),
                              module.instructions[index].has_line_zero ? 0 : line, lines.doubt_of(index)});
        }
    }
    return claims;
}

struct Tally {
    int all = 0;
    int false_claims = 0;
    int guessed = 0;
    int guessed_wrongly = 0;
    int lost = 0;
};

// Copies and the prologue are left out, since they have no monitors.
Tally tally_of(const std::string& restored, const std::string& with_true_lines) {
    const std::vector<Claim> found = claims_in(restored);
    const std::vector<Claim> truth = claims_in(with_true_lines);
    REQUIRE(found.size() == truth.size());
    Tally tally;
    for (std::size_t index = 0; index < truth.size(); ++index) {
        const Claim& claim = found[index];
        if (truth[index].line == 0 || backend::mentions_any(claim.opcode, {"mov", "ld.param", "cvta"})) continue;
        ++tally.all;
        if (!claim.allows(truth[index].line)) ++tally.false_claims;
        if (claim.doubt.is_lost()) ++tally.lost;
        if (claim.doubt.kind != Doubt::one_of_several) continue;
        ++tally.guessed;
        if (claim.line != truth[index].line) ++tally.guessed_wrongly;
    }
    return tally;
}

/// The PTX beside the cubin may be left out.
std::string restored_from(const std::string& fatbin, bool has_ptx, int architecture = 90) {
    return probes::restored_optimised_ptx(probes::Cubin(probes::code_for_gpu(fatbin, architecture).bytes),
                                          has_ptx ? probes::ptx_beside_cubin(fatbin, architecture) : "");
}

std::string random_term(Random& random, int depth) {
    static constexpr std::array values{"x[i]", "y[i]", "z[i]", "total", "scale"};
    static constexpr std::array operations{"TIMES", "PLUS", "MINUS"};
    if (depth == 0) return random.one_of(values);
    const std::string first = random_term(random, depth - 1);
    const std::string second = random_term(random, static_cast<int>(random.below(depth)));
    return fmt::format("{}({}, {})", random.one_of(operations), first, second);
}

// An operator of halves inlines a function such as `__hmul`. If the user calls that, every line is beyond doubt.
std::string random_unrolled_kernels(Random& random) {
    std::string source = R"(#include <cuda_fp16.h>
        #define TIMES(a, b) (WITH_OPERATORS ? a * b : __hmul(a, b))
        #define PLUS(a, b) (WITH_OPERATORS ? a + b : __hadd(a, b))
        #define MINUS(a, b) (WITH_OPERATORS ? a - b : __hsub(a, b))
    )";
    const std::string loop = "#pragma unroll\nfor (int i = 0; i < 4; ++i) {\n";
    for (int kernel = 0; kernel < 30; ++kernel) {
        source += fmt::format("__global__ void unrolled_{}(const __half* in, __half* out, __half scale) {{\n", kernel);
        source += "__half x[4], y[4], z[4], total = in[12];\n" + loop +
                  "x[i] = in[i];\ny[i] = in[i + 4];\nz[i] = in[i + 8];\n}\n";
        for (std::size_t loops = 1 + random.below(3); loops > 0; --loops) {
            source += loop;
            for (std::size_t lines = 1 + random.below(4); lines > 0; --lines) {
                const std::string term = random_term(random, 1 + static_cast<int>(random.below(2)));
                source +=
                    fmt::format("{0} = PLUS({0}, {1});\n", random.one_of(std::array{"x[i]", "y[i]", "total"}), term);
            }
            source += "}\n";
        }
        source += loop + "out[i] = x[i];\nout[i + 4] = y[i];\n}\nout[8] = total;\n}\n";
    }
    return source;
}

int merged_line(const std::string& name) {
    return mark(fixture("samples/merged.cu"), name);
}

const std::string& merged_image(bool has_ptx) {
    return compiled("../samples/merged.cu", {"-O3", "-lineinfo", has_ptx ? "-fatbin" : "-cubin", "-arch=sm_90"});
}

}  // namespace

TEST_CASE("dropped lines: a line that is shown as an instruction's own is the compiler's") {
    const std::string sample = GENERATE("numbers", "padded", "nan");
    CAPTURE(sample);
    const std::string& image = compiled("../samples/" + sample + ".cu", {"-O3", "-lineinfo", "-fatbin", "-arch=sm_90"});
    const std::string written = probes::ptx_beside_cubin(image, 90);
    const Tally with_ptx = tally_of(restored_from(image, true), written);
    CHECK(with_ptx.false_claims == 0);
    CHECK(with_ptx.guessed + with_ptx.lost <= with_ptx.all / 100);

    const std::string from_table = restored_from(image, false);
    const Tally without_ptx = tally_of(from_table, written);
    CHECK(without_ptx.false_claims == 0);
    CHECK(without_ptx.lost < without_ptx.all / 5);
    // Other PTX, or a part of it, is passed over.
    const probes::Cubin cubin(probes::code_for_gpu(image, 90).bytes);
    CHECK(probes::restored_optimised_ptx(cubin, ptx_of("searches.cu")) == from_table);
    CHECK(probes::restored_optimised_ptx(cubin, written.substr(0, written.size() / 2)) == from_table);
}

TEST_CASE("dropped lines: no false line is claimed for operators of halves in random unrolled loops") {
    const int architecture = GENERATE(90, 120);
    Random random(static_cast<unsigned>(architecture));
    const TemporaryFolder folder;
    write_text(folder / "unrolled.cu", random_unrolled_kernels(random));
    const std::string target = fmt::format("-arch=sm_{}", architecture);
    const std::string truth = compile(folder / "unrolled.cu", {"-lineinfo", "-ptx", target, "-DWITH_OPERATORS=0"});
    const std::string image = compile(folder / "unrolled.cu", {"-lineinfo", "-fatbin", target, "-DWITH_OPERATORS=1"});
    CHECK(tally_of(probes::ptx_beside_cubin(image, architecture), truth).false_claims > 300);
    const Tally tally = tally_of(restored_from(image, true, architecture), truth);
    CHECK(tally.false_claims == 0);
    CHECK(tally.lost < tally.all / 100);
    CHECK(tally.guessed_wrongly < tally.guessed / 50);
    CHECK(tally_of(restored_from(image, false, architecture), truth).false_claims == 0);
}

TEST_CASE("dropped lines: an alarm has its own line, or names the others that fit, or has that of its result's use") {
    const bool has_ptx = GENERATE(true, false);
    MonitoredRun run(merged_image(has_ptx), backend::monitoring::infinities);
    std::array<std::uint16_t, 8> halves{};
    halves.fill(0x3c00);
    halves[6] = 0x7b53;
    const std::uint64_t numbers = run.gpu().memory().allocate(bytes_of(halves));
    const std::uint64_t results = run.gpu().memory().allocate(std::string(4, '\0'));
    const std::map<std::string, std::vector<std::string>> marks{
        {"paired", {"paired"}}, {"joined", {"low", "high"}}, {"alternating", {"even"}}};
    for (const auto& [kernel, names] : marks) {
        const std::vector<backend::Alarm> alarms =
            run.alarms_of({.kernel = kernel, .block = {1, 1, 1}, .arguments = {bytes_of(numbers), bytes_of(results)}});
        REQUIRE(alarms.size() == names.size());
        for (std::size_t index = 0; index < names.size(); ++index) {
            const std::string& name = names[index];
            CAPTURE(name, has_ptx);
            const backend::Alarm alarm = backend::read_alarm(backend::fields_in(backend::spell_alarm(alarms[index])));
            const bool is_guess = has_ptx && name == "even";
            CHECK(alarm.line.value_or(mi::SourceLine()).line == merged_line(has_ptx ? name : kernel + "_use"));
            CHECK(alarm.doubt.kind == (is_guess  ? Doubt::one_of_several
                                       : has_ptx ? Doubt::none
                                                 : Doubt::lost_before_use));
            CHECK(alarm.doubt.other_lines == (is_guess ? fmt::format("line {}", merged_line("odd")) : ""));
            CHECK(alarm.doubt.lacks_assembly == !has_ptx);
        }
    }
}

TEST_CASE("dropped lines: the rounds of an unrolled loop are one place, although their lines are lost") {
    const TemporaryFolder folder;
    write_text(folder / "rounds.cu", R"(#include <cuda_fp16.h>
        extern "C" __global__ void rounds(__half* numbers) {
            __half squares[16];
            #pragma unroll
            for (int index = 0; index < 16; ++index) squares[index] = numbers[index];
            #pragma unroll
            for (__half& each : squares) each = each * each;
            #pragma unroll
            for (int index = 0; index < 16; ++index) numbers[index] = squares[index];
        })");
    MonitoredRun run(compile(folder / "rounds.cu", {"-lineinfo", "-cubin", "-arch=sm_90"}),
                     backend::monitoring::infinities);
    std::array<std::uint16_t, 16> halves{};
    halves.fill(0x7b53);
    const std::vector<backend::Alarm> alarms =
        run.alarms_of({.kernel = "rounds",
                       .block = {1, 1, 1},
                       .arguments = {bytes_of(run.gpu().memory().allocate(bytes_of(halves)))}});
    CHECK(std::ranges::count_if(alarms, [](const backend::Alarm& each) { return each.doubt.is_lost(); }) == 1);
    // A round that has kept its line is a place of its own.
    CHECK(alarms.size() <= 2);
}

TEST_CASE("dropped lines: a line whose outer callers are a guess says so") {
    const TemporaryFolder folder;
    write_text(folder / "nested.cu", R"(__device__ float inner(float x, float y) { return x * y; }
        __device__ float outer(float x, float y) { return inner(x, y); }
        __global__ void nested(float* numbers) {
            float product = numbers[0];
            #pragma unroll
            for (int index = 1; index < 5; index += 2) {
                product = outer(product, numbers[index]);
                product = outer(product, numbers[index + 1]);
            }
            numbers[0] = product;
        })");
    const std::string image = compile(folder / "nested.cu", {"-lineinfo", "-fatbin", "-arch=sm_90"});
    std::vector<Doubt> doubts;
    for (const Claim& claim : claims_in(restored_from(image, true))) {
        if (claim.opcode != "mul.f32") continue;
        CHECK(claim.line == 1);
        doubts.push_back(claim.doubt.kind);
    }
    CHECK(doubts == std::vector{Doubt::none, Doubt::none, Doubt::callers, Doubt::callers});
}

TEST_CASE("dropped lines: the trap of an alarm has its own caller, among calls of the same inlined function") {
    constexpr std::size_t instruction_size = 16;
    constexpr unsigned trap_opcode = 0x95c;
    const std::vector<ProbeRequest> requests{{.id = 1, .monitoring = backend::monitoring::infinities}};
    const probes::Cubin cubin(probes::build_probed_module({merged_image(true), 90}, requests, build_tools()).cubin);
    const std::vector<probes::Cubin::LineRow> rows = cubin.source_lines().rows;
    const std::string_view code = cubin.section(".text.alternating");
    std::vector<int> lines_of_traps;
    for (std::size_t at = 0; at < code.size(); at += instruction_size) {
        if ((probes::record_at<std::uint16_t>(code, at) & 0xfffU) != trap_opcode) continue;
        const probes::Cubin::LineRow* row = nullptr;
        for (const probes::Cubin::LineRow& each : rows) {
            if (each.function == "alternating" && each.address <= at) row = &each;
        }
        REQUIRE(row != nullptr);
        CHECK(row->call);
        while (const std::optional<std::size_t> call = row->call) row = &rows[*call];
        lines_of_traps.push_back(row->line);
    }
    // The first trap is that of the conversion of 2.
    REQUIRE(lines_of_traps.size() == 9);
    for (std::size_t index = 1; index < lines_of_traps.size(); ++index)
        CHECK(lines_of_traps[index] == merged_line(index % 2 == 1 ? "even" : "odd"));
}

TEST_CASE("dropped lines: an instruction that the compiler has moved gets the line of its twin") {
    // This PTX is constructed, in the shape that Triton gives the elements of a thread before and after a branch.
    const std::string ptx = R"(.version 8.0
.target sm_90
.address_size 64
.visible .entry moved(.param .u64 numbers)
{
.reg .b32 %r<12>;
.reg .b64 %rd<2>;
.reg .pred %p<2>;
.loc 1 10 1
ld.param.u64 %rd1, [numbers];
ld.global.v2.b32 {%r1, %r2}, [%rd1];
.loc 1 11 1
mul.rn.f32 %r3, %r1, %r1;
.loc 1 12 1
mul.rn.f32 %r4, %r3, %r1;
.loc 1 13 1
setp.lt.f32 %p1, %r4, 0f3F800000;
@%p1 bra $done;
st.global.b32 [%rd1], %r4;
$done:
.loc 1 0 0
mul.rn.f32 %r5, %r2, %r2;
mul.rn.f32 %r6, %r5, %r2;
mul.rn.f32 %r7, %r6, 0f40400000;
.loc 1 14 1
st.global.b32 [%rd1+4], %r7;
ret;
}
.file 1 "/moved.py"
)";
    const probes::Cubin cubin(build_tools().assemble(ptx, {.target = "sm_90", .is_optimised = true}));
    const std::vector<Claim> claims = claims_in(probes::restored_optimised_ptx(cubin, ptx));
    const auto moved = std::span(claims).last(5);
    CHECK(moved[0].is_sure_of(11));
    CHECK(moved[1].is_sure_of(12));
    CHECK(moved[2].doubt.kind == Doubt::lost_before_use);
    CHECK(moved[2].line == 14);
    CHECK(moved[3].is_sure_of(14));

    // The cubin's table gives them the line of the code before, which is not theirs.
    const std::vector<Claim> from_table = claims_in(probes::restored_optimised_ptx(cubin, ""));
    for (const Claim& claim : std::span(from_table).last(5).first(3)) {
        CHECK(claim.doubt.kind == Doubt::lost_before_use);
        CHECK(claim.line == 14);
    }
}

TEST_CASE("dropped lines: Triton's cache is found by its libraries, and its entry by the very cubin") {
    const std::string& cubin =
        compiled("monitored.cu", {"-lineinfo", "-cubin", "-arch=sm_90", "-Xptxas=--entry=repeated"});
    const TemporaryFolder cache;
    for (const std::string entry : {"A", "B", "C"}) {
        std::filesystem::create_directory(cache / entry);
        write_text(cache / (entry + "/repeated.cubin"), entry == "B" ? cubin : cubin.substr(1) + entry);
        write_text(cache / (entry + "/repeated.ptx"), entry);
    }
    const auto found_with = [&](const std::string& library) {
        return probes::ptx_in_tritons_cache(cubin, std::vector{library});
    };
    CHECK(found_with(cache / "D/cuda_utils.cpython-312-x86_64-linux-gnu.so") == "B");
    CHECK(found_with(cache / "D/__triton_launcher.so") == "B");
    CHECK(found_with(cache / "D/libother.so").empty());
    CHECK(found_with(cache / "removed/D/cuda_utils.so (deleted)").empty());
}

}  // namespace gpudap::test
