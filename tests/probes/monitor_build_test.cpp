// Monitors and exit fences in real ptxas and nvdisasm. tests/on-gpu runs them.
#include <regex>

#include "backend/cuda/helper/monitor_records.hpp"
#include "backend/cuda/probes/code/module_image.hpp"
#include "backend/cuda/probes/code/optimised_ptx.hpp"
#include "backend/cuda/probes/fences/exit_fences.hpp"
#include "backend/cuda/probes/probed_module.hpp"
#include "probes/kernels.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"
#include "support/needs.hpp"
#include "support/random.hpp"

namespace gpudap::test {
namespace {

namespace monitoring = backend::monitoring;
constexpr std::uint32_t all_monitors =
    monitoring::nans | monitoring::infinities | monitoring::reads | monitoring::writes;

probes::ProbedModule monitored(const std::string& image, int architecture, std::uint32_t kinds) {
    const std::vector<ProbeRequest> requests{{.id = 1, .monitoring = kinds}};
    return probes::build_probed_module({image, architecture}, requests, build_tools());
}

std::vector<std::string> formulas_at(const probes::ProbedModule& module, const std::string& name) {
    const int line = mark(fixture("samples/numbers.cu"), name);
    std::vector<std::string> formulas;
    for (const probes::Monitor& each : module.monitors.monitors) {
        if (each.line && each.line->line == line && !each.formula.empty()) formulas.push_back(each.formula);
    }
    return formulas;
}

/// This lists each instruction of one kernel, with no addresses or encodings.
std::vector<std::string> machine_code_of(const std::string& image, const std::string& kernel) {
    const TemporaryFolder folder;
    write_text(folder / "image", image);
    const std::string text = run({need_cuda_13("cuobjdump"), "-sass", "-fun", kernel, folder / "image"}).output;
    const std::regex instruction(R"(/\*\w{4}\*/\s+([^;]*[^ ;]) ?;)");
    return {std::sregex_token_iterator(text.begin(), text.end(), instruction, 1), {}};
}

}  // namespace

TEST_CASE("monitors: optimised code keeps its lines and its fusions, and a fused product counts as part of its sum") {
    const std::string& image = compiled("../samples/numbers.cu", {"-O3", "-lineinfo", "-fatbin", "-arch=sm_90"});
    const probes::ProbedModule module = monitored(image, 90, monitoring::nans);
    using Formulas = std::vector<std::string>;
    CHECK(formulas_at(module, "product") == Formulas{"{} * {}"});
    CHECK(formulas_at(module, "fused") == Formulas{"{} + {}", "{} - {} * {}"});
    CHECK(formulas_at(module, "halves") == Formulas{"{} * {}"});
    CHECK(formulas_at(module, "tensor") == Formulas{"a matrix product"});
    // All that the library computes may still be dropped.
    CHECK(formulas_at(module, "logarithm").empty());

    // atan2f passes its quotient from one register to another and back, and drops it if both arguments are 0.
    CHECK(formulas_at(module, "angle").empty());

    const std::string unfused =
        compiled("../samples/numbers.cu", {"-lineinfo", "-cubin", "-arch=sm_90", "-Xptxas=--fmad=false"});
    CHECK_FALSE(probes::may_fuse(probes::Cubin(unfused)));
    CHECK_THROWS_WITH(probes::require_same_fusions(probes::Cubin(module.cubin), probes::Cubin(unfused)),
                      has("round a sum"));
}

TEST_CASE("monitors: a value that the user only compares is checked, but not at once if a guard may drop it") {
    const int architecture = GENERATE(90, 120);
    const probes::ProbedModule module = monitored(
        compiled("../samples/numbers.cu", {"-O3", "-lineinfo", "-fatbin", "-arch=sm_" + std::to_string(architecture)}),
        architecture, monitoring::nans);
    const auto origins_at = [&module](const std::string& name) {
        const int line = mark(fixture("samples/numbers.cu"), name);
        return std::ranges::count_if(module.monitors.monitors, [line](const probes::Monitor& each) {
            return each.line && each.line->line == line && each.subject == probes::Monitor::Subject::earlier_operation;
        });
    };
    using Formulas = std::vector<std::string>;
    CHECK(formulas_at(module, "compared") == Formulas{"{} + {}", "{} / {}"});
    CHECK(formulas_at(module, "bucket") == Formulas{"sqrt({})"});
    for (const char* const name : {"upper_bits", "shuffled", "half_compared"})
        CHECK(std::ranges::count(formulas_at(module, name), "{} * {}") == 1);
    for (const char* const name : {"log_compared", "guarded_and"}) {
        CAPTURE(name);
        CHECK(formulas_at(module, name).empty());
        CHECK(origins_at(name) > 0);
    }
}

TEST_CASE("monitors: a fast power is judged by its result, and not by the logarithm inside it") {
    const std::string& image = compiled("monitored.cu", {"-lineinfo", "-cubin", "-arch=sm_90"});
    const int line = mark(fixture("probes/monitored.cu"), "power");
    std::vector<probes::Monitor::Subject> subjects;
    const probes::ProbedModule module = monitored(image, 90, monitoring::infinities);
    for (const probes::Monitor& each : module.monitors.monitors) {
        if (each.line && each.line->line == line) subjects.push_back(each.subject);
    }
    CHECK(subjects == std::vector(3, probes::Monitor::Subject::earlier_operation));
}

TEST_CASE("monitors: with -G, a maths function is checked as a whole at its call") {
    const probes::ProbedModule module =
        monitored(compiled("../samples/numbers.cu", {"-G", "-cubin", "-arch=sm_90"}), 90, monitoring::nans);
    CHECK(formulas_at(module, "logarithm") == std::vector<std::string>{"logf({})"});
    CHECK(formulas_at(module, "power") == std::vector<std::string>{"{} + {}", "powf({}, {})"});
}

TEST_CASE("monitors: all kinds build for every architecture, with and without optimisation") {
    const int architecture = GENERATE(75, 80, 89, 90, 100, 120);
    const std::string level = GENERATE("-G", "-lineinfo");
    CAPTURE(architecture, level);
    const std::string& cubin = compiled("monitored.cu", {level, "-cubin", "-arch=sm_" + std::to_string(architecture)});
    const std::vector<probes::Monitor> monitors = monitored(cubin, architecture, all_monitors).monitors.monitors;
    using Subject = probes::Monitor::Subject;
    for (const Subject subject : {Subject::operation, Subject::load, Subject::read, Subject::write, Subject::atomic})
        CHECK(std::ranges::count(monitors, subject, &probes::Monitor::subject) > 0);
}

TEST_CASE("monitors: code with no lines is refused") {
    CHECK_THROWS_WITH(monitored(compiled("monitored.cu", {"-cubin", "-arch=sm_90"}), 90, monitoring::nans),
                      has("without -G or -lineinfo"));
}

TEST_CASE("monitors: the quick filter passes every access that touches a watch") {
    using backend::helper::WatchTable;
    Random random(21);
    for (int round = 0; round < 2000; ++round) {
        std::array<backend::helper::Watch, backend::most_watches> watches{};
        const std::size_t count = 1 + random.below(watches.size());
        for (backend::helper::Watch& watch : std::span(watches).first(count))
            watch = {(std::uint64_t{random.below(4)} << 24) + random.below(1U << random.below(25)),
                     1 + random.below(1U << random.below(26))};
        const WatchTable table = WatchTable::of(watches);
        const backend::helper::Watch& touched = watches.at(random.below(count));
        for (const std::uint64_t address :
             {touched.start - WatchTable::widest_access + 1, touched.start + touched.size - 1})
            REQUIRE(((address - table.filter_start) & WatchTable::filter_mask) < table.filter_size);
    }
    CHECK(WatchTable::of({}).filter_size == 0);
    CHECK(WatchTable::of({{{0x7f0000001000, 4}}}).filter_size == 35);
}

TEST_CASE("exit fences: each exit after a store waits for errors, and nothing else changes") {
    const int architecture = GENERATE(80, 86, 90, 100, 120);
    const std::string& image =
        compiled("monitored.cu", {"-fatbin", "-Xfatbin", "-compress-all", "-arch=sm_" + std::to_string(architecture)});
    const std::string fenced = probes::image_with_exit_fences(image, architecture);
    const std::vector<std::string> before = machine_code_of(image, "leaves_early");
    const std::vector<std::string> after = machine_code_of(fenced, "leaves_early");
    REQUIRE(before.size() == after.size());
    const auto target_of = [](const std::string& branch) { return std::stoul(branch.substr(4), nullptr, 16) / 16; };
    const probes::Cubin cubin(probes::code_for_gpu(fenced, architecture).bytes);
    const auto exits_of = probes::exits_of_detours(cubin.section(".text.leaves_early"), architecture);
    bool has_stored = false;
    int exits = 0;
    for (std::size_t index = 0; !before.at(index).starts_with("BRA"); ++index) {
        has_stored = has_stored || before[index].starts_with("STG");
        if (!has_stored || !before[index].ends_with("EXIT")) {
            CHECK(after[index] == before[index]);
            continue;
        }
        ++exits;
        const std::size_t detour = after[index].starts_with("BRA") ? target_of(after[index]) : index;
        CHECK(after.at(detour) == "ERRBAR");
        if (detour != index) CHECK(exits_of.at((detour + 1) * 16) == index * 16);
        CHECK(after.at(detour + 1) == before[index]);
        if (before[index] != "EXIT") CHECK(target_of(after.at(detour + 2)) == index + 1);
    }
    CHECK(exits == 2);
    CHECK(probes::image_with_exit_fences(fenced, architecture).empty());
}

TEST_CASE("exit fences: a function grows if it has too many exits, and the rest of its module stays whole") {
    const int architecture = GENERATE(75, 86, 90, 100, 120);
    const std::string& image =
        compiled("../samples/field/ends.cu", {"-lineinfo", "-cubin", "-arch=sm_" + std::to_string(architecture)});
    const std::string fenced = probes::image_with_exit_fences(image, architecture);
    const std::string kernel = "_Z7guardedPili";
    const auto is_exit = [](const std::string& instruction) { return instruction.ends_with("EXIT"); };
    const std::vector<std::string> code = machine_code_of(fenced, kernel);
    CHECK(std::ranges::count_if(code, is_exit) == 32);
    CHECK(std::ranges::count(code, "ERRBAR") == 32);

    const probes::Cubin before(image);
    const probes::Cubin after(fenced);
    CHECK(after.section_size(".text." + kernel) > before.section_size(".text." + kernel));
    CHECK(std::ranges::find(after.symbols(), kernel, &probes::Cubin::Symbol::name)->size ==
          after.section_size(".text." + kernel));
    for (const std::string_view name : before.section_names()) {
        CAPTURE(name);
        if (!name.starts_with(".text.") && !name.starts_with(".nv.info.") && name != ".symtab")
            CHECK(after.section(name) == before.section(name));
    }
}

TEST_CASE("exit fences: PTX gets a fence that compiles to one, and code that has them stays") {
    const std::string& image = compiled("monitored.cu", {"-fatbin", "-arch=compute_75"});
    const std::string ptx = probes::code_for_gpu(probes::image_with_exit_fences(image, 90), 90).bytes;
    CHECK(std::ranges::count(
              machine_code_of(build_tools().assemble(ptx, {.target = "sm_90", .is_optimised = true}), "leaves_early"),
              "ERRBAR") > 0);
    CHECK(probes::image_with_exit_fences(compiled("monitored.cu", {"-G", "-cubin", "-arch=sm_90"}), 90).empty());
    CHECK(probes::image_with_exit_fences(compiled("monitored.cu", {"-G", "-cubin", "-arch=sm_120"}), 120).empty());
}

}  // namespace gpudap::test
