#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "debugger/symbols/symbols.hpp"

namespace gpudap::debugger {

/// This is a probe in code that has loaded. docs/probes.md explains its parts.
struct PlacedProbe {
    std::size_t site = 0;
    std::size_t request = 0;
    /// The user's breakpoint lies here. That is `start`, unless another probe comes first.
    std::uint64_t breakpoint_address = 0;
    std::uint64_t start = 0;
    std::uint64_t gate = 0;
    /// The program's own code goes on here.
    std::uint64_t end = 0;
};

/// This gives the address at which the program's own code goes on, which is the same unless it is in one of the probes.
std::uint64_t address_behind(const std::vector<PlacedProbe>& probes, std::uint64_t address);

/// This asks the link what it knows of the GPU's code. Until the link has said that it can answer, nothing is asked.
class ProbeQueries {
public:
    ProbeQueries(link::Channel& channel, Selection& selection, Symbols& symbols)
        : channel_(channel), selection_(selection), symbols_(symbols) {}

    void on_record(const mi::AsyncRecord& record);
    bool has_helper() const { return has_helper_; }
    bool has_built_probes() const { return has_built_probes_; }
    /// This clause says why there is no helper.
    const std::string& why_no_helper() const { return why_no_helper_; }
    /// Code may have been unloaded, and other code may have its addresses.
    void forget() { probes_.clear(); }

    /// This lists the probes in the function that holds the address, in order.
    Task<std::vector<PlacedProbe>> probes_near(std::uint64_t address);
    /// The user sees a thread that is inside a probe as being at the instruction behind it.
    Task<std::uint64_t> shown_address(std::uint64_t address);

    /// This gives formulas in the coordinates for those of the variables that provably have one at the address. They
    /// hold for the launch of `viewer`, which must stand there.
    Task<std::map<std::string, std::string>> prove(std::uint64_t address, std::vector<std::string> variables,
                                                   GpuThread viewer);

    struct Launch {
        /// This is missing unless one launch runs alone, and the helper has counted it.
        std::optional<std::uint32_t> number;
        bool has_helper_started = false;
    };
    Task<Launch> running_launch();

private:
    link::Channel& channel_;
    Selection& selection_;
    Symbols& symbols_;
    bool can_ask_ = false;
    bool has_helper_ = false;
    bool has_built_probes_ = false;
    std::string why_no_helper_ = "this run has no probes";
    std::map<std::uint64_t, std::vector<PlacedProbe>> probes_;
    /// The key is the question's text.
    std::map<std::string, mi::Value> proofs_;
};

}  // namespace gpudap::debugger
