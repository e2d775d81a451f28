#include "debugger/values/device/address_finder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>
#include <string>

#include "backend/probe_messages.hpp"
#include "base/error.hpp"
#include "mi/commands.hpp"
#include "mi/machine.hpp"
#include "mi/text.hpp"

namespace gpudap::debugger {
namespace {

bool lies_in(const std::vector<std::pair<std::uint64_t, std::uint64_t>>& ranges, std::uint64_t address) {
    return std::ranges::any_of(
        ranges, [address](const auto& range) { return range.first <= address && address < range.second; });
}

}  // namespace

mi::Command AddressFinder::probe(std::uint64_t address) const {
    return mi::commands::evaluate(memory_.device_object("char", address, backend::MemorySpace::global));
}

std::vector<mi::Command> AddressFinder::probes_for(const std::vector<std::string>& objects) const {
    if (objects.empty()) return {};
    std::vector<mi::Command> probes{probe(0)};
    for (const std::string& object : objects)
        probes.push_back(mi::commands::evaluate(memory_.device_bytes_of("*(char*)&" + object)));
    return probes;
}

bool AddressFinder::shows_device(std::span<const link::Reply> answers) {
    return !answers.empty() && answers.front().failed() && !std::ranges::all_of(answers, &link::Reply::failed);
}

Task<std::vector<AddressFinder::Side>> AddressFinder::find(Context context, std::vector<std::uint64_t> addresses) {
    std::vector<Side> sides(addresses.size(), Side::host);
    const auto is_hosts_own = [this](std::uint64_t address) { return lies_in(hosts_own_, address); };
    if (!memory_.host_needs_device_casts() || std::ranges::all_of(addresses, is_hosts_own)) co_return sides;
    // Until the program has started the GPU, a read of any device address succeeds and gives zeros. Null shows that up.
    std::vector<mi::Command> probes{probe(0)};
    for (const std::uint64_t address : addresses) {
        probes.push_back(probe(address));
        probes.push_back(mi::commands::read_memory(address, 1));
    }
    const std::vector<link::Reply> replies = co_await selection_.read(context, std::move(probes));
    for (std::size_t index = 0; index < addresses.size(); ++index) {
        const link::Reply& from_device = replies[1 + (2 * index)];
        if (from_device.not_recorded()) from_device.require();
        if (!replies[0].failed()) continue;
        if (!from_device.failed()) {
            sides[index] = lies_in(freed_, addresses[index]) ? Side::neither : Side::device;
        } else if (mi::read_memory_bytes(replies[2 + (2 * index)].record.results) == std::string(1, '\0')) {
            const bool is_reserved = co_await is_only_reserved(context, addresses[index]);
            if (is_reserved) sides[index] = Side::neither;
        }
    }
    co_return sides;
}

Task<AddressFinder::Side> AddressFinder::find(Context context, std::uint64_t address) {
    std::vector<std::uint64_t> addresses{address};
    const std::vector<Side> sides = co_await find(context, std::move(addresses));
    co_return sides[0];
}

Task<bool> AddressFinder::is_on_device(Context context, std::uint64_t address) {
    const Side side = co_await find(context, address);
    if (side == Side::neither) {
        const std::string message =
            may_reports_lag_
                ? fmt::format(
                      "The debugger sees no memory at {:#x}: it has been freed, was never allocated, or is so new that "
                      "it will show only after a step.",
                      address)
                : fmt::format("There is no memory at {:#x}: it has been freed, or was never allocated.", address);
        throw Error(ErrorId::debugger_refused, message);
    }
    co_return side == Side::device;
}

void AddressFinder::note_freed(const mi::Value& ranges) {
    freed_ = mi::read_each(ranges, [](const mi::Value& range) {
        const std::uint64_t start = backend::number_in(range, "start");
        return std::pair(start, start + backend::number_in(range, "size"));
    });
}

Task<bool> AddressFinder::is_only_reserved(Context context, std::uint64_t address) {
    if (lies_in(hosts_own_, address)) co_return false;
    if (reserved_) co_return lies_in(*reserved_, address);
    const std::vector<std::string> question{"info proc mappings"};
    const std::vector<link::Reply> replies = co_await selection_.read_console(context, question);
    Ranges reserved;
    std::map<std::string, Ranges> named;
    std::set<std::string> lasting;
    std::istringstream lines(replies[0].console);
    for (std::string line; std::getline(lines, line);) {
        std::string start;
        std::string end;
        std::string skipped;
        std::string rights;
        std::string name;
        std::istringstream(line) >> start >> end >> skipped >> skipped >> rights >> name;
        const std::pair range{mi::to_number<std::uint64_t>(start, 16).value_or(0),
                              mi::to_number<std::uint64_t>(end, 16).value_or(0)};
        if (rights.starts_with("---")) {
            reserved.push_back(range);
        } else if (!name.empty()) {
            named[name].push_back(range);
            if (name.starts_with('[') || rights.find('x') != std::string::npos) lasting.insert(name);
        }
    }
    hosts_own_.clear();
    for (const std::string& name : lasting) hosts_own_.insert(hosts_own_.end(), named[name].begin(), named[name].end());
    reserved_ = reserved;
    co_return lies_in(reserved, address);
}

}  // namespace gpudap::debugger
