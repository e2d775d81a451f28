// The interpreter and the compiler could share a misreading of PTX. The assembler's optimiser cannot, and it computes
// whatever has only constants.
#include <fmt/format.h>

#include "backend/cuda/probes/code/cubin.hpp"
#include "backend/cuda/probes/compiler/expression_compiler.hpp"
#include "expr/evaluate.hpp"
#include "expr/names.hpp"
#include "expr/parser.hpp"
#include "expr/random_arithmetic.hpp"
#include "probes/kernels.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"
#include "support/needs.hpp"

namespace gpudap::test {
namespace {

/// Each condition becomes a kernel that traps unless it holds beyond doubt. This gives the optimised code of each.
std::vector<std::string> optimised_kernels(const std::vector<std::string>& conditions) {
    const probes::PtxModule module(ptx_of("searches.cu"));
    const probes::DebugInfo debug_info(module);
    std::string ptx = ".version 8.0\n.target sm_90\n.address_size 64\n";
    for (std::size_t index = 0; index < conditions.size(); ++index) {
        probes::PtxWriter writer("probe");
        const std::string holds =
            probes::ExpressionCompiler(writer, debug_info, 0).compile_condition(conditions[index]);
        writer.write("@" + writer.either(writer.negated(holds), writer.doubt()) + " trap", {});
        ptx += fmt::format(".visible .entry kernel{}() {{{}ret;\n}}\n", index, writer.text());
    }
    const TemporaryFolder folder;
    write_text(folder / "all.ptx", ptx);
    REQUIRE(run({need_cuda_13("ptxas"), "-arch=sm_90", folder / "all.ptx", "-o", folder / "all.cubin"}).errors.empty());
    const probes::Cubin cubin(read_text(folder / "all.cubin"));
    std::vector<std::string> kernels;
    kernels.reserve(conditions.size());
    for (std::size_t index = 0; index < conditions.size(); ++index)
        kernels.emplace_back(cubin.section(fmt::format(".text.kernel{}", index)));
    return kernels;
}

/// The result counts the conditions that the optimiser has found to hold. One that it finds not to fails the test.
std::size_t count_proven(std::vector<std::string> conditions) {
    conditions.insert(conditions.begin(), {"true", "false"});
    const std::vector<std::string> kernels = optimised_kernels(conditions);
    std::size_t proven = 0;
    for (std::size_t index = 2; index < kernels.size(); ++index) {
        INFO(conditions[index]);
        CHECK((kernels[index] != kernels[1]));
        proven += kernels[index] == kernels[0] ? 1 : 0;
    }
    return proven;
}

std::string as_literal(const expr::Value& value) {
    const std::string_view type = arithmetic_types.at(static_cast<std::size_t>(value.type));
    if (expr::is_floating(value.type)) return fmt::format("(({}){:a})", type, value.real);
    return fmt::format("(({}){}ul)", type, static_cast<std::uint64_t>(value.integer));
}

}  // namespace

TEST_CASE("probe folding: the assembler computes random expressions as C++ does") {
    Random random(19);
    std::vector<std::string> conditions;
    while (conditions.size() < 200) {
        const expr::Tree tree = expr::parse(random_arithmetic(random, 1 + (conditions.size() % 3)).written.text);
        const std::optional<expr::Value> value = expr::evaluate(tree, tree.root.value_or(expr::Node()), known_variable);
        if (!value) continue;
        std::vector<expr::Replacement> literals;
        for (const expr::Span name : expr::free_names(tree)) {
            const std::optional<expr::Value> known = known_variable(std::string(tree.text(name)));
            literals.push_back(known ? expr::Replacement{name, as_literal(*known)}
                                     : expr::Replacement{{name.begin, name.end + 2}, "5u"});
        }
        conditions.push_back(fmt::format("({}) == {}", expr::substitute(tree.source, literals), as_literal(*value)));
    }
    // The optimiser leaves divisions and doubles to the GPU.
    CHECK(count_proven(conditions) > 150);
}

TEST_CASE("probe folding: the assembler agrees on NaNs, zeros and 16-bit floats") {
    const std::vector<std::string> conditions{"NAN != NAN",
                                              "!(NAN == NAN || NAN < 1 || NAN >= 1)",
                                              "NAN ? 1 : 0",
                                              "!-0.0f",
                                              "isnan(NAN) && !isnan(INFINITY)",
                                              "isinf(-INFINITY) && !isinf(NAN)",
                                              "isfinite(1e-45f) && !isfinite(NAN)",
                                              "1e-45f > 0",
                                              "fminf(NAN, 2) == 2 && fmaxf(2, NAN) == 2",
                                              "min(-1, 1u) == 1",
                                              "fabsf(-2) == 2",
                                              "(int)-2.9f == -2",
                                              "(unsigned char)255.9 == 255",
                                              "__ushort_as_half(0xc100) == -2.5",
                                              "__ushort_as_half(1) == 0x1p-24",
                                              "__ushort_as_bfloat16(0x4049) == 3.140625",
                                              "__float2half(2049) == 2048",
                                              "__float2half(65520) == INFINITY",
                                              "__float2bfloat16(257) == 256",
                                              "__float2bfloat16(259) == 260",
                                              "isnan(__float2bfloat16(NAN))",
                                              "__hisinf(-INFINITY) == -1"};
    CHECK(count_proven(conditions) == conditions.size());
}

}  // namespace gpudap::test
