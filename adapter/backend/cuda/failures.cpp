#include "backend/cuda/failures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string>
#include <utility>

#include "base/words.hpp"
#include "mi/stop.hpp"

namespace gpudap::backend {
namespace {

// The driver logs its reason, and then the result that it returns. It logs harmless failures of libraries too.
std::string_view drivers_reason(std::string_view console, std::string_view result) {
    constexpr std::string_view label = "Cuda Driver error detected: ";
    const std::size_t last = console.rfind(label);
    if (last == std::string_view::npos ||
        !console.substr(last + label.size()).starts_with(fmt::format("Returning {} ", result)))
        return {};
    const std::size_t before = console.substr(0, last).rfind(label);
    const std::string_view reason =
        before == std::string_view::npos ? "" : text_between(console.substr(before), label, "\n");
    return reason.starts_with("Returning ") ? "" : reason;
}

/// The runtime and the driver give these failures the same numbers.
std::string name_of_result(unsigned number) {
    constexpr std::array<std::pair<unsigned, std::string_view>, 13> names{{
        {1, "cudaErrorInvalidValue"},
        {2, "cudaErrorMemoryAllocation"},
        {9, "cudaErrorInvalidConfiguration"},
        {35, "cudaErrorInsufficientDriver"},
        {100, "cudaErrorNoDevice"},
        {101, "cudaErrorInvalidDevice"},
        {209, "cudaErrorNoKernelImageForDevice"},
        {400, "cudaErrorInvalidResourceHandle"},
        {700, "cudaErrorIllegalAddress"},
        {701, "cudaErrorLaunchOutOfResources"},
        {710, "cudaErrorAssert"},
        {716, "cudaErrorMisalignedAddress"},
        {719, "cudaErrorLaunchFailure"},
    }};
    const auto* const known = std::ranges::find(names, number, &decltype(names)::value_type::first);
    return known != names.end() ? std::string(known->second) : fmt::format("error {}", number);
}

}  // namespace

std::string cuda_result_in(std::string_view message) {
    const std::string_view name = text_between(message, " returned ", "(");
    if (!name.empty()) return std::string(name);
    std::string_view digits = text_between(message, " returned (", ")");
    const bool is_hexadecimal = digits.starts_with("0x");
    if (!is_hexadecimal && !digits.starts_with("CUresult=")) return {};
    digits.remove_prefix(digits.find_first_of("x=") + 1);
    unsigned number = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), number, is_hexadecimal ? 16 : 10);
    return name_of_result(number);
}

// A fault is told by its name, as the numbers differ between versions. A core dump spells some names in its own way.
Fault::Kind kind_of_cuda_fault(std::string_view words) {
    constexpr std::array<std::pair<std::string_view, Fault::Kind>, 8> signs{{
        {"Stack Overflow", Fault::Kind::stack_overflow},
        {"exceeds stack memory", Fault::Kind::stack_overflow},
        {"Illegal Address", Fault::Kind::illegal_address},
        {"MMU Fault", Fault::Kind::illegal_address},
        {"Out-of-range Address", Fault::Kind::out_of_range},
        {"Out of range Address", Fault::Kind::out_of_range},
        {"Misaligned Address", Fault::Kind::misaligned},
        {"Warp Assert", Fault::Kind::failed_assert},
    }};
    for (const auto& [sign, kind] : signs) {
        if (words.find(sign) != std::string_view::npos) return kind;
    }
    return Fault::Kind::other;
}

std::string_view meaning_of_cuda_fault(std::string_view name) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 15> meanings{{
        {"Barrier Arrival Mismatch", "More threads arrived at a barrier than it expects"},
        {"Block Not Present", "A thread used the shared memory of a block of its cluster that is not running"},
        {"Invalid Address Space", "An instruction got an address in a kind of memory that it cannot work on"},
        {"Illegal Constant Address", "A read went outside the constant memory"},
        {"Invalid PC", "A call or a jump went to an address where there is no code"},
        {"Misaligned PC", "A call or a jump went to an address where no instruction starts"},
        {"Stack Canary", "A write overran a local array, and damaged the stack"},
        {"Tensor Memory Access", "An access went outside the tensor memory that the block has allocated"},
        {"Tensor Memory Leak", "A block ended without freeing its tensor memory"},
        {"Requires Newer Driver", "The kernel made a call that this driver is too old for"},
        {"PC Overflow", "A thread ran past the end of the code"},
        {"Misaligned Register", "An instruction named a group of registers that is not aligned"},
        {"Out of Range Register", "An instruction named a register that the warp does not have"},
        {"Instruction Encoding", "The code holds something that is no instruction of this GPU"},
        {"Illegal Instruction", "An instruction was given operands that it cannot take"},
    }};
    for (const auto& [sign, meaning] : meanings) {
        if (name.find(sign) != std::string_view::npos) return meaning;
    }
    return {};
}

std::optional<Fault> read_cuda_fault(const mi::Value& results, std::string_view console, const GpuThread& thread) {
    const mi::Stop stop = mi::read_stop(results);
    const bool is_dump = stop.reason == mi::StopReason::other && !stop.thread;
    // A core dump tells of an assert only by where it stands, and of a trap only in the console.
    if (stop.signal_meaning == "Warp Assert" || (is_dump && stop.frame && stop.frame->function == cuda_assert_handler))
        return Fault{Fault::Kind::failed_assert, "Warp Assert", thread};
    if (stop.signal_name == "SIGTRAP" || (is_dump && console.find("with signal SIGTRAP") != std::string_view::npos))
        return Fault{Fault::Kind::trap, "SIGTRAP", thread};
    if (!stop.gpu_exception) return std::nullopt;
    const mi::GpuException& raised = *stop.gpu_exception;
    return Fault{kind_of_cuda_fault(raised.name + " " + results["message"].text()),
                 raised.name,
                 thread,
                 raised.pc,
                 raised.function,
                 raised.source};
}

bool is_failed_cuda_allocation(std::string_view call, std::string_view code) {
    return is_one_of(code, {"cudaErrorMemoryAllocation", "CUDA_ERROR_OUT_OF_MEMORY"}) &&
           call.find("Launch") == std::string_view::npos;
}

// The signal's meaning reads "Cuda Runtime API error detected: cudaMemcpy returned cudaErrorInvalidValue(CUresult=1):
// invalid argument".
std::optional<ApiError> read_cuda_api_error(const mi::Value& results, std::string_view console) {
    if (results["signal-name"].text() != "CUDA API ERROR") return std::nullopt;
    const std::string_view text = results["signal-meaning"].view();
    ApiError error{std::string(text_between(text, "detected: ", " ")), cuda_result_in(text),
                   std::string(text_between(text, "): ", "\n"))};
    if (error.call.empty() || error.code.empty()) return std::nullopt;
    error.is_echo = error.call == "cudaGetLastError" || error.call == "cudaPeekAtLastError";
    error.is_failed_allocation = is_failed_cuda_allocation(error.call, error.code);
    error.reason = drivers_reason(console, text_between(text, "CUresult=", ")"));
    return error;
}

}  // namespace gpudap::backend
