// Monitors in real ptxas and nvdisasm. tests/on-gpu runs them.
#include <fmt/format.h>

#include <filesystem>

#include "backend/cuda/helper/monitor_records.hpp"
#include "backend/cuda/probes/code/fusions.hpp"
#include "backend/cuda/probes/code/module_image.hpp"
#include "backend/cuda/probes/code/ptx_version.hpp"
#include "backend/cuda/probes/probed_module.hpp"
#include "base/words.hpp"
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

TEST_CASE("monitors: older PTX tells the assembler which blocks are rare, unless the assembler is as old") {
    const TemporaryFolder folder;
    const std::string& ptx = compiled("monitored.cu", {"-lineinfo", "-ptx", "-arch=sm_90"});
    const std::string image =
        build_tools().assemble(probes::with_ptx_version(ptx, 8.7), {.target = "sm_90", .is_optimised = true});
    const std::vector<ProbeRequest> requests{{.id = 1, .monitoring = monitoring::nans}};
    const auto has_frequencies = [&](const probes::BuildTools& tools) {
        return contains(probes::build_probed_module({image, 90}, requests, tools).cubin, "frequency");
    };
    CHECK(has_frequencies(build_tools()));

    // This constructed assembler refuses newer PTX, as that of CUDA 12 does.
    const std::string older = folder / "ptxas";
    write_text(older, fmt::format(R"(#!/bin/sh
        for each; do case $each in *.ptx) grep -q '^.version 9' "$each" && exit 1;; esac; done
        exec '{}' "$@")",
                                  build_tools().ptxas));
    std::filesystem::permissions(older, std::filesystem::perms::owner_all);
    CHECK_FALSE(has_frequencies({older, build_tools().nvlink}));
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

TEST_CASE("monitors: matrices, bulk copies and the products of warp groups have theirs") {
    const std::string& image = compiled(
        "../samples/tiles.cu", {GENERATE("-G", "-lineinfo"), "-fatbin", "-gencode=arch=compute_90a,code=sm_90a"});
    const probes::ProbedModule module = monitored(image, 90, all_monitors);
    using Form = probes::Monitor::Form;
    using Subject = probes::Monitor::Subject;
    const auto count = [&module](Subject subject, Form form) {
        return std::ranges::count_if(module.monitors.monitors, [&](const probes::Monitor& each) {
            return each.subject == subject && each.form == form;
        });
    };
    CHECK(count(Subject::write, Form::matrix) >= 2);
    CHECK(count(Subject::read, Form::matrix) == 3);
    CHECK(count(Subject::write, Form::unstarted_copy) == 5);
    CHECK(count(Subject::read, Form::unstarted_copy) == 5);
    CHECK(count(Subject::read, Form::factor) == 4);
    CHECK(std::ranges::count(module.monitors.monitors, "a matrix product", &probes::Monitor::formula) >= 3);
}

TEST_CASE("monitors: the rarer forms of those instructions build too") {
    const int architecture = GENERATE(90, 100);
    const std::string target = "-arch=sm_" + std::to_string(architecture) + "a";
    const std::string& image = compiled("tensor_forms.cu", {GENERATE("-G", "-lineinfo"), "-cubin", target});
    const probes::MonitorList list = monitored(image, architecture, all_monitors).monitors;
    const std::vector<probes::Monitor>& monitors = list.monitors;
    using Form = probes::Monitor::Form;
    CHECK(contains(list.warning, "tcgen05") == (architecture == 100));
    CHECK(std::ranges::count(monitors, Form::unstarted_copy, &probes::Monitor::form) == (architecture == 90 ? 10 : 13));
    CHECK(std::ranges::count(monitors, Form::small_copy, &probes::Monitor::form) == 4);
    CHECK(std::ranges::count(monitors, Form::factor, &probes::Monitor::form) == (architecture == 90 ? 12 : 0));
    const auto is_of_tensor_memory = [](const probes::Monitor& each) {
        return each.formula.starts_with("from tensor memory");
    };
    CHECK(std::ranges::count_if(monitors, is_of_tensor_memory) == (architecture == 90 ? 0 : 1));
    CHECK(std::ranges::count(monitors, Form::matrix, &probes::Monitor::form) >= 21);
}

TEST_CASE("monitors: a module with a recursion has them too, and asks for a stack that holds its larger frames") {
    const std::string level = GENERATE("-G", "-lineinfo");
    const std::string& cubin = compiled("recursive.cu", {level, "-cubin", "-arch=sm_90"});
    const probes::ProbedModule module = monitored(cubin, 90, monitoring::nans);
    CHECK(std::ranges::count(module.monitors.monitors, "{} + {}", &probes::Monitor::formula) > 0);
    const auto [factor, extra] = module.stack_growth;
    CHECK(factor > 1);
    const probes::Cubin original(cubin);
    const probes::Cubin probed(module.cubin);
    std::map<std::string_view, probes::Cubin::Needs> before = original.needs();
    for (const auto& [name, needs] : probed.needs()) {
        CAPTURE(level, name);
        const std::int64_t frame = before[name].frame_bytes;
        CHECK(needs.frame_bytes <= (name == "_Z5totalPKfi" ? frame * factor : frame + extra));
    }
    CHECK(monitored(compiled("monitored.cu", {level, "-cubin", "-arch=sm_90"}), 90, monitoring::nans)
              .stack_growth.factor == 0);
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

}  // namespace gpudap::test
