#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "backend/cuda/probes/breakpoint_sites.hpp"
#include "backend/cuda/probes/code/code_addresses.hpp"
#include "backend/cuda/probes/code/module_image.hpp"
#include "backend/cuda/probes/code/restored_ptx.hpp"
#include "backend/cuda/probes/patches/entry_holds.hpp"
#include "backend/cuda/probes/probed_module.hpp"
#include "probes/cubin_in_debugger.hpp"
#include "probes/kernels.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"
#include "support/needs.hpp"
#include "support/random.hpp"

namespace gpudap::test {
namespace {

probes::ProbedModule built_module(const std::string& image, int architecture,
                                  const std::vector<ProbeRequest>& requests) {
    return probes::build_probed_module({image, architecture}, numbered(requests), build_tools());
}

/// Each bracket holds a value in registers while the rest is computed.
std::string greedy_condition(const std::string& variable) {
    std::string condition = "k";
    for (int depth = 0; depth < 40; ++depth)
        condition = fmt::format("(double){} * {} + ({})", variable, depth + 2, condition);
    return condition;
}

std::vector<ProbeRequest> varied_requests() {
    return {condition_at("add", "isnan(term) || a[k] / sum > sqrt(n) || __float2bfloat16(sum) == __float2half(term)"),
            logpoint_at("memory", "row[i] < spare[n]", {"window.stride % n", "tile[i]"}),
            condition_at("callee", "data[count] == 0"),
            {"lookup", "table[3] > 0"}};
}

}  // namespace

TEST_CASE("probed modules: the PTX that is restored from a cubin assembles to that cubin again") {
    const auto [name, architecture] =
        GENERATE(table<std::string, int>({{"values.cu", 90}, {"searches.cu", 75}, {"searches.cu", 120}}));
    const std::string target = fmt::format("sm_{}", architecture);
    const probes::Cubin original(compiled(name, {"-G", "-cubin", "-arch=" + target}));
    const probes::Cubin again(assembled(probes::restored_ptx(original), target));
    const auto describe_relocations = [](const probes::Cubin& cubin, std::string_view section) {
        std::vector<std::string> lines;
        for (const auto& [offset, symbol, addend] : cubin.relocations(section))
            lines.push_back(fmt::format("{} {}", offset, code_place(symbol->name, addend)));
        return lines;
    };
    const auto describe_lines = [](const probes::Cubin& cubin) {
        const probes::Cubin::LineTable table = cubin.source_lines();
        std::set<std::string> lines;
        for (const auto& row : table.rows)
            lines.insert(
                fmt::format("{} {}:{}", code_place(row.function, row.address), table.files.at(row.file), row.line));
        return lines;
    };
    CHECK(original.architecture() == architecture);
    CHECK(describe_lines(again) == describe_lines(original));
    for (const std::string_view section : original.section_names()) {
        if (!section.starts_with(".text.") && section != ".debug_info" && section != ".debug_loc") continue;
        INFO(section);
        CHECK((again.section(section) == original.section(section)));
        CHECK(describe_relocations(again, section) == describe_relocations(original, section));
    }
}

TEST_CASE("probed modules: probes go where cuda-gdb puts a breakpoint, on every line and function") {
    const std::string name = GENERATE("values.cu", "searches.cu");
    const std::string ptx = probes::restored_ptx(probes::Cubin(cubin_of(name)));
    const probes::PtxModule module(ptx);
    const probes::DebugInfo debug_info(module);
    const probes::Cubin cubin(assembled(ptx));
    const std::vector<std::optional<std::uint64_t>> addresses = probes::code_addresses(module, cubin);

    std::vector<std::string> locations;
    std::vector<CodePlaces> ours;
    const auto add = [&](const backend::BreakpointPlace& place, const std::string& location) {
        CodePlaces places;
        for (const std::size_t site : probes::breakpoint_sites(debug_info, place)) {
            const std::uint64_t address = probes::is_in_prologue(module, site) ? 0 : addresses.at(site).value_or(0);
            places.insert(code_place(module.functions.at(module.function_at(site)).name, address));
        }
        if (places.empty()) return;
        locations.push_back(location);
        ours.push_back(places);
    };
    const auto line_count = static_cast<int>(std::ranges::count(read_text(fixture("probes/" + name)), '\n'));
    for (int line = 1; line <= line_count; ++line) add(mi::SourceLine{name, line}, fmt::format("{}:{}", name, line));
    for (const char* const function :
         {"values", "templated", "templated<int>", "inlined", "look", "lookup", "sum_of", "bare"})
        add(function, function);

    CHECK(std::ssize(locations) > line_count * 2 / 3);
    const std::vector<CodePlaces> theirs = debuggers_places(cubin.bytes(), locations);
    for (std::size_t index = 0; index < locations.size(); ++index) {
        INFO(locations[index]);
        CHECK(ours[index] == theirs[index]);
    }
}

TEST_CASE("probed modules: they build for every architecture, with each probe inside its line") {
    const int architecture = GENERATE(75, 80, 86, 87, 89, 90, 100, 103, 110, 120);
    CAPTURE(architecture);
    const std::string& ptx = compiled("searches.cu", {"-G", "-ptx", architecture < 90 ? "-arch=sm_75" : "-arch=sm_90"});
    const probes::Cubin original(assembled(ptx, fmt::format("sm_{}", architecture)));
    const probes::ProbedModule module = built_module(original.bytes(), architecture, varied_requests());
    CHECK(module.refused.empty());
    REQUIRE(module.probes.size() == varied_requests().size());

    const probes::Cubin cubin(module.cubin);
    CHECK(cubin.architecture() == architecture);
    const std::vector<probes::Cubin::LineRow> rows = cubin.source_lines().rows;
    CHECK(rows.size() == original.source_lines().rows.size());
    for (const probes::Probe& probe : module.probes) {
        INFO(probe.function);
        CHECK((probe.breakpoint_address == probe.start && probe.start < probe.gate && probe.gate < probe.end));
        std::vector<std::uint64_t> line_starts;
        for (const probes::Cubin::LineRow& row : rows) {
            if (row.function == probe.function && row.address >= probe.start && row.address <= probe.end)
                line_starts.push_back(row.address);
        }
        CHECK(line_starts == std::vector{probe.start});
    }
}

TEST_CASE("probed modules: cuda-gdb puts the breakpoint at a probe's start, and knows the same variables there") {
    const ProbeRequest request = condition_at("add", "isnan(term)");
    const std::string location = fmt::format("searches.cu:{}", std::get<mi::SourceLine>(request.place).line);
    const probes::ProbedModule module = built_module(cubin_of("searches.cu"), 90, {request});
    CHECK(debuggers_places(module.cubin, {location}).at(0) ==
          CodePlaces{code_place("product", module.probes.at(0).start)});

    const auto variables = [&](const std::string& cubin) {
        std::istringstream scope(ask_cuda_gdb(cubin, {"info scope " + location}).at(0));
        std::vector<std::string> names;
        for (std::string word; scope >> word;) {
            if (word == "Symbol") scope >> names.emplace_back();
        }
        return names;
    };
    CHECK(variables(module.cubin).size() == 10);
    CHECK(variables(module.cubin) == variables(cubin_of("searches.cu")));
}

TEST_CASE("probed modules: a kernel needs no more registers than before, however many its condition would like") {
    const std::vector requests{condition_at("add", greedy_condition("term")),
                               condition_at("callee", "data[0] / count > 1.0 / count")};
    const probes::Cubin original(cubin_of("searches.cu"));
    const probes::Cubin unlimited(assembled(with_probes(ptx_of("searches.cu"), requests).text));
    const probes::Cubin probed(built_module(original.bytes(), 90, requests).cubin);

    REQUIRE(unlimited.needs().at("product").registers > 64);
    for (const char* const kernel : {"product", "memory", "lookup"}) {
        INFO(kernel);
        CHECK((probed.needs().at(kernel).registers + 7) / 8 <=
              std::max((original.needs().at(kernel).registers + 7) / 8, 4));
    }
    const probes::Cubin held(probes::cubin_with_entry_holds(original.bytes()));
    CHECK((probed.section(".text.lookup") == held.section(".text.lookup")));
}

TEST_CASE("probed modules: both halves of a pointer stay in their registers through a probe") {
    const probes::ProbedPtx probed = with_probes(ptx_of("searches.cu"), {condition_at("callee", "count == 2")});
    const probes::PtxModule module(probed.text);
    const probes::DebugInfo debug_info(module);
    const probes::Probe& probe = probed.probes.at(0);
    const auto data = debug_info.find_local("data", probe.gate).value_or(probes::ProgramVariable());
    const std::string held_in = std::get<probes::InRegister>(data.storage).name;
    const std::span behind_gate(&module.instructions[probe.gate], &module.instructions[probe.end]);
    CHECK(std::ranges::count_if(behind_gate, [&](const auto& each) { return each.text.ends_with(held_in); }) == 1);
}

TEST_CASE("probed modules: a source keeps its path, whatever is in that") {
    const std::string source = "/src/caf\xc3\xa9 {1}; /* it's.cu";
    std::string ptx = ptx_of("recursive.cu");
    const std::string named = fixture("probes/recursive.cu");
    const std::string escaped = R"(/src/caf\303\251 {1}; /* it's.cu)";
    ptx.replace(ptx.find(named), named.size(), escaped);
    const probes::ProbedModule module =
        built_module(assembled(ptx), 90, {{mi::SourceLine{source, mark(named, "recursive")}, "k == 3"}});
    REQUIRE(module.probes.size() == 1);
    CHECK(probes::Cubin(module.cubin).source_lines().files.at(1) == escaped);
}

TEST_CASE("probed modules: no frame of a recursion grows") {
    const mi::SourceLine line{"recursive.cu", mark(fixture("probes/recursive.cu"), "recursive")};
    CHECK(built_module(cubin_of("recursive.cu"), 90, {{line, "k == 3"}}).probes.size() == 1);
    CHECK_THROWS_WITH(built_module(cubin_of("recursive.cu"), 90, {{line, greedy_condition("rest")}}),
                      "a probe would need more stack, and the module has a recursion");
}

TEST_CASE("probed modules: a probe changes none of the program's floating-point instructions") {
    const auto float_instructions = [](const std::string& cubin, const std::vector<probes::Probe>& left_out) {
        const TemporaryFolder folder;
        write_text(folder / "module.cubin", cubin);
        std::istringstream listing(run({need_program("nvdisasm"), "-c", folder / "module.cubin"}).output);
        std::multiset<std::string> found;
        std::string function;
        for (std::string line; std::getline(listing, line);) {
            const std::vector<std::string_view> words = probes::words_of(line);
            if (line.starts_with(".text.")) function = words[0].substr(6);
            if (function != "product" || words.size() < 2 || !words[1].starts_with('F')) continue;
            const std::uint64_t address = mi::to_number<std::uint64_t>(words[0], 16).value_or(0);
            const auto holds = [address](const probes::Probe& probe) {
                return probe.start <= address && address < probe.end;
            };
            if (std::ranges::none_of(left_out, holds)) found.emplace(words[1]);
        }
        return found;
    };
    const probes::ProbedModule module =
        built_module(cubin_of("searches.cu"), 90,
                     {condition_at("add", "sum + term * 2 > 1"), condition_at("store", "sum * sum > 1")});
    CHECK(float_instructions(cubin_of("searches.cu"), {}) == std::multiset<std::string>{"FADD", "FMUL"});
    CHECK(float_instructions(module.cubin, module.probes) == std::multiset<std::string>{"FADD", "FMUL"});
}

TEST_CASE("probed modules: separable code is linked again, with one probe for each breakpoint") {
    const int architecture = GENERATE(80, 90);
    const std::string target = fmt::format("sm_{}", architecture);
    const std::vector<std::string> options{"-G", "-rdc=true", "-cubin", "-arch=" + target};
    const std::vector<std::string_view> objects{compiled("linked_kernel.cu", options),
                                                compiled("linked_function.cu", options)};
    const probes::Cubin original(build_tools().link(objects, {target}));
    std::vector<ProbeRequest> requests;
    std::vector<std::string> locations;
    const auto ask = [&](const std::string& file, const std::string& name, const std::string& condition) {
        const int line = mark(fixture("probes/" + file), name);
        requests.push_back({mi::SourceLine{file, line}, condition});
        locations.push_back(fmt::format("{}:{}", file, line));
    };
    ask("linked_kernel.cu", "kernel", "tile[i] > bias && out[i] < n");
    ask("linked_function.cu", "function", greedy_condition("sum"));
    ask("linked.cuh", "template", "isnan(value)");
    const probes::ProbedModule module =
        probes::build_probed_module({original.bytes(), architecture, objects}, numbered(requests), build_tools());

    CHECK_THROWS_WITH(built_module(std::string(original.bytes()), architecture, requests),
                      "it is separable code (-rdc), and its objects are missing");
    CHECK(module.refused.empty());
    REQUIRE(module.probes.size() == requests.size());
    const std::vector<CodePlaces> places = debuggers_places(module.cubin, locations);
    for (const probes::Probe& probe : module.probes)
        CHECK(places[probe.request - 1] == CodePlaces{code_place(probe.function, probe.start)});
    CHECK((probes::Cubin(module.cubin).needs().at("linked").registers + 7) / 8 <=
          std::max((original.needs().at("linked").registers + 7) / 8, 4));
    CHECK_THROWS_WITH(
        probes::build_probed_module({original.bytes(), architecture, {objects[1]}}, numbered(requests), build_tools()),
        has("Undefined reference to 'bias'"));
}

TEST_CASE("probed modules: a twin has the addresses of the loaded module's variables, and keeps its probes in place") {
    const probes::Cubin original(cubin_of("values.cu"));
    probes::VariableAddresses addresses;
    for (const std::string_view name : original.global_variables())
        addresses.emplace(name, 0x7f1234000000 + (addresses.size() << 20));
    probes::ProbeOptions options{.shared_variables = addresses};
    CHECK(original.constant_variables() == std::vector<std::string_view>{"factors"});
    const std::vector<ProbeRequest> requests = numbered({{"values", "counter == 1 && managed == 2"}});
    const probes::ProbedModule twin =
        probes::build_probed_module({original.bytes(), 90}, requests, build_tools(), options);
    REQUIRE(twin.probes.size() == 1);

    const probes::Cubin cubin(twin.cubin);
    for (const auto& [name, address] : addresses) {
        for (const std::string_view section : cubin.section_names()) {
            INFO(name << " in " << section);
            CHECK(std::ranges::count(cubin.relocations(section), name,
                                     [](const auto& each) { return each.symbol->name; }) == 0);
        }
    }
    CHECK(cubin.section(".debug_info").find(bytes_of(addresses.at("counter"))) != std::string_view::npos);
    CHECK(debuggers_places(twin.cubin, {"values"}).at(0) == CodePlaces{code_place("values", twin.probes[0].start)});

    options.latest_request_built = 1;
    CHECK(probes::build_probed_module({original.bytes(), 90}, requests, build_tools(), options).cubin.empty());
}

TEST_CASE("probed modules: the code is taken from a fatbin as the driver would take it, however it is packed") {
    const std::string packing = GENERATE("none", "speed", "size");
    const TemporaryFolder folder;
    write_text(folder / "75.cubin", compiled("searches.cu", {"-G", "-cubin", "-arch=sm_75"}));
    write_text(folder / "90.cubin", cubin_of("searches.cu"));
    write_text(folder / "90.ptx", ptx_of("searches.cu"));
    REQUIRE(run({need_cuda_13("fatbinary"), "--create=" + folder / "all", "-64", "-g", "--compress-mode=" + packing,
                 "--image3=kind=ptx,sm=90,file=" + folder / "90.ptx",
                 "--image3=kind=elf,sm=90a,file=" + folder / "90.cubin",
                 "--image3=kind=elf,sm=75,file=" + folder / "75.cubin"})
                .exit_code == 0);
    const std::string fatbin = read_text(folder / "all");

    CHECK(probes::Cubin(probes::code_for_gpu(fatbin, 75).bytes).architecture() == 75);
    CHECK(probes::code_for_gpu(fatbin, 90).bytes.starts_with(cubin_of("searches.cu")));
    CHECK(!probes::code_for_gpu(fatbin, 91).is_cubin);
    CHECK_THROWS_WITH(probes::code_for_gpu(fatbin, 86), "it has no code for sm_86");
    CHECK(probes::Cubin(built_module(fatbin, 120, {condition_at("add", "k == 2")}).cubin).architecture() == 120);
}

TEST_CASE("probed modules: a module that can have no probe is left alone, with the reason") {
    const std::vector requests{condition_at("add", "k == 2")};
    const std::string& cubin = cubin_of("searches.cu");
    CHECK_THROWS_WITH(built_module(compiled("searches.cu", {"-lineinfo", "-cubin", "-arch=sm_90"}), 90, requests),
                      "it was built without -G, or with -dopt");
    CHECK_THROWS_WITH(built_module(compiled("searches.cu", {"-G", "-dopt=on", "-cubin", "-arch=sm_90"}), 90, requests),
                      "it was built without -G, or with -dopt");
    CHECK_THROWS_WITH(built_module("Hello;", 90, requests), "the GPU code is neither a fatbin, a cubin nor PTX");
    CHECK_THROWS_WITH(built_module(cubin.substr(0, cubin.size() / 2), 90, requests),
                      "the GPU code is cut short or damaged");
    CHECK_THROWS_WITH(probes::build_probed_module({cubin, 90}, numbered(requests), {need_program("false")}),
                      has("false exited with code 1"));
    CHECK(built_module(cubin, 90, {{mi::SourceLine{"arches.cu", 10}, "k == 2"}}).cubin.empty());
    CHECK(built_module(cubin, 90, {condition_at("add", "missing")}).refused.size() == 1);
}

TEST_CASE("probed modules: damaged code is refused or read, and nothing worse") {
    const bool is_cubin = GENERATE(false, true);
    const std::string& whole = is_cubin ? cubin_of("searches.cu") : ptx_of("searches.cu");
    const std::vector<ProbeRequest> requests = varied_requests();
    Random random(3);
    std::size_t refused = 0;
    for (int round = 0; round < 40; ++round) {
        std::string damaged = whole;
        for (int change = 0; change <= round; ++change)
            damaged[random.below(damaged.size())] =
                is_cubin ? static_cast<char>(random.below(256)) : random.one_of("0123456789{};(\"");
        try {
            with_probes(is_cubin ? probes::restored_ptx(probes::Cubin(damaged)) : damaged, requests);
        } catch (const Error&) {
            ++refused;
        }
    }
    CHECK(refused > 0);
}

}  // namespace gpudap::test
