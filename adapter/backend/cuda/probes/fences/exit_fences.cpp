#include "backend/cuda/probes/fences/exit_fences.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "backend/cuda/probes/code/cubin.hpp"
#include "backend/cuda/probes/code/insertions.hpp"
#include "backend/cuda/probes/code/module_image.hpp"
#include "backend/cuda/probes/code/ptx_module.hpp"
#include "backend/cuda/probes/fences/longer_sections.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

/// The encodings are those that nvdisasm shows, from sm_75 to sm_121.
struct MachineInstruction {
    static constexpr std::uint64_t always = 0x7000;
    static constexpr std::uint64_t second_predicate = 0x7800000;
    static constexpr std::uint64_t no_second_predicate = 0x3800000;
    /// The bits above these say how the instruction is scheduled.
    static constexpr std::uint64_t high_operands = (std::uint64_t{1} << 41) - 1;

    std::uint64_t low = 0;
    std::uint64_t high = 0;

    unsigned opcode() const { return low & 0xfff; }
    bool is_padding() const { return opcode() == 0x918; }
    bool is_error_barrier() const { return opcode() == 0x9ab || opcode() == 0x5ab; }
    bool is_plain_exit() const { return opcode() == 0x94d && (high & high_operands & ~second_predicate) == 0; }
    bool is_unconditional() const {
        return (low & 0xf000) == always && (high & second_predicate) == no_second_predicate;
    }
    bool branches_back() const { return opcode() == 0x947 && (high & 0x20000) != 0; }
    /// These are ST, STG and the forms of RED, none of which a warp waits for.
    bool is_store() const {
        static const std::set<unsigned> stores{0x185, 0x186, 0x18e, 0x1a6};
        return stores.contains(opcode() & 0x1ff);
    }
};

constexpr MachineInstruction error_barrier{0x79ab, 0x000fc00000000000};
constexpr MachineInstruction padding{0x7918, 0x000fc00000000000};
constexpr MachineInstruction plain_exit{0x794d, 0x000fea0003800000};

std::vector<MachineInstruction> instructions_in(std::string_view text) {
    std::vector<MachineInstruction> code(text.size() / sizeof(MachineInstruction));
    if (!code.empty()) std::memcpy(code.data(), text.data(), code.size() * sizeof(MachineInstruction));
    return code;
}

/// This is the low half of a branch that has no condition and goes so many instructions past the next one.
std::uint64_t branch_by(std::int64_t instructions, int architecture) {
    const auto words = static_cast<std::uint64_t>(instructions * 4);
    return 0x947 | MachineInstruction::always |
           (architecture >= 90 ? ((words & 0xff) << 16) | (words >> 8 << 34) : words << 34);
}

/// A function's code ends with a branch to itself and some padding, which have room for a few detours. It grows
/// if it needs more.
class FunctionFencer {
public:
    FunctionFencer(std::vector<MachineInstruction>& code, int architecture)
        : code_(code), architecture_(architecture) {}

