// A constructed cuda-gdb, not a recording: one kernel with a breakpoint on one line, run in a random order. It copies
// what the real one does at a resume, which releases the warps that have trapped but not those that were about to.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include "support/random.hpp"

namespace gpudap::test {

class SimulatedGpu {
public:
    static constexpr int block_size = 40;
    static constexpr int warp_size = 32;
    static constexpr std::size_t resident_warps = 8;

    int blocks = 12;
    /// How often each thread comes to the line.
    int passes = 1;
    /// The breakpoint's condition. The kernel's variables are `i`, `pass`, and `hash`, which is `hash_of(i)`.
    std::function<bool(int i, int pass)> meets;
    bool refuses_warps = false;
    /// From this block on, all pass the breakpoint unseen.
    int first_to_slip = 1000;
    int halts = 0;
    int tests = 0;

    explicit SimulatedGpu(unsigned seed) : random_(seed) {}

    static int hash_of(int i) { return i * i % 101; }

    std::string answer(const std::string& command) {
        if (command.starts_with("-break-")) return answer_break(command);
        if (command.starts_with("-cuda-")) return answer_cuda(command);
        if (command.starts_with("-data-evaluate")) return fmt::format(R"(^done,value="{}")", evaluate(command));
        if (command.starts_with("-data-disassemble"))
            return fmt::format(
                R"(^done,asm_insns=[{{address="{:#x}",inst="NOP"}},{{address="{:#x}",inst="BRA {:#x}"}},{{address="{:#x}",inst="EXIT"}}])",
                entry, line + 16, passes > 1 ? line : line + 32, line + 32);
        return command.starts_with("-exec-") && command != "-exec-interrupt" ? "^running" : "^done";
    }

    /// Gives the record of the next halt.
    std::string run() {
        while (true) {
            if (advance() && armed_) return halt(1);
            const bool started = start_blocks();
            if (warps_.empty()) return R"(*stopped,reason="exited-normally")";
            if (started && trap_ != 0) return halt(trap_);
        }
    }

private:
    enum class State : std::uint8_t { at_entry, about_to_trap, trapped };
    struct Warp {
        State state = State::at_entry;
        int pass = 0;
    };
    static constexpr unsigned long entry = 0x7f0000001000;
    static constexpr unsigned long line = entry + 0x100;

    bool start_blocks() {
        const int before = next_block_;
        for (; next_block_ < std::min(blocks, first_to_slip) && warps_.size() + 2 <= resident_warps; ++next_block_)
            warps_.insert({{{next_block_, 0}, {}}, {{next_block_, 1}, {}}});
        return next_block_ > before;
    }

    /// Says whether any warp has trapped.
    bool advance() {
        bool trapped = false;
        for (auto& [key, warp] : warps_) {
            if (warp.state == State::trapped) warp = {State::at_entry, warp.pass + 1};
            if (!armed_) warp.pass = passes;
            if (warp.pass == passes) continue;
            const std::size_t luck = warp.state == State::about_to_trap ? 2 : random_.below(5);
            warp.state = static_cast<State>(std::min<std::size_t>(luck, 2));
            trapped = trapped || warp.state == State::trapped;
        }
        std::erase_if(warps_, [this](const auto& each) { return each.second.pass == passes; });
        return trapped;
    }

    std::string focus() const {
        return fmt::format(R"x(CudaFocus={{device="0",kernel="0",blockIdx="({},0,0)",threadIdx="({},0,0)"}})x", block_,
                           thread_);
    }

    std::string halt(int breakpoint) {
        ++halts;
        block_ = warps_.begin()->first.first;
        thread_ = warps_.begin()->first.second * warp_size;
        return fmt::format(R"(*stopped,{},thread-id="1",reason="breakpoint-hit",bkptno="{}")", focus(), breakpoint);
    }

    std::string answer_break(const std::string& command) {
        if (command.starts_with("-break-enable") || command.starts_with("-break-disable"))
            armed_ = command.starts_with("-break-enable");
        if (command.starts_with("-break-delete")) trap_ = 0;
        const bool is_trap = command.starts_with("-break-insert") && command.find('*') != std::string::npos;
        if (is_trap) trap_ = 2;
        return fmt::format(
            R"(^done,bkpt={{number="{}",type="breakpoint",enabled="y",addr="{:#x}",file="k.cu",line="9"}})",
            is_trap ? 2 : 1, line);
    }

    static int number_after(const std::string& command, const std::string& label) {
        const std::size_t found = command.find(label);
        return found == std::string::npos ? -1 : std::stoi(command.substr(found + label.size()));
    }

    std::string answer_cuda(const std::string& command) {
        const int block = number_after(command, "block (");
        if (command.starts_with("-cuda-focus-switch")) {
            thread_ = block < 0 ? (thread_ / warp_size * warp_size) + number_after(command, "lane ")
                                : number_after(command, "thread (");
            block_ = block < 0 ? block_ : block;
            return "^done," + focus();
        }
        if (command.starts_with("-cuda-info-kernels"))
            return fmt::format(
                R"x(^done,InfoCudaKernelsTable={{body=[InfoCudaKernelsRow={{kernel="0",device="0",gridDim="({},1,1)",blockDim="({},1,1)",invocation="k()"}}]}})x",
                blocks, block_size);
        const bool of_warps = command.starts_with("-cuda-info-warps");
        if (of_warps && refuses_warps) return R"(^error,msg="Incorrect filter.")";
        std::string rows;
        for (const auto& [key, warp] : warps_) {
            if (block >= 0 && block != key.first) continue;
            rows += rows.empty() ? "" : ",";
            rows +=
                of_warps
                    ? fmt::format(
                          R"x(InfoCudaWarpsRow={{active_lanes_mask="{}",divergent_lanes_mask="0x0",active_physical_pc="{:#x}",blockIdx="({},0,0)",threadIdx="({},0,0)"}})x",
                          key.second == 0 ? "0xffffffff" : "0xff", warp.state == State::at_entry ? entry : line,
                          key.first, key.second * warp_size)
                    : fmt::format(R"x(CoalescedInfoCudaBlocksRow={{from="({0},0,0)",to="({0},0,0)"}})x", key.first);
        }
        return fmt::format("^done,{}={{body=[{}]}}", of_warps ? "InfoCudaWarpsTable" : "CoalescedInfoCudaBlocksTable",
                           rows);
    }

    int evaluate(const std::string& command) {
        const int i = (block_ * block_size) + thread_;
        const int pass = warps_.at({block_, thread_ / warp_size}).pass;
        const auto mentions = [&command](const char* part) { return command.find(part) != std::string::npos; };
        if (mentions("!!(")) ++tests;
        if (mentions("!!(")) return meets(i, pass) ? 1 : 0;
        if (mentions("sizeof")) return -4;
        if (mentions("hash")) return hash_of(i);
        return mentions("$R") || mentions("pass") ? pass : i;
    }

    Random random_;
    /// By block and number.
    std::map<std::pair<int, int>, Warp> warps_;
    int next_block_ = 0;
    bool armed_ = true;
    int trap_ = 0;
    int block_ = 0;
    int thread_ = 0;
};

}  // namespace gpudap::test
