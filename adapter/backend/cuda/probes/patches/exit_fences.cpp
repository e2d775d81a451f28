#include "backend/cuda/probes/patches/exit_fences.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "backend/cuda/probes/code/bytes.hpp"
#include "backend/cuda/probes/code/insertions.hpp"
#include "backend/cuda/probes/code/ptx_module.hpp"
#include "backend/cuda/probes/patches/machine_code.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

constexpr MachineInstruction error_barrier{0x79ab, 0x000fc00000000000};
constexpr MachineInstruction plain_exit{0x794d, 0x000fea0003800000};

/// A function's code ends with a branch to itself and some padding, which have room for a few detours. It grows
/// if it needs more.
class FunctionFencer {
public:
    FunctionFencer(MachineCode& code, int architecture) : code_(code), architecture_(architecture) {}

    /// The result maps the index of each exit that has moved to its new one.
    std::map<std::size_t, std::size_t> fence() {
        free_ = start_of_padding(code_);
        if (free_ == 0 || !code_[free_ - 1].branches_back()) return {};
        --free_;
        for (const std::size_t exit : exits_to_fence()) detour(exit);
        return moved_;
    }

private:
    /// Those that no warp can pass come first, and then the others from the last on.
    std::vector<std::size_t> exits_to_fence() const {
        const auto end = code_.begin() + static_cast<std::ptrdiff_t>(free_);
        const auto first_store = std::ranges::find_if(code_.begin(), end, &MachineInstruction::is_store);
        std::vector<std::size_t> exits;
        bool may_loop = false;
        for (auto each = end; first_store != end && each-- != code_.begin() + 1;) {
            may_loop = may_loop || each->branches_back();
            if (each->is_plain_exit() && !each[-1].is_error_barrier() && (each > first_store || may_loop))
                exits.push_back(static_cast<std::size_t>(each - code_.begin()));
        }
        std::ranges::sort(exits, std::greater(),
                          [this](std::size_t exit) { return std::pair(code_[exit].is_unconditional(), exit); });
        return exits;
    }

    // The whole warp takes the detour, so that its threads part only where they did before.
    void detour(std::size_t exit) {
        const MachineInstruction own = code_[exit];
        MachineCode added{error_barrier, own};
        if (own.is_unconditional() && exit + 1 == free_) --free_;
        if (!own.is_unconditional()) added.push_back(branch(free_ + 2, exit + 1, plain_exit.high, architecture_));
        const bool is_shared = own.is_unconditional() && shared_;
        if (!is_shared) make_room(code_, free_ + added.size());
        const std::size_t start = is_shared ? *shared_ : free_;
        if (!is_shared) std::ranges::copy(added, code_.begin() + static_cast<std::ptrdiff_t>(free_));
        if (!is_shared) free_ += added.size();
        if (own.is_unconditional()) shared_ = start;
        if (start != exit) code_[exit] = branch(exit, start, own.high, architecture_);
        moved_[exit] = start + 1;
    }

    MachineCode& code_;
    int architecture_;
    std::size_t free_ = 0;
    /// All exits that have no condition share this detour.
    std::optional<std::size_t> shared_;
    std::map<std::size_t, std::size_t> moved_;
};

}  // namespace

// PTX has no barrier for errors alone, but the driver compiles this fence with one.
std::string ptx_with_exit_fences(std::string ptx) {
    const PtxModule module(ptx);
    Insertions fences;
    for (const PtxFunction& function : module.functions) {
        for (std::size_t index = function.first; function.is_kernel && index < function.end; ++index) {
            const InstructionParts parts = split_instruction(module.instructions[index].text);
            if (!is_one_of(parts.opcode, {"ret", "ret.uni", "exit"})) continue;
            const std::string guard = parts.guard.empty() ? "" : "@" + std::string(parts.guard) + " ";
            fences.emplace(module.offset_of(module.instructions[index].text), guard + "membar.gl; ");
        }
    }
    return fences.empty() || module.is_debug ? std::move(ptx) : with_insertions(module.text, fences);
}

std::string cubin_with_exit_fences(std::string cubin) {
    const Cubin original(std::move(cubin));
    std::map<std::string_view, std::map<std::size_t, std::size_t>> moved_in;
    const Cubin fenced(with_changed_code(original, [&](std::string_view function, MachineCode& code) {
        moved_in[function] = FunctionFencer(code, original.architecture()).fence();
    }));
    std::string bytes = fenced.bytes();
    for (const auto& [function, moved] : moved_in) {
        for (const std::string_view entry : fenced.exit_entries(function)) {
            const auto found = moved.find(record_at<std::uint32_t>(entry, 0) / sizeof(MachineInstruction));
            if (found == moved.end()) continue;
            const auto offset = static_cast<std::uint32_t>(found->second * sizeof(MachineInstruction));
            std::memcpy(&bytes[static_cast<std::size_t>(entry.data() - fenced.bytes().data())], &offset, sizeof offset);
        }
    }
    return bytes;
}

std::map<std::uint64_t, std::uint64_t> exits_of_detours(std::string_view text, int architecture) {
    constexpr std::size_t size = sizeof(MachineInstruction);
    const MachineCode code = instructions_in(text);
    std::map<std::uint64_t, std::uint64_t> exits;
    for (std::size_t start = 0; start + 1 < code.size(); ++start) {
        if (code[start].low != error_barrier.low || !code[start + 1].is_plain_exit()) continue;
        for (std::size_t exit = 0; exit < start; ++exit) {
            if (code[exit].low != branch(exit, start, 0, architecture).low) continue;
            for (std::size_t step = 0; step < (code[start + 1].is_unconditional() ? 2U : 3U); ++step)
                exits[(start + step) * size] = exit * size;
        }
    }
    return exits;
}

}  // namespace gpudap::backend::probes
