#include <fmt/format.h>

#include <limits>
#include <set>
#include <sstream>

#include "backend/cuda/probes/code/restored_ptx.hpp"
#include "expr/evaluate.hpp"
#include "expr/parser.hpp"
#include "expr/random_arithmetic.hpp"
#include "probes/kernels.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace gpudap::test {
namespace {

/// These are as values.cu has them.
struct Shown {
    int line;
    std::uint32_t thread;
    double value;
};
struct Settings {
    short step = -3;
    double scale = 0.1;
    std::array<int, 4> table{7, -8, 9, 10};
};

constexpr std::uint32_t values_block_size = 8;
constexpr int values_thread_count = 16;

std::map<int, std::string> shown_expressions() {
    std::map<int, std::string> expressions;
    std::istringstream source(read_text(fixture("probes/values.cu")));
    int number = 1;
    for (std::string line; std::getline(source, line); ++number) {
        const std::string_view text = mi::trim(line);
        if (text.starts_with("SHOW(")) expressions[number] = text.substr(5, text.size() - 7);
    }
    return expressions;
}

std::vector<Shown> run_values(ProbedRun& run) {
    using Limits = std::numeric_limits<float>;
    const std::vector<float> in{0,
                                -0.0F,
                                1,
                                -2.5F,
                                Limits::infinity(),
                                -Limits::infinity(),
                                Limits::quiet_NaN(),
                                65504,
                                1e-40F,
                                3e38F,
                                1.00390625F,
                                2,
                                1e-7F,
                                7,
                                -1e10F,
                                0.1F};
    const std::vector<std::uint16_t> halves{0, 0x8000, 0x3c00, 0xc100, 0x7c00, 0xfc00, 0x7e00, 0x7bff,
                                            1, 0x03ff, 0x3c01, 0x4000, 0x1234, 0xb555, 0x5640, 0x0400};
    PtxInterpreter& gpu = run.gpu();
    gpu.variable("counter") = bytes_of(-40);
    gpu.variable("managed") = bytes_of(1L << 40);
    gpu.variable("_ZN5inner5ratioE") = bytes_of(0.75);
    gpu.variable("factors") = bytes_of(std::array{0.5F, 1.5F, -4.0F, 8.0F});
    gpu.run({"values",
             {values_thread_count / values_block_size, 1, 1},
             {values_block_size, 1, 1},
             {bytes_of(run.upload(in)), bytes_of(run.upload(halves)), bytes_of(Settings()),
              bytes_of(values_thread_count), bytes_of(true)},
             values_block_size * sizeof(int)});
    std::vector<Shown> shown(probes::record_at<std::uint32_t>(gpu.variable("shown_count"), 0));
    for (std::size_t index = 0; index < shown.size(); ++index)
        shown[index] = probes::record_at<Shown>(gpu.variable("shown"), index * sizeof(Shown));
    return shown;
}

std::string entry_for(std::uint32_t thread, double value) {
    return fmt::format("{}: {}", thread, exact_text({.type = expr::Type::double_float, .real = value}));
}

/// This lists the threads and the values of each line, in no order.
using ValuesByLine = std::map<int, std::multiset<std::string>>;

ValuesByLine by_line(const std::vector<Shown>& shown) {
    ValuesByLine values;
    for (const Shown& each : shown) values[each.line].insert(entry_for(each.thread, each.value));
    return values;
}

std::string values_ptx(bool is_from_cubin) {
    return is_from_cubin ? probes::restored_ptx(probes::Cubin(cubin_of("values.cu"))) : ptx_of("values.cu");
}

int line_of(const ProbeRequest& request) {
    return std::get<mi::SourceLine>(request.place).line;
}

}  // namespace

