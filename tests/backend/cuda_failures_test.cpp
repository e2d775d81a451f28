// The records here are constructed, from the words in the programs of cuda-gdb 12.4, 12.9 and 13.2.
#include "backend/cuda/cuda.hpp"
#include "backend/cuda/failures.hpp"
#include "mi/parser.hpp"
#include "support/catch.hpp"

namespace gpudap::test {
namespace {

backend::ApiError api_error_in(const std::string& meaning, const std::string& console = "") {
    const mi::Record record =
        mi::parse_line(R"(*stopped,signal-name="CUDA API ERROR",signal-meaning=)" + mi::quote(meaning));
    return backend::read_cuda_api_error(std::get<mi::AsyncRecord>(record).results, console)
        .value_or(backend::ApiError());
}

}  // namespace

TEST_CASE("API error: each version's wording gives the call and the result") {
    for (const char* const wording : {"Cuda API error detected: cudaMalloc returned (0x2)",
                                      "Cuda API error detected: cudaMalloc returned (CUresult=2)",
                                      "Cuda Runtime API error detected: cudaMalloc returned "
                                      "cudaErrorMemoryAllocation(CUresult=2): out of memory"}) {
        INFO(wording);
        const backend::ApiError error = api_error_in(wording);
        CHECK(error.call == "cudaMalloc");
        CHECK(error.code == "cudaErrorMemoryAllocation");
        CHECK(error.is_failed_allocation);
    }
    CHECK(api_error_in("Cuda API error detected: cudaGraphLaunch returned (0x384)").code == "error 900");

    const backend::Backend cuda = backend::make_cuda_backend();
    CHECK_FALSE(cuda.messages().advice_on_missed_fault("Cuda API error detected: cudaFree returned (0x2bc)").empty());
    CHECK(cuda.messages().means_gpu_is_out_of_reach("Cuda API error detected: cudaFree returned (CUresult=100)"));
    CHECK_FALSE(cuda.messages().means_gpu_is_out_of_reach("Cuda API error detected: cudaFree returned (0x100)"));
}

TEST_CASE("API error: only the reason that goes with it is taken") {
    const auto reason_after = [](const std::vector<std::string>& lines) {
        std::string console;
        for (const std::string& line : lines)
            console.append("warning: Cuda Driver error detected: ").append(line).append("\n");
        return api_error_in("error detected: cudaMemcpy returned cudaErrorX(CUresult=1): bad", console).reason;
    };
    CHECK(reason_after({"No context", "Returning 201 (A) from f", "Too large", "Returning 1 (B) from g"}) ==
          "Too large");
    CHECK(reason_after({"No context", "Returning 201 (A) from f", "Returning 1 (B) from g"}).empty());
    CHECK(reason_after({"No context", "Returning 201 (A) from f"}).empty());
    CHECK(reason_after({}).empty());
}

TEST_CASE("GPU exceptions: each version's names are understood") {
    using Kind = backend::Fault::Kind;
    for (const auto& [name, kind] : {std::pair{"Warp Illegal Address", Kind::illegal_address},
                                     {"Lane Illegal Address", Kind::illegal_address},
                                     {"Device Illegal Address", Kind::illegal_address},
                                     {"Warp MMU Fault", Kind::illegal_address},
                                     {"Warp Out-of-range Address", Kind::out_of_range},
                                     {"Warp Out of range Address", Kind::out_of_range},
                                     {"Lane Misaligned Address", Kind::misaligned},
                                     {"Lane User Stack Overflow", Kind::stack_overflow},
                                     {"Warp Hardware Stack Overflow", Kind::stack_overflow},
                                     {"Warp Assert", Kind::failed_assert}}) {
        INFO(name);
        CHECK(backend::kind_of_cuda_fault(name) == kind);
    }
    for (const auto& [name, words] : {std::pair{"Warp Barrier Arrival Mismatch", "barrier"},
                                      {"Warp Block Not Present", "cluster"},
                                      {"Warp Illegal Constant Address Access", "constant memory"},
                                      {"Warp Illegal Instruction Encoding", "no instruction"},
                                      {"Warp Illegal Instruction Parameter", "operands"},
                                      {"Warp Misaligned PC", "jump"},
                                      {"Warp Misaligned Register", "registers"},
                                      {"Warp Out of Range Register", "register"},
                                      {"Warp Stack Canary", "local array"},
                                      {"Warp Tensor Memory Leak", "freeing"}}) {
        INFO(name);
        CHECK(backend::kind_of_cuda_fault(name) == Kind::other);
        CHECK_THAT(std::string(backend::meaning_of_cuda_fault(name)), has(words));
    }
}

}  // namespace gpudap::test
