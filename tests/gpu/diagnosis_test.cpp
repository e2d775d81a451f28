#include "backend/cuda/cuda.hpp"
#include "gpu/diagnosis/faults/outliers.hpp"
#include "mi/parser.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace gpudap::test {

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
