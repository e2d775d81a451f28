// The lines of instructions that the assembler has merged or dropped.
#include <filesystem>

#include "backend/cuda/probes/code/module_image.hpp"
#include "backend/cuda/probes/code/optimised_ptx.hpp"
#include "backend/cuda/probes/service/triton_cache.hpp"
#include "base/words.hpp"
#include "probes/kernels.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace gpudap::test {
namespace {

/// Each instruction on 16-bit floats is given with its own line, and then those of the calls that it was inlined by.
std::vector<std::string> lines_of_half_instructions(const std::string& ptx) {
    const probes::PtxModule module(ptx);
    std::vector<std::string> all;
    for (const probes::PtxInstruction& each : module.instructions) {
        const probes::InstructionParts parts = probes::split_instruction(each.text);
        if (!is_one_of(parts.name(), {"add", "sub", "mul", "fma", "cvt"}) || !contains(parts.opcode, "f16")) continue;
        std::string& text = all.emplace_back(parts.opcode);
        for (std::optional<std::size_t> index = each.location; index; index = module.locations[*index].call) {
            const probes::PtxSourceLine source = module.locations[*index].source;
            text += " " + module.files.at(source.file) + ":" + std::to_string(source.line);
        }
    }
    return all;
}

}  // namespace

TEST_CASE("dropped lines: the PTX in a fatbin gives each operation on 16-bit floats the compiler's own line") {
    const std::string& image = compiled("../samples/numbers.cu", {"-O3", "-lineinfo", "-fatbin", "-arch=sm_90"});
    const probes::Cubin cubin(probes::code_for_gpu(image, 90).bytes);
    const std::string written = probes::ptx_beside_cubin(image, 90);
    const std::vector<std::string> lines = lines_of_half_instructions(written);
    REQUIRE(lines.size() > 50);
    CHECK(lines_of_half_instructions(probes::restored_optimised_ptx(cubin, written)) == lines);

    const std::string guessed = probes::restored_optimised_ptx(cubin, "");
    CHECK(lines_of_half_instructions(guessed) != lines);
    // Other PTX, or a part of it, is passed over.
    CHECK(probes::restored_optimised_ptx(cubin, ptx_of("searches.cu")) == guessed);
    CHECK(probes::restored_optimised_ptx(cubin, written.substr(0, written.size() / 2)) == guessed);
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
