#include <fmt/format.h>

#include <limits>
#include <numeric>
#include <set>

#include "backend/cuda/probes/breakpoint_sites.hpp"
#include "backend/cuda/probes/index_proof.hpp"
#include "expr/evaluate.hpp"
#include "expr/parser.hpp"
#include "probes/kernels.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace gpudap::test {
namespace {

/// This is as searches.cu has it.
struct Window {
    int start = -9;
    int width = 7;
    long stride = 5'000'000'000;
};

/// Infinity times zero makes one NaN, in row 13 and column 10 at pass 2. The result is the product.
std::string run_product(ProbedRun& run) {
    constexpr int size = 16;
    constexpr int depth = 3;
    std::vector<float> a(std::size_t{size} * depth, 1);
    std::vector<float> b(a.size(), 2);
    a[(13 * depth) + 2] = std::numeric_limits<float>::infinity();
    b[(2 * size) + 10] = 0;
    const std::uint64_t c = run.upload(std::vector<float>(std::size_t{size} * size));
    run.gpu().run({"product",
                   {2, 2, 1},
                   {8, 8, 1},
                   {bytes_of(run.upload(a)), bytes_of(run.upload(b)), bytes_of(c), bytes_of(size), bytes_of(depth)}});
    return run.gpu().memory().allocation(c);
}

/// Each of 256 threads reads its own index, but for thread 40, which reads 200.
void run_lookup(ProbedRun& run) {
    std::vector<int> table(256);
    std::iota(table.begin(), table.end(), 0);
    table[40] = 200;
    run.gpu().run({"lookup", {4, 1, 1}, {64, 1, 1}, {bytes_of(run.upload(table)), bytes_of(run.upload(table))}});
}

/// `in` has 32 elements, and `spare` has 40.
void run_memory(ProbedRun& run, int n = 0, bool lists_input = true) {
    const std::uint64_t in = run.upload(std::vector<float>(32, 1));
    if (!lists_input) run.set_readable(in, 0);
    run.gpu().run({.kernel = "memory",
                   .arguments = {bytes_of(in), bytes_of(run.upload(std::vector<float>(32))), bytes_of(Window()),
                                 bytes_of(1), bytes_of(n)},
                   .dynamic_shared = 40 * sizeof(float)});
}

std::vector<std::string> describe(const std::vector<PtxInterpreter::Arrival>& arrivals) {
    std::vector<std::string> lines;
    lines.reserve(arrivals.size());
    for (const auto& [block, threads] : arrivals)
        lines.push_back(
            fmt::format("{} {} and {} more", mi::to_string(block), mi::to_string(threads.front()), threads.size() - 1));
    return lines;
}

std::string reason_for(const ProbeRequest& request) {
    const probes::ProbedPtx probed = with_probes(ptx_of("searches.cu"), std::vector{request});
    CHECK(probed.probes.empty());
    return probed.refused.size() == 1 ? probed.refused[0].reason : "It is not refused once.";
}

}  // namespace

TEST_CASE("probe searches: only the warp with the NaN comes to the gate, whole, and the product is the same") {
    const std::string place = GENERATE("add", "comment");
    ProbedRun run(ptx_of("searches.cu"), {condition_at(place, "isnan(term)")});
    ProbedRun plain(ptx_of("searches.cu"), {});
    CHECK(run_product(run) == run_product(plain));
    CHECK(describe(run.at_gate()) == std::vector<std::string>{"(1,1,0) (0,4,0) and 31 more"});
    CHECK(run.matches_at_gate() == 1);
}

TEST_CASE("probe searches: a thread whose index is corrupt is found beside the innocent one") {
    ProbedRun run(ptx_of("searches.cu"), {condition_at("slot", "slot == 200"), condition_at("slot", "table[i] != i")});
    run_lookup(run);
    CHECK(describe(run.at_gate(0)) ==
          std::vector<std::string>{"(0,0,0) (32,0,0) and 31 more", "(3,0,0) (0,0,0) and 31 more"});
    CHECK(run.matches_at_gate(0) == 2);
    CHECK(describe(run.at_gate(1)) == std::vector<std::string>{"(0,0,0) (32,0,0) and 31 more"});
    CHECK(run.probes()[1].breakpoint_address == run.probes()[0].start);
}

