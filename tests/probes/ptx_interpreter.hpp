// This runs the PTX of small kernels with no GPU. It shows what a probe computes, and nothing of how a real GPU or the
// debugger treats one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "backend/cuda/probes/code/ptx_module.hpp"
#include "backend/gpu_types.hpp"
#include "probes/ptx_memory.hpp"
#include "probes/ptx_operations.hpp"

namespace gpudap::test {

/// Warps run one after the other, each until it ends or comes to a barrier. The lanes of a warp that are at the same
/// instruction run it together, and those that are furthest behind go first. A vote or a uniform branch that finds its
/// warp split throws.
class PtxInterpreter {
public:
    struct Launch {
        std::string kernel;
        backend::Dim3 grid{1, 1, 1};
        backend::Dim3 block{32, 1, 1};
        /// These are the bytes of each argument.
        std::vector<std::string> arguments;
        std::size_t dynamic_shared = 0;
    };
    struct Arrival {
        backend::Dim3 block;
        std::vector<backend::Dim3> threads;
    };

    explicit PtxInterpreter(std::string ptx);

    PtxMemory& memory() { return memory_; }
    /// A variable holds zeros at first, unless it is an array of bytes with an initialiser.
    std::string& variable(std::string_view name) { return memory_.allocation(addresses_.at(name)); }
    static constexpr std::uint32_t stack_size = 4096;

    void run(const Launch& launch);
    /// The result lists the groups of threads that will have come to the instruction.
    const std::vector<Arrival>& watch(std::size_t instruction) { return arrivals_[instruction]; }
    /// This runs whenever threads come to an instruction that is watched.
    std::function<void()> on_arrival = [] {};
    /// This runs for each thread that comes to a `brkpt`.
    std::function<void()> on_trap = [] {};
    /// The instructions with these names do nothing.
    std::set<std::string_view> skipped;

private:
    struct Instruction {
        backend::probes::InstructionParts parts;
        Opcode opcode;
    };
    struct Frame {
        std::size_t next = 0;
        std::unordered_map<std::string_view, std::uint64_t> registers;
        /// These are the addresses of the frame's own symbols.
        std::unordered_map<std::string_view, std::uint64_t> addresses;
        std::uint64_t stack_end = 0;
        /// A function that takes registers hands the first of these to the second, which is its caller's.
        std::pair<std::string_view, std::string_view> result;
    };
    struct Lane {
        backend::Dim3 thread;
        std::uint64_t bit = 0;
        std::vector<Frame> frames;
        PtxMemory stack;
        bool carry = false;
        const Instruction* barrier = nullptr;
    };

    const backend::probes::PtxFunction& function_named(std::string_view name) const;
    std::string initial_bytes(const backend::probes::PtxSymbol& symbol) const;
    void lay_out_shared_memory();
    void run_block();
    static std::vector<Lane*> hindmost_lanes_of(std::span<Lane> warp);
    void run_warp(std::span<Lane> warp);
    bool pass_barrier(std::vector<Lane>& block);
    void shuffle(const Instruction& instruction, const std::vector<Lane*>& lanes);
    std::uint64_t vote(const Instruction& instruction, const std::vector<Lane*>& lanes, std::uint64_t mask);
    void run_together(const Instruction& instruction, const std::vector<Lane*>& lanes);
    void run_alone(const Instruction& instruction, Lane& lane);
    void enter(Lane& lane, const backend::probes::PtxFunction& function, Frame frame) const;
    void call(const Instruction& instruction, Lane& lane);
    void leave(Lane& lane);
    void move_parts(const Instruction& instruction, Lane& lane);
    void access_memory(const Instruction& instruction, Lane& lane);
    static std::uint64_t convert_address(const Opcode& opcode, std::uint64_t address);
    std::uint64_t value_of(std::string_view operand, Lane& lane);
    std::uint64_t special_register(std::string_view name, const Lane& lane) const;

    backend::probes::PtxModule module_;
    std::vector<Instruction> instructions_;
    /// Each function has its own labels.
    std::map<std::pair<std::size_t, std::string_view>, std::size_t> labels_;
    PtxMemory memory_;
    std::unordered_map<std::string_view, std::uint64_t> addresses_;
    std::map<std::size_t, std::vector<Arrival>> arrivals_;
    Launch launch_;
    std::uint32_t nanoseconds_ = 0;
    std::uint64_t shared_end_ = 0;
    backend::Dim3 block_;
};

}  // namespace gpudap::test
