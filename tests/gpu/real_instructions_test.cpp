// The diagnosis reads what real compilers make of fixtures/instructions/waiting.cu, for each architecture.
#include <algorithm>
#include <map>
#include <regex>
#include <sstream>

#include "backend/cuda/cuda.hpp"
#include "backend/rocm/rocm.hpp"
#include "debugger/code/register_tracing.hpp"
#include "gpu/diagnosis/hangs/polling_loops.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"
#include "support/needs.hpp"

namespace gpudap::test {
namespace {

using Deed = backend::Operation::Kind;

std::string waiting_source() {
    return fixture("instructions/waiting.cu");
}

std::string output_of(const std::vector<std::string>& command) {
    const Outcome outcome = run(command);
    INFO(outcome.errors);
    REQUIRE(outcome.exit_code == 0);
    return outcome.output;
}

class Listing {
public:
    /// The patterns find a function's name, and an instruction's address and text in the groups of those numbers.
    Listing(backend::Backend backend, const std::string& text, const std::regex& heading, const std::regex& instruction,
            std::size_t address_group, std::size_t text_group)
        : backend_(std::move(backend)) {
        std::istringstream lines(text);
        std::string function;
        std::smatch match;
        for (std::string line; std::getline(lines, line);) {
            if (std::regex_match(line, match, heading)) function = match[1];
            if (!function.starts_with("__") && std::regex_match(line, match, instruction))
                functions_[function].push_back({std::stoull(match[address_group], nullptr, 16), match[text_group]});
        }
    }

    const backend::Instructions& instruction_set() const { return backend_.instructions(); }
    debugger::CodePaths code_of(const std::string& kernel) const { return {functions_.at(kernel), instruction_set()}; }

    /// This looks at the innermost loop around the kernel's last instruction of that kind that is in any loop.
    std::optional<gpu::WaitingLoop> wait_around(const std::string& kernel, Deed deed) const {
        const debugger::CodePaths code = code_of(kernel);
        for (std::size_t index = code.code().size(); index-- > 0;) {
            if (code.operation(index).kind != deed || code.loops_around(index).empty()) continue;
            return gpu::as_waiting_loop(instruction_set(), code, code.loops_around(index).front(), {});
        }
        FAIL(kernel << " has no such loop");
        return std::nullopt;
    }

private:
    backend::Backend backend_;
    std::map<std::string, std::vector<mi::Instruction>> functions_;
};

std::size_t first_of_kind(const debugger::CodePaths& code, Deed deed) {
    std::size_t index = 0;
    while (code.operation(index).kind != deed) ++index;
    return index;
}

void check_loops(const Listing& listing) {
    for (const auto& [kernel, deed] :
         {std::pair{"polls_global", Deed::loads}, {"polls_shared", Deed::loads}, {"takes_lock", Deed::updates}}) {
        INFO(kernel);
        CHECK(listing.wait_around(kernel, deed).value_or(gpu::WaitingLoop()).kind == gpu::WaitingLoop::Kind::polls);
    }
    for (const auto& [kernel, deed] : {std::pair{"sums", Deed::loads},
                                       {"walks_list", Deed::loads},
                                       {"takes_tickets", Deed::updates},
                                       {"waits_for_time", Deed::reads_clock}}) {
        INFO(kernel);
        CHECK_FALSE(listing.wait_around(kernel, deed));
    }
}

}  // namespace

TEST_CASE("real instructions: waits, addresses and asserts are read in the SASS of each architecture") {
    const int architecture = GENERATE(75, 80, 86, 89, 90, 100, 120);
    INFO("sm_" << architecture);
    const TemporaryFolder folder;
    output_of({need_cuda_13("nvcc"), "-cubin", "-arch=sm_" + std::to_string(architecture), waiting_source(), "-o",
               folder / "cubin"});
    const Listing listing(
        backend::make_cuda_backend(), output_of({need_program("cuobjdump"), "-sass", folder / "cubin"}),
        std::regex(R"(\s*Function : (\w+))"), std::regex(R"(\s*/\*([0-9a-f]+)\*/ +(.*?) *;.*)"), 1, 2);
    check_loops(listing);

    const auto polled_in = [&listing](const std::string& kernel, Deed deed) {
        return listing.wait_around(kernel, deed).value_or(gpu::WaitingLoop()).access;
    };
    CHECK_THAT(polled_in("polls_global", Deed::loads).address, has("<< 32"));
    CHECK_THAT(polled_in("takes_lock", Deed::updates).address, has("<< 32"));
    CHECK(polled_in("polls_shared", Deed::loads).space == backend::MemorySpace::shared);
    CHECK_FALSE(polled_in("polls_shared", Deed::loads).address.empty());
    if (architecture >= 90) {
        const backend::Access barrier = polled_in("tests_phase", Deed::tests_phase);
        CHECK((barrier.space == backend::MemorySpace::shared && barrier.size == 8 && !barrier.address.empty()));
    }

    const debugger::CodePaths meets = listing.code_of("meets");
    CHECK(meets.operation(first_of_kind(meets, Deed::block_barrier)).arguments ==
          std::vector<std::string>{"0x3", "0x60"});

    const debugger::CodePaths stores = listing.code_of("stores");
    const backend::Access store = listing.instruction_set()
                                      .access_of(stores.code()[first_of_kind(stores, Deed::stores)].text)
                                      .value_or(backend::Access());
    CHECK((store.writes && store.size == 8 && store.space == backend::MemorySpace::global));
    CHECK_THAT(store.address, has("<< 32"));

    const debugger::CodePaths asserts = listing.code_of("asserts");
    CHECK(debugger::literal_in(asserts, listing.instruction_set().argument_register(4),
                               first_of_kind(asserts, Deed::calls)) ==
          static_cast<std::uint32_t>(mark(waiting_source(), "assert")));
}

TEST_CASE("real instructions: waits are read in AMD's code") {
    const std::string architecture = GENERATE("gfx90a", "gfx1030");
    INFO(architecture);
    const TemporaryFolder folder;
    output_of({need_program("hipcc"), "-x", "hip", "-w", "-O2", "-DNDEBUG", "--offload-arch=" + architecture,
               "--cuda-device-only", "--no-gpu-bundle-output", "-c", waiting_source(), "-o", folder / "object"});
    const Listing listing(backend::rocm_vendor().make_log_backend(),
                          output_of({need_program("llvm-objdump-15"), "-d", folder / "object"}),
                          std::regex(R"([0-9a-f]+ <(\w+)>:)"), std::regex(R"(\t(.*?) *// ([0-9A-F]+):.*)"), 2, 1);
    check_loops(listing);
    const debugger::CodePaths meets = listing.code_of("meets");
    CHECK(meets.code()[first_of_kind(meets, Deed::block_barrier)].text == "s_barrier");
}

}  // namespace gpudap::test