TEST_CASE("probe searches: a warp that the debugger lets pass comes to the gate again, and counts once") {
    ProbedRun run(ptx_of("searches.cu"), {condition_at("slot", "table[i] != i")});
    run.halts_to_miss = 3;
    run_lookup(run);
    CHECK(run.at_gate().size() == 4);
    CHECK(run.matches_at_gate() == 1);
}

TEST_CASE("probe searches: with no helper, a gate does not wait and a logpoint goes to it") {
    ProbedRun run(ptx_of("searches.cu"), {condition_at("slot", "i == 9"), logpoint_at("slot", "i == 70", {"slot"})});
    run.state().host_memory = 0;
    run.halts_to_miss = 100;
    run_lookup(run);
    CHECK(run.at_gate(0).size() == 1);
    CHECK(describe(run.at_gate(1)) == std::vector<std::string>{"(1,0,0) (0,0,0) and 31 more"});
    CHECK(run.log(1).empty());
}

TEST_CASE("probe searches: $launch is the helper's number, and in doubt if there is none") {
    ProbedRun run(ptx_of("searches.cu"), {condition_at("slot", "$launch == 3 && i == 9")});
    for (const std::uint32_t launch : {2, 3, 4}) {
        run.state().launch = launch;
        run_lookup(run);
    }
    CHECK(run.at_gate().size() == 1);
    run.state().launch = 0;
    run_lookup(run);
    CHECK(run.at_gate().size() == 1 + 8);
    CHECK(run.matches_at_gate() == 1);
}

TEST_CASE("probe searches: a logpoint keeps the lines that it has left, counts the rest, and can be turned off") {
    ProbedRun run(ptx_of("searches.cu"), {logpoint_at("slot", "i % 2 == 0", {"slot", "i * 0.5f"})});
    run.state().lines_left[1] = 130;
    run_lookup(run);
    CHECK(run.log().size() == 128);
    run_lookup(run);
    run.state().lines_left[1] = probes::ModuleState::logs_nothing;
    run_lookup(run);
    const std::vector<probes::LogRecord> log = run.log();
    CHECK(run.at_gate().empty());
    CHECK(run.lines_left_out() == 126);
    REQUIRE(log.size() == 130);
    const auto describe_record = [](const probes::LogRecord& record) {
        return fmt::format("{} {} {}: {} {}", record.index, mi::to_string(record.block), mi::to_string(record.thread),
                           exact_text(record.values.at(0)), exact_text(record.values.at(1)));
    };
    CHECK(describe_record(log[20]) == "20 (0,0,0) (40,0,0): 200 20");
    CHECK(describe_record(log[127]) == "127 (3,0,0) (62,0,0): 254 127");
    CHECK(describe_record(log[129]) == "129 (0,0,0) (2,0,0): 2 1");
}

TEST_CASE("probe searches: a message that only the host can print halts whole warps, until no lines are left") {
    ProbedRun run(ptx_of("searches.cu"), {logpoint_at("slot", "i % 2 == 0", {"slot,x"})});
    run.state().lines_left[1] = 40;
    run_lookup(run);
    CHECK(run.log().empty());
    CHECK(run.at_gate().size() == 2);
    CHECK(run.matches_at_gate() == 32);
    CHECK(run.lines_left_out() == 128 - 32);
}

TEST_CASE("probe searches: a range that is being rewritten is not trusted") {
    ProbedRun run(ptx_of("searches.cu"), {condition_at("slot", "table[i] < 0")});
    const std::uint64_t table = run.upload(std::vector<int>(32));
    ++run.state().readable.ranges[0].size;
    run.gpu().run({.kernel = "lookup", .arguments = {bytes_of(table), bytes_of(table)}});
    CHECK(run.at_gate().size() == 1);
}

TEST_CASE("probe searches: a warp that has a thread in doubt is logged by the host alone") {
    ProbedRun run(ptx_of("searches.cu"), {logpoint_at("slot", "i != 7", {"1 / (i - 70) + 1 / (i - 7)"})});
    run_lookup(run);
    CHECK(describe(run.at_gate()) == std::vector<std::string>{"(1,0,0) (0,0,0) and 31 more"});
    CHECK(run.log().size() == 256 - 32 - 1);
}

