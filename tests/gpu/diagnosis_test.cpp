#include "backend/cuda/cuda.hpp"
#include "backend/cuda/sass.hpp"
#include "gpu/diagnosis/outliers.hpp"
#include "mi/parser.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace gpudap::test {

TEST_CASE("sass: an access gives its size, its space and its address") {
    const backend::Access wide =
        backend::access_of_sass("@P1 LDG.E.128 R4,desc[UR4][R8.64+-0x10]").value_or(backend::Access());
    CHECK(wide.address == "((unsigned long)(unsigned)$R9 << 32 | (unsigned)$R8) + -0x10");
    CHECK((wide.size == 16 && wide.space == backend::MemorySpace::global && wide.is_predicated && !wide.writes));
    const backend::Access shared = backend::access_of_sass("STS.U8 [R0.X4+UR5],R9").value_or(backend::Access());
    CHECK(shared.address == "(unsigned long)(unsigned)$R0 * 4 + (unsigned long)(unsigned)$UR5 * 1");
    CHECK((shared.size == 1 && shared.space == backend::MemorySpace::shared && shared.writes));
    for (const char* other :
         {"LDC R1,c[0x0][0x28]", "LD.E R0,[R2]", "ST.E desc[UR4][R2.U32+UR6],R0", "LDS R0,[]", "ST", ""})
        CHECK_FALSE(backend::access_of_sass(other));
}

TEST_CASE("sass: a result may take several registers, and a store takes none") {
    CHECK(backend::sass_may_overwrite("LD.E.128 R4,desc[UR4][R8.64]", 7));
    CHECK(backend::sass_may_overwrite("IMAD.WIDE R4,R2,0x4,R6", 5));
    CHECK(backend::sass_may_overwrite("ATOM.E.ADD.STRONG.GPU PT,R4,desc[UR4][R4.64],R6", 4));
    CHECK(backend::sass_may_overwrite("CALL.ABS.NOINC 0x100", 9));
    CHECK_FALSE(backend::sass_may_overwrite("MOV R4,R5", 5));
    CHECK_FALSE(backend::sass_may_overwrite("ST.E desc[UR4][R4.64],R4", 4));
}

TEST_CASE("outliers: a few wild values are found, and an even spread has none") {
    Random random(9);
    for (int round = 0; round < 100; ++round) {
        const gpu::Wide start = random.below(1U << 30);
        const gpu::Wide stride = random.below(5000);
        gpu::LaneValues values;
        for (std::uint64_t lane = 0; lane < 32; ++lane) values[lane] = start + (stride * lane);
        CHECK(gpu::find_outliers(values).threads.empty());

        gpu::IndexSet wild;
        for (std::size_t count = 1 + random.below(5); count > 0; --count) {
            const std::uint64_t lane = random.below(32);
            values[lane] = (round % 2 == 0 ? 1 : -1) * ((gpu::Wide{1} << 40) + lane);
            wild.add(lane);
        }
        CHECK(gpu::find_outliers(values).threads == wild);
    }
}

TEST_CASE("API error: only the reason that goes with it is taken") {
    const mi::Record record = mi::parse_line(
        R"(*stopped,signal-name="CUDA API ERROR",signal-meaning="error detected: cudaMemcpy returned cudaErrorX(CUresult=1): bad")");
    const auto reason_after = [&record](const std::vector<std::string>& lines) {
        std::string console;
        for (const std::string& line : lines)
            console.append("warning: Cuda Driver error detected: ").append(line).append("\n");
        const auto error =
            backend::make_cuda_backend().stops().read_api_error(std::get<mi::AsyncRecord>(record).results, console);
        return error ? error->reason : "no error";
    };
    CHECK(reason_after({"No context", "Returning 201 (A) from f", "Too large", "Returning 1 (B) from g"}) ==
          "Too large");
    CHECK(reason_after({"No context", "Returning 201 (A) from f", "Returning 1 (B) from g"}).empty());
    CHECK(reason_after({"No context", "Returning 201 (A) from f"}).empty());
    CHECK(reason_after({}).empty());
}

}  // namespace gpudap::test
