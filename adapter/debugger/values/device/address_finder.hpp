#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "backend/interfaces/memory.hpp"
#include "debugger/selection.hpp"

namespace gpudap::debugger {

/// This class tells whose memory an address of a host frame is in. The driver reserves the device's addresses on the
/// host too, and keeps them after a buffer is freed. The debugger reads zeros from all of those.
class AddressFinder {
public:
    enum class Side : std::uint8_t { host, device, neither };

    AddressFinder(Selection& selection, const backend::Memory& memory) : selection_(selection), memory_(memory) {}

    /// `context` must be on the host.
    Task<std::vector<Side>> find(Context context, std::vector<std::uint64_t> addresses);
    Task<Side> find(Context context, std::uint64_t address);
    /// This throws Error, which says why, if the address is on neither side.
    Task<bool> is_on_device(Context context, std::uint64_t address);

    /// These two tell whether any of some objects is on the device, from a batch that is being sent anyway.
    std::vector<mi::Command> probes_for(const std::vector<std::string>& objects) const;
    static bool shows_device(std::span<const link::Reply> answers);

    /// The driver keeps the pages of small buffers, so only the helper can list those that have been freed.
    void note_freed(const mi::Value& ranges);
    /// With no helper, the program may halt before the driver has reported a new buffer.
    void note_that_reports_may_lag() { may_reports_lag_ = true; }
    void forget() { reserved_.reset(); }

private:
    using Ranges = std::vector<std::pair<std::uint64_t, std::uint64_t>>;

    mi::Command probe(std::uint64_t address) const;
    Task<bool> is_only_reserved(Context context, std::uint64_t address);

    Selection& selection_;
    const backend::Memory& memory_;
    /// The program can neither read nor write these.
    std::optional<Ranges> reserved_;
    /// The heap, the stack and the files of code never go to the driver, so these are kept from halt to halt.
    Ranges hosts_own_;
    Ranges freed_;
    bool may_reports_lag_ = false;
};

}  // namespace gpudap::debugger