TEST_CASE("probe searches: a bad address or undefined arithmetic goes to the gate, and neither faults nor counts") {
    const std::vector<std::string> doubtful{"in[i + 1]",
                                            "in[i - 1]",
                                            "in[1L << 61 | i]",
                                            "*(float*)0",
                                            "*(double*)-8",
                                            "*(float*)((char*)in + 2)",
                                            "*(double*)(in + 31)",
                                            "tile[i + 1]",
                                            "tile[-1]",
                                            "spare[i + 9]",
                                            "row[i + 100000]",
                                            "row[-100000]",
                                            "own[i * 1000]",
                                            "((int*)&window)[i]",
                                            "**(float**)in",
                                            "1 / (i - 3)",
                                            "1 % (i - 3)",
                                            "(-2147483647 - 1) / (i - 4)",
                                            "1 << (i + 1)",
                                            "1L >> (i - 1)",
                                            "(int)(i * 1e8)",
                                            "(unsigned)(i - 1.0f)",
                                            "(char)NAN"};
    const std::vector<std::string> sound{"in[i]",
                                         "*(double*)(in + 30)",
                                         "i < 31 && in[i + 1]",
                                         "i == 0 || in[i - 1]",
                                         "(i < 2 ? own[i] : tile[i])",
                                         "spare[i + 8]",
                                         "row[i]",
                                         "((int*)&window)[i % 4]",
                                         "sizeof(in[-1])",
                                         "i != 3 && 1 / (i - 3)",
                                         "1 << i",
                                         "(unsigned)(i - 0.5f)"};
    std::vector<ProbeRequest> requests;
    requests.reserve(doubtful.size() + sound.size());
    for (const std::string& text : doubtful) requests.push_back(condition_at("memory", "(" + text + ") && false"));
    for (const std::string& text : sound) requests.push_back(condition_at("memory", "(" + text + ") && false"));
    ProbedRun run(ptx_of("searches.cu"), requests);
    run_memory(run);
    for (std::size_t index = 0; index < requests.size(); ++index) {
        INFO(requests[index].condition);
        CHECK(run.at_gate(index).size() == (index < doubtful.size() ? 1 : 0));
        CHECK(run.matches_at_gate(index) == 0);
    }
}

TEST_CASE("probe searches: a caller's frame is read, and memory that the table does not list is left to the host") {
    ProbedRun run(ptx_of("searches.cu"),
                  {condition_at("callee", "data[0] == 5"), condition_at("memory", "in[i] == 1")});
    run_memory(run, 0, false);
    CHECK(run.at_gate(0).empty());
    CHECK(run.at_gate(1).size() == 1);
    CHECK(run.matches_at_gate(1) == 0);
}

TEST_CASE("probe searches: the table admits exactly the addresses in its ranges") {
    Random random(7);
    ProbedRun run(ptx_of("searches.cu"), {logpoint_at("memory", "i == 0", {"((const int*)(1L << 40))[n]"})});
    constexpr std::uint64_t start = std::uint64_t{1} << 40;
    std::set<int> readable;
    for (int range = 0; range < 11; ++range) {
        const int first = range * 4;
        std::string bytes;
        for (int each = first + 1 + static_cast<int>(random.below(4)); each-- > first;) {
            bytes.insert(0, bytes_of(each));
            readable.insert(each);
        }
        run.gpu().memory().place(start + (sizeof(int) * first), bytes);
        run.set_readable(start + (sizeof(int) * first), bytes.size());
    }
    for (int n = -2; n < 46; ++n) run_memory(run, n);
    std::set<int> logged;
    for (const probes::LogRecord& record : run.log()) logged.insert(static_cast<int>(record.values.at(0).integer));
    CHECK(logged == readable);
    CHECK(run.at_gate().size() == 48 - readable.size());
}

