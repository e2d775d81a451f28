// Exit fences and entry holds in real ptxas and nvdisasm. tests/on-gpu runs them.
#include <fmt/format.h>

#include "backend/cuda/probes/code/cubin.hpp"
#include "backend/cuda/probes/code/module_image.hpp"
#include "backend/cuda/probes/patches/entry_holds.hpp"
#include "backend/cuda/probes/patches/exit_fences.hpp"
#include "backend/cuda/probes/patches/patched_image.hpp"
#include "probes/kernels.hpp"
#include "support/catch.hpp"

namespace gpudap::test {
namespace {

std::string fenced_image(const std::string& image, int architecture) {
    return probes::patched_image(image, architecture, false);
}

probes::EntryHold hold_in(const std::string& cubin, const std::string& kernel) {
    const probes::Cubin read(cubin);
    const auto hold = probes::find_entry_hold(read.section(".text." + kernel), read.architecture());
    REQUIRE(hold);
    return hold.value_or(probes::EntryHold());
}

}  // namespace

TEST_CASE("exit fences: each exit after a store waits for errors, and nothing else changes") {
    const int architecture = GENERATE(80, 86, 90, 100, 120);
    const std::string& image =
        compiled("monitored.cu", {"-fatbin", "-Xfatbin", "-compress-all", "-arch=sm_" + std::to_string(architecture)});
    const std::string fenced = fenced_image(image, architecture);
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
    CHECK(fenced_image(fenced, architecture).empty());
}

TEST_CASE("exit fences: a function grows if it has too many exits, and the rest of its module stays whole") {
    const int architecture = GENERATE(75, 86, 90, 100, 120);
    const std::string& image =
        compiled("../samples/field/ends.cu", {"-lineinfo", "-cubin", "-arch=sm_" + std::to_string(architecture)});
    const std::string fenced = fenced_image(image, architecture);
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
    const std::string ptx = probes::code_for_gpu(fenced_image(image, 90), 90).bytes;
    CHECK(std::ranges::count(
              machine_code_of(build_tools().assemble(ptx, {.target = "sm_90", .is_optimised = true}), "leaves_early"),
              "ERRBAR") > 0);
    CHECK(fenced_image(compiled("monitored.cu", {"-G", "-cubin", "-arch=sm_90"}), 90).empty());
    CHECK(fenced_image(compiled("monitored.cu", {"-G", "-cubin", "-arch=sm_120"}), 120).empty());
}

TEST_CASE("entry holds: a kernel's first instruction moves behind the hold, and nothing else changes") {
    const int architecture = GENERATE(75, 86, 90, 100, 120);
    const std::string& image =
        compiled("monitored.cu", {GENERATE("-G", "-lineinfo"), "-cubin", "-arch=sm_" + std::to_string(architecture)});
    const std::string held = probes::cubin_with_entry_holds(image);
    const probes::EntryHold hold = hold_in(held, "leaves_early");
    const std::vector<std::string> before = machine_code_of(image, "leaves_early");
    const std::vector<std::string> after = machine_code_of(held, "leaves_early");
    const auto start = static_cast<std::ptrdiff_t>(hold.detour / 16);
    CHECK(after.front() == fmt::format("BRA {:#x}", hold.detour));
    CHECK(std::equal(after.begin() + 1, after.begin() + start, before.begin() + 1));
    CHECK(std::count(before.begin() + start, before.end(), "NOP") == std::ssize(before) - start);
    CHECK(hold.first_instruction == before.front());

    const std::string leave = fmt::format("@P0 BRA {:#x}", hold.detour + hold.detour_size - 32);
    const auto load = [&hold](int target, int word) {
        return fmt::format("LDC R{}, c[0x0][{:#x}]", target, hold.words + (std::uint64_t{4} * word));
    };
    const std::vector<std::string> detour{load(0, 0),
                                          "ISETP.NE.U32.AND P0, PT, R0, 0x686f6c64, PT",
                                          leave,
                                          "S2R R0, SR_CTAID.X",
                                          load(1, 3),
                                          "ISETP.LT.U32.AND P1, PT, R0, R1, PT",
                                          "S2R R0, SR_CTAID.Z",
                                          "S2R R1, SR_CTAID.Y",
                                          "IMAD.U32 R0, R0, 0x10000, R1",
                                          load(1, 4),
                                          "ISETP.EQ.U32.AND P1, PT, R0, R1, P1",
                                          "ISETP.LT.U32.OR P0, PT, R0, R1, P1",
                                          leave,
                                          "PMTRIG 0x2000",
                                          after.front(),
                                          before.front(),
                                          "BRA 0x10"};
    CHECK(std::vector(after.begin() + start, after.begin() + start + std::ssize(detour)) == detour);
    CHECK(hold.detour_size == detour.size() * 16);
    CHECK(after.at(hold.wait / 16) == "PMTRIG 0x2000");
    CHECK(probes::cubin_with_entry_holds(held) == held);

    const probes::Cubin original(image);
    CHECK_FALSE(probes::find_entry_hold(original.section(".text.leaves_early"), architecture));
    const probes::Cubin patched(held);
    for (const probes::Cubin::Symbol& symbol : original.symbols()) {
        const std::string section = ".text." + std::string(symbol.name);
        if (!symbol.is_kernel) CHECK(patched.section(section) == original.section(section));
    }
}

TEST_CASE("entry holds: PTX gets one that reads its words where the adapter writes them, each time round") {
    const int architecture = GENERATE(75, 80, 86, 89, 90, 100, 103, 110, 120, 121);
    const bool is_optimised = GENERATE(false, true);
    const std::string& image =
        compiled("monitored.cu", {is_optimised ? "-lineinfo" : "-G", "-ptx", "-arch=compute_75"});
    const std::string ptx = probes::code_for_gpu(probes::patched_image(image, architecture, true), architecture).bytes;
    const std::string cubin =
        build_tools().assemble(ptx, {.target = "sm_" + std::to_string(architecture), .is_optimised = is_optimised});
    const probes::EntryHold hold = hold_in(cubin, "leaves_early");
    CHECK(hold.detour_size == 0);

    const std::vector<std::string> code = machine_code_of(cubin, "leaves_early");
    const auto wait = code.begin() + static_cast<std::ptrdiff_t>(hold.wait / 16);
    const auto with = [](const std::string& part) {
        return [part](const std::string& each) { return each.find(part) != std::string::npos; };
    };
    CAPTURE(architecture, is_optimised, code);
    CHECK(std::any_of(code.begin(), wait, with(fmt::format("c[0x0][{:#x}]", hold.words))));
    CHECK(std::any_of(code.begin(), wait, with(fmt::format("c[0x0][{:#x}]", hold.words + 4))));
    const auto end = std::find_if(wait, code.end(), with("BRA"));
    const std::string& back = *end;
    const auto head = code.begin() + std::stol(back.substr(back.rfind("0x")), nullptr, 16) / 16;
    REQUIRE(head <= wait);
    CHECK(std::any_of(head, end, with("LDG")));
}

}  // namespace gpudap::test