    /// The result maps the index of each exit that has moved to its new one.
    std::map<std::size_t, std::size_t> fence() {
        free_ = code_.size();
        while (free_ > 0 && code_[free_ - 1].is_padding()) --free_;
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

    MachineInstruction branch(std::size_t from, std::size_t to, std::uint64_t scheduling) const {
        const std::int64_t distance = static_cast<std::int64_t>(to) - static_cast<std::int64_t>(from) - 1;
        return {branch_by(distance, architecture_), (scheduling & ~MachineInstruction::high_operands) |
                                                        MachineInstruction::no_second_predicate |
                                                        (distance < 0 ? 0x3ffff : 0)};
    }

    // The whole warp takes the detour, so that its threads part only where they did before.
    void detour(std::size_t exit) {
        const MachineInstruction own = code_[exit];
        std::vector<MachineInstruction> added{error_barrier, own};
        if (own.is_unconditional() && exit + 1 == free_) --free_;
        if (!own.is_unconditional()) added.push_back(branch(free_ + 2, exit + 1, plain_exit.high));
        const bool is_shared = own.is_unconditional() && shared_;
        if (!is_shared && free_ + added.size() > code_.size())
            code_.resize(code_.size() + (section_tail_unit / sizeof padding), padding);
        const std::size_t start = is_shared ? *shared_ : free_;
        if (!is_shared) std::ranges::copy(added, code_.begin() + static_cast<std::ptrdiff_t>(free_));
        if (!is_shared) free_ += added.size();
        if (own.is_unconditional()) shared_ = start;
        if (start != exit) code_[exit] = branch(exit, start, own.high);
        moved_[exit] = start + 1;
    }

    std::vector<MachineInstruction>& code_;
    int architecture_;
    std::size_t free_ = 0;
    /// All exits that have no condition share this detour.
    std::optional<std::size_t> shared_;
    std::map<std::size_t, std::size_t> moved_;
};

/// PTX has no barrier for errors alone, but the driver compiles this fence with one.
std::string ptx_with_exit_fences(std::string ptx) {
    const PtxModule module(std::move(ptx));
    Insertions fences;
    for (const PtxFunction& function : module.functions) {
        for (std::size_t index = function.first; function.is_kernel && index < function.end; ++index) {
            const InstructionParts parts = split_instruction(module.instructions[index].text);
            if (!is_one_of(parts.opcode, {"ret", "ret.uni", "exit"})) continue;
            const std::string guard = parts.guard.empty() ? "" : "@" + std::string(parts.guard) + " ";
            fences.emplace(module.offset_of(module.instructions[index].text), guard + "membar.gl; ");
        }
    }
    return fences.empty() || module.is_debug ? "" : with_insertions(module.text, fences) + '\0';
}

}  // namespace

std::string cubin_with_exit_fences(std::string cubin) {
    constexpr std::size_t size = sizeof(MachineInstruction);
    const Cubin original(cubin);
    if (original.architecture() < 75 || original.architecture() > 121) return cubin;
    const auto place_of = [&](std::string_view part) { return &cubin[part.data() - original.bytes().data()]; };
    std::map<std::size_t, std::string> tails;
    for (const std::string_view name : original.section_names()) {
        const std::string_view text = original.section(name);
        if (!name.starts_with(".text.") || text.empty() || text.size() % size != 0) continue;
        std::vector<MachineInstruction> code = instructions_in(text);
        const std::map<std::size_t, std::size_t> moved = FunctionFencer(code, original.architecture()).fence();
        const std::string_view fenced(reinterpret_cast<const char*>(code.data()), code.size() * size);
        fenced.copy(place_of(text), text.size());
        if (fenced.size() > text.size())
            tails[place_of(text) - cubin.data() + text.size()] = fenced.substr(text.size());
        for (const std::string_view entry : original.exit_entries(name.substr(name.find('.', 1) + 1))) {
            std::uint32_t offset = 0;
            std::memcpy(&offset, entry.data(), sizeof offset);
            if (const auto found = moved.find(offset / size); found != moved.end())
                offset = static_cast<std::uint32_t>(found->second * size);
            std::memcpy(place_of(entry), &offset, sizeof offset);
        }
    }
    return tails.empty() ? cubin : with_longer_sections(cubin, tails);
}

std::map<std::uint64_t, std::uint64_t> exits_of_detours(std::string_view text, int architecture) {
    constexpr std::size_t size = sizeof(MachineInstruction);
    const std::vector<MachineInstruction> code = instructions_in(text);
    std::map<std::uint64_t, std::uint64_t> exits;
    for (std::size_t start = 0; start + 1 < code.size(); ++start) {
        if (code[start].low != error_barrier.low || !code[start + 1].is_plain_exit()) continue;
        for (std::size_t exit = 0; exit < start; ++exit) {
            if (code[exit].low != branch_by(static_cast<std::int64_t>(start - exit - 1), architecture)) continue;
            for (std::size_t step = 0; step < (code[start + 1].is_unconditional() ? 2U : 3U); ++step)
                exits[(start + step) * size] = exit * size;
        }
    }
    return exits;
}

std::string image_with_exit_fences(std::string_view image, int architecture) {
    const ModuleCode code = code_for_gpu(image, architecture);
    const std::string fenced = code.is_cubin ? cubin_with_exit_fences(code.bytes) : ptx_with_exit_fences(code.bytes);
    return fenced.empty() || fenced == code.bytes ? "" : image_like(code, fenced);
}

}  // namespace gpudap::backend::probes