TEST_CASE("probe searches: what a probe cannot do exactly is refused, with the reason") {
    const auto [condition, reason] = GENERATE(table<std::string, std::string>({
        {"missing == 1", "the debug information has no 'missing' on that line"},
        {"window.depth", "'window' has no member 'depth'"},
        {"i = 3", "a probe cannot compute 'i = 3'"},
        {"++i", "a probe cannot compute '++i'"},
        {"$count++ > 3", "a probe cannot compute '$count++'"},
        {"sum_of(in, 2) > 1", "a probe cannot call 'sum_of'"},
        {"abs(i) > 1", "the program has its own 'abs', and a probe calls nothing"},
        {"i ==", "'i ==' does not parse"},
        {"\"}; trap; {\"", "the debug information has no '\"}; trap; {\"' on that line"},
        {"window", "a probe computes only with numbers and pointers"},
        {"in[0.5]", "an index is no integer"},
        {"i[2]", "something that is no pointer or array is used as one"},
        {"in * 2", "an operator does not take a pointer"},
        {"in[0] % 2", "an operator does not take such values"},
        {"&i", "it needs the address of something that is not in memory"},
        {"*(@shared float*)16", "a probe does not know the type '@shared float*'"},
    }));
    CHECK(reason_for(condition_at("memory", condition)) == reason);
}

TEST_CASE("probe searches: no probe goes where the arguments are not yet in place") {
    CHECK(reason_for(condition_at("one-line", "value == 3")) == "the whole function is on one line");
}

TEST_CASE("probe searches: a record holds only what prints as a plain number") {
    const std::string piece = GENERATE("i", "mode", "in", "i,x", "in,4", "missing");
    const probes::ProbedPtx probed = with_probes(ptx_of("searches.cu"), {logpoint_at("memory", "", {"i", piece})});
    CHECK(probed.probes.at(0).leaves_lines_to_host == (piece != "i"));
}

TEST_CASE("index proof: a formula gives its variable's value in every thread, and no other variable has one") {
    const probes::PtxModule module(ptx_of("searches.cu"));
    const probes::DebugInfo debug_info(module);
    const std::size_t site = probes::breakpoint_sites(debug_info, condition_at("indices", "").place).at(0);
    for (const char* const name :
         {"member", "loaded", "clamped", "from_float", "k", "doubled", "out", "window", "missing"}) {
        INFO(name);
        CHECK(!probes::prove_index(debug_info, site, name));
    }

    const std::vector<std::string> names{"i", "n", "centred", "lane", "warp", "tile", "flat", "place"};
    ProbedRun run(module.text, {logpoint_at("indices", "", names)});
    const PtxInterpreter::Launch launch{
        "indices",
        {2, 1, 1},
        {40, 1, 1},
        {bytes_of(run.upload(std::vector<long>(100))), bytes_of(100), bytes_of(5'000'000'000L), bytes_of(Window()),
         bytes_of(run.upload(std::vector<int>(80)))}};
    run.gpu().run(launch);
    const std::vector<probes::LogRecord> records = run.log();
    REQUIRE(records.size() == 80 + 52 + 4);
    for (std::size_t index = 0; index < names.size(); ++index) {
        const probes::IndexFormula formula =
            probes::prove_index(debug_info, site, names[index]).value_or(probes::IndexFormula());
        INFO(names[index] << " is " << formula.text);
        const expr::Tree tree = expr::parse(formula.text);
        REQUIRE(tree.root);
        for (const probes::LogRecord& record : records) {
            std::map<std::string, expr::Value> known{{"blockIdx.x", {expr::Type::unsigned_int, record.block.x}},
                                                     {"threadIdx.x", {expr::Type::unsigned_int, record.thread.x}},
                                                     {"blockDim.x", {expr::Type::unsigned_int, launch.block.x}},
                                                     {"warpSize", {expr::Type::signed_int, 32}}};
            for (const auto& [name, argument] : formula.arguments) {
                const std::string& bytes = launch.arguments.at(argument.index);
                known[name] = {argument.type, probes::record_at<std::uint64_t>(bytes + std::string(4, '\0'), 0)};
            }
            const auto lookup = [&known](const std::string& name) { return std::optional(known.at(name)); };
            CHECK(expr::evaluate(tree, tree.root.value_or(expr::Node()), lookup) == record.values[index]);
        }
    }
}

}  // namespace gpudap::test
