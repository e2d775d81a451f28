// Random kernels in which a branch stands between a product and its sum, in real ptxas and nvdisasm.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <limits>
#include <set>

#include "backend/cuda/probes/probed_module.hpp"
#include "base/words.hpp"
#include "probes/monitored_run.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace gpudap::test {
namespace {

/// The two terms of the sum have the factors 3 and 5, by which the machine code shows which of them is fused.
constexpr std::string_view kernel_with_branch = R"(
.visible .entry {name}(.param .u64 data)
{{
.reg .b{bits} %v<9>;
.reg .f32 %f<3>;
.reg .pred %p;
.reg .b32 %r;
.reg .b64 %rd<2>;
.loc 1 1 0
ld.param.u64 %rd0, [data];
cvta.to.global.u64 %rd0, %rd0;
mov.u32 %r, %tid.x;
mad.wide.u32 %rd1, %r, 32, %rd0;
ld.global.b{bits} %v0, [%rd1];
ld.global.b{bits} %v1, [%rd1+8];
ld.global.f32 %f0, [%rd1+16];
mov.b{bits} %v2, {three};
mov.b{bits} %v3, {five};
.loc 1 2 0
{before}
setp.lt.f32 %p, %f0, 0f3F800000;
@%p bra $past;
{inside}
$past:
.loc 1 3 0
{after}
.loc 1 4 0
st.global.b{bits} [%rd1], %v8;
st.global.f32 [%rd1+16], %f0;
ret;
}}
)";

struct Format {
    std::string type;
    int bits;
    std::string three;
    std::string five;
};
const std::vector<Format> formats{{"f32", 32, "0f40400000", "0f40A00000"},
                                  {"f64", 64, "0d4008000000000000", "0d4014000000000000"},
                                  {"f16x2", 32, "0x42004200", "0x45004500"}};

std::string kernel_of(const std::string& name, const Format& format, const std::string& before,
                      const std::string& inside, const std::string& after) {
    return fmt::format(kernel_with_branch, fmt::arg("name", name), fmt::arg("bits", format.bits),
                       fmt::arg("three", format.three), fmt::arg("five", format.five), fmt::arg("before", before),
                       fmt::arg("inside", inside), fmt::arg("after", after));
}

std::string random_kernel(const std::string& name, const Format& format, Random& random) {
    std::array<std::string, 2> sides;
    const auto add = [&](std::size_t side, const std::string& opcode, const std::string& operands) {
        sides.at(side) += fmt::format("{}.{} {};\n", opcode, format.type, operands);
    };
    const bool divides = format.type == "f32" && random.below(2) == 0;
    add(0, divides ? "div.full" : "mul", divides ? "%v4, %v0, %v1" : "%v4, %v0, %v2");
    std::array<std::string, 2> terms{"%v4", "%v1"};
    if (random.below(3) == 0) add(random.below(2), "neg", (terms[0] = "%v5") + ", %v4");
    if (random.below(2) == 0) add(random.below(2), "mul", (terms[1] = "%v6") + ", %v1, %v3");
    if (random.below(2) == 0) std::swap(terms[0], terms[1]);
    add(1, random.below(2) == 0 ? "add" : "sub", fmt::format("%v8, {}, {}", terms[0], terms[1]));
    std::string inside;
    for (std::size_t count = random.below(4) == 0 ? 24 : 1 + random.below(3); count > 0; --count)
        inside += "ex2.approx.ftz.f32 %f0, %f0;\n";
    return kernel_of(name, format, sides[0], inside, sides[1]);
}

std::string optimised_module_of(const std::string& kernels) {
    return build_tools().assemble(".version 8.0\n.target sm_90\n.address_size 64\n" + kernels + ".file 1 \"a.cu\"\n",
                                  {.target = "sm_90", .is_optimised = true});
}

/// A plain product of halves may be written as a fused one that adds a negative zero.
std::set<std::string> fused_factors(const std::string& image, const std::string& kernel) {
    std::set<std::string> factors;
    for (const std::string& instruction : machine_code_of(image, kernel)) {
        if (!contains(instruction, "FMA") || contains(instruction, "-RZ")) continue;
        for (const std::string factor : {"3", "5"}) {
            if (contains(instruction, " " + factor + ",") || contains(instruction, " -" + factor + ","))
                factors.insert(factor);
        }
    }
    return factors;
}

}  // namespace

TEST_CASE("monitors: a term that was fused with a sum across a branch stays fused, and no other becomes so") {
    constexpr int kernel_count = 15;
    Random random(21);
    std::vector<std::string> kernels;
    kernels.reserve(kernel_count);
    for (int index = 0; index < kernel_count; ++index)
        kernels.push_back(random_kernel(fmt::format("k{}", index), formats[index % formats.size()], random));
    const std::string original = optimised_module_of(fmt::format("{}", fmt::join(kernels, "")));
    const std::vector<ProbeRequest> requests{{.id = 1, .monitoring = backend::monitoring::nans}};
    const std::string rebuilt = probes::build_probed_module({original, 90}, requests, build_tools()).cubin;
    std::set<std::string> with_distant_fusions;
    for (int index = 0; index < kernel_count; ++index) {
        CAPTURE(kernels[index]);
        const std::set<std::string> factors = fused_factors(original, fmt::format("k{}", index));
        CHECK(fused_factors(rebuilt, fmt::format("k{}", index)) == factors);
        if (factors.contains("3")) with_distant_fusions.insert(formats[index % formats.size()].type);
    }
    CHECK(with_distant_fusions.size() == formats.size());
}

TEST_CASE("monitors: a NaN that such a sum makes stops there, with the operands of its term") {
    MonitoredRun run(optimised_module_of(kernel_of("k", formats[0], "mul.f32 %v4, %v0, %v2;",
                                                   "ex2.approx.ftz.f32 %f0, %f0;", "sub.f32 %v8, %v4, %v1;")),
                     backend::monitoring::nans);
    constexpr float endless = std::numeric_limits<float>::infinity();
    const std::array<float, 8> numbers{endless, 0, endless, 0, 2};
    const std::vector<backend::Alarm> alarms = run.alarms_of(
        {.kernel = "k", .block = {1, 1, 1}, .arguments = {bytes_of(run.gpu().memory().allocate(bytes_of(numbers)))}});
    REQUIRE(alarms.size() == 1);
    CHECK(alarms[0].description == "inf * 3 - inf");
    CHECK(alarms[0].line.value_or(mi::SourceLine()).line == 3);
}

}  // namespace gpudap::test
