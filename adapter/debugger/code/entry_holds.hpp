#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backend/gpu_types.hpp"
#include "debugger/code/gpu_modules.hpp"
#include "mi/machine.hpp"

namespace gpudap::debugger {

/// This is the code at a kernel's start in which new blocks can be made to wait. docs/patches.md explains it.
struct EntryHold {
    std::uint64_t entry = 0;
    /// Only the warps that are held come to this address.
    std::uint64_t wait = 0;
    /// In a thread of a launch, this expression gives the address of its `HoldWords`.
    std::string words;
    /// The entry branches to a detour after the kernel's code, unless the hold was compiled in.
    std::uint64_t detour = 0;
    std::uint64_t detour_size = 0;
    /// The branch stands in the place of this instruction.
    std::string first_instruction;

    bool has_in_detour(std::uint64_t address) const { return address - detour < detour_size; }
};

/// This finds the entry holds in loaded code, and hides their detours: whatever stands in one is at the kernel's entry.
/// Until the link has said that there may be holds, nothing is asked.
class EntryHolds {
public:
    EntryHolds(Selection& selection, GpuModules& modules) : selection_(selection), modules_(modules) {}

    void on_record(const mi::AsyncRecord& record);
    bool may_exist() const { return may_exist_; }
    /// Code may have been unloaded, and other code may have its addresses.
    void forget() { sections_.clear(); }

    struct Section {
        std::string module;
        std::uint64_t size = 1;
        /// Only a kernel's section has one.
        std::optional<EntryHold> hold;
    };
    Task<Section> section_at(std::uint64_t address);

    /// The result is the kernel's frame at its entry, if the address is in a detour. `viewer` is any resident thread.
    Task<std::optional<mi::Frame>> frame_for_detour(std::uint64_t address, GpuThread viewer);
    Task<std::vector<backend::ThreadRun>> without_detours(std::vector<backend::ThreadRun> runs);
    Task<std::vector<backend::WarpLanes>> without_detours(std::vector<backend::WarpLanes> warps);
    /// The kernel at the address gets its first instruction back, and its detour becomes padding again.
    Task<std::vector<mi::Instruction>> without_detour(std::uint64_t address, std::vector<mi::Instruction> instructions);

private:
    Selection& selection_;
    GpuModules& modules_;
    bool may_exist_ = false;
    /// The key is a section's first address.
    std::map<std::uint64_t, Section> sections_;
};

}  // namespace gpudap::debugger