TEST_CASE("probe values: each kind of expression has the value that the kernel itself computes") {
    const bool is_from_cubin = GENERATE(false, true);
    CAPTURE(is_from_cubin);
    const std::string ptx = values_ptx(is_from_cubin);
    const std::map<int, std::string> expressions = shown_expressions();
    std::vector<ProbeRequest> requests;
    requests.reserve(expressions.size());
    for (const auto& [line, text] : expressions)
        requests.push_back({mi::SourceLine{"values.cu", line}, "", {{text, true}}});
    ProbedRun run(ptx, requests);
    ValuesByLine computed = by_line(run_values(run));

    ValuesByLine logged;
    for (std::size_t index = 0; index < run.probes().size(); ++index) {
        const int line = line_of(requests[run.probes()[index].request - 1]);
        INFO(expressions.at(line));
        CHECK(run.at_gate(index).empty());
        for (const probes::LogRecord& record : run.log(index)) {
            const expr::Value& value = record.values.at(0);
            logged[line].insert(
                entry_for((record.block.x * values_block_size) + record.thread.x,
                          expr::is_floating(value.type) ? value.real : static_cast<double>(value.integer)));
        }
    }
    REQUIRE(expressions.size() > 60);
    for (const auto& [line, text] : expressions) {
        INFO(text);
        CHECK(!computed[line].empty());
        CHECK(logged[line] == computed[line]);
    }

    ProbedRun plain(ptx, {});
    CHECK(by_line(run_values(plain)) == computed);
    CHECK_NOTHROW(assembled(run.text()));
}

TEST_CASE("probe values: as conditions, those expressions count the threads in which they hold") {
    std::vector<ProbeRequest> requests;
    for (const auto& [line, text] : shown_expressions()) requests.push_back({mi::SourceLine{"values.cu", line}, text});
    ProbedRun run(values_ptx(true), requests);
    std::map<int, std::uint64_t> holding;
    for (const Shown& each : run_values(run)) holding[each.line] += each.value != 0 ? 1 : 0;

    std::map<int, std::uint64_t> counted;
    for (std::size_t index = 0; index < run.probes().size(); ++index) {
        const std::uint64_t count = run.matches_at_gate(index);
        counted[line_of(requests[run.probes()[index].request - 1])] = count;
        CHECK((count > 0 || run.at_gate(index).empty()));
    }
    CHECK(counted == holding);
}

TEST_CASE("probe values: random expressions have the type and the value that C++ gives them") {
    Random random(18);
    std::vector<ProbeRequest> requests;
    while (requests.size() < 600)
        requests.push_back(
            logpoint_at("operands", "", {"(" + random_arithmetic(random, requests.size() % 5).written.text + ")"}));
    ProbedRun run(ptx_of("searches.cu"), requests);
    run.gpu().run({.kernel = "operands",
                   .arguments = {bytes_of(true), bytes_of(std::int8_t{-100}), bytes_of(std::uint16_t{65535}),
                                 bytes_of(std::numeric_limits<int>::min()), bytes_of(1L << 40), bytes_of(0.3F),
                                 bytes_of(run.upload(std::vector{0.0}))}});

    REQUIRE(run.probes().size() == requests.size());
    std::size_t defined = 0;
    std::size_t doubted = 0;
    for (std::size_t index = 0; index < requests.size(); ++index) {
        const expr::Tree tree = expr::parse(requests[index].log_message[0].text);
        INFO(tree.source);
        const expr::Node root = tree.root.value_or(expr::Node());
        const std::vector<probes::LogRecord> records = run.log(index);
        CHECK(records.size() + run.at_gate(index).size() == 1);
        CHECK(run.probes()[index].logged_types.at(0) == expr::type_of(tree, root, known_variable));
        doubted += run.at_gate(index).size();
        if (const std::optional<expr::Value> value = expr::evaluate(tree, root, known_variable)) {
            ++defined;
            REQUIRE(records.size() == 1);
            CHECK(exact_text(records[0].values[0]) == exact_text(*value));
        }
    }
    CHECK(defined > 450);
    CHECK(doubted > 20);

    requests.resize(100);
    CHECK_NOTHROW(assembled(with_probes(ptx_of("searches.cu"), requests).text));
}

}  // namespace gpudap::test
