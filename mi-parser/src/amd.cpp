#include "mi/amd.hpp"

#include <algorithm>
#include <array>

namespace gpudap::mi::amd {
namespace {

/// Takes the text up to the first of these characters off the front, and that character too.
std::string_view take_until(std::string_view& text, std::string_view endings) {
    const std::string_view taken = text.substr(0, text.find_first_of(endings));
    text.remove_prefix(std::min(taken.size() + 1, text.size()));
    return taken;
}

/// Reads one to three numbers with commas between.
std::optional<Dim3> parse_numbers(std::string_view text, std::uint32_t if_left_out) {
    std::array<std::uint32_t, 3> parts{if_left_out, if_left_out, if_left_out};
    for (std::uint32_t& part : parts) {
        const std::optional<std::uint32_t> number = to_number<std::uint32_t>(take_until(text, ","));
        if (!number) return std::nullopt;
        part = *number;
        if (text.empty()) return Dim3{parts[0], parts[1], parts[2]};
    }
    return std::nullopt;
}

std::optional<Dim3> parse_size(std::string_view text) {
    take_until(text, "[");
    const std::optional<Dim3> size = parse_numbers(take_until(text, "]"), 1);
    return size && size->x > 0 && size->y > 0 && size->z > 0 ? size : std::nullopt;
}

/// Ids in these lists are "inferior.number".
template <typename Number>
std::optional<Number> bare_id(const Value& row) {
    const std::string id = row["id"].text();
    return to_number<Number>(std::string_view(id).substr(id.find('.') + 1));
}

}  // namespace

std::optional<TargetId> parse_target_id(std::string_view text) {
    if (take_until(text, " ") != "AMDGPU") return std::nullopt;
    const std::string_view kind = take_until(text, " ");
    // ROCm 4 calls a wave a thread.
    if (kind != "Wave" && kind != "Lane" && kind != "Thread") return std::nullopt;
    text = trim(text);
    std::string_view ids = take_until(text, " ");
    TargetId id;
    id.agent = to_number<int>(take_until(ids, ":"));
    id.queue = to_number<int>(take_until(ids, ":"));
    id.dispatch = to_number<std::int64_t>(take_until(ids, ":"));
    id.wave = to_number<std::uint64_t>(take_until(ids, "/")).value_or(0);
    id.lane = to_number<std::uint32_t>(ids);

    take_until(text, "(");
    id.workgroup = parse_numbers(take_until(text, ")"), 0);
    if (text.starts_with("/(")) {
        id.cluster = id.workgroup;
        text.remove_prefix(2);
        const std::optional<Dim3> in_cluster = parse_numbers(take_until(text, ")"), 0);
        id.workgroup = id.cluster ? in_cluster : std::nullopt;
    }
    const bool is_wave = text.starts_with('/');
    take_until(text, "/[");
    if (is_wave) id.wave_in_workgroup = to_number<std::uint32_t>(take_until(text, " )"));
    if (!is_wave) id.work_item = parse_numbers(take_until(text, "]"), 0);
    return id;
}

std::vector<std::uint32_t> parse_lane_list(std::string_view text) {
    constexpr std::uint32_t most_lanes = 1024;
    std::vector<std::uint32_t> lanes;
    while (!text.empty()) {
        std::string_view range = take_until(text, " ");
        const std::uint32_t first = to_number<std::uint32_t>(take_until(range, "-")).value_or(most_lanes);
        const std::uint32_t last = to_number<std::uint32_t>(range).value_or(first);
        for (std::uint32_t lane = first; lane <= last && lane < most_lanes; ++lane) lanes.push_back(lane);
    }
    return lanes;
}

std::vector<Lane> read_lanes(const Value& results) {
    return read_each(results["lanes"], [](const Value& row) {
        Lane lane{.id = row["id"].number<std::uint32_t>().value_or(0),
                  .target = parse_target_id(row["target-id"].text())};
        const std::string state = row["state"].text();
        if (state == "A") lane.state = Lane::State::active;
        if (state == "I") lane.state = Lane::State::inactive;
        if (state == "R") lane.state = Lane::State::running;
        if (const Value* const frame = row.find("frame")) lane.frame = read_frame(*frame);
        return lane;
    });
}

std::vector<Agent> read_agents(const Value& results) {
    return read_each(results["agents"], [](const Value& row) {
        return Agent{bare_id<int>(row), row["state"].text() == "A", row["architecture"].text(), row["name"].text(),
                     row["threads"].number<int>()};
    });
}

std::vector<Queue> read_queues(const Value& results) {
    return read_each(results["queues"], [](const Value& row) {
        return Queue{bare_id<int>(row), row["type"].text(), row["read"].number<std::uint64_t>(),
                     row["write"].number<std::uint64_t>()};
    });
}

std::vector<Dispatch> read_dispatches(const Value& results) {
    return read_each(results["dispatches"], [](const Value& row) {
        // The id has the form "AMDGPU Dispatch 1:2:1 (PKID 0)".
        std::string_view id = row["target-id"].view();
        take_until(id, " ");
        take_until(id, " ");
        return Dispatch{to_number<int>(take_until(id, ":")), bare_id<std::int64_t>(row), parse_size(row["grid"].text()),
                        parse_size(row["workgroup"].text()), row["kernel-function"].address()};
    });
}

std::optional<Address> find_address(std::string_view text) {
    const std::size_t start = text.find("0x");
    if (start == std::string_view::npos) return std::nullopt;
    std::string_view digits = text.substr(start);
    const std::optional<std::uint64_t> offset = to_number<std::uint64_t>(take_until(digits, " :"), 16);
    if (!offset) return std::nullopt;
    if (start == 0 || text[start - 1] != '#') return Address{"", *offset};
    const std::string_view before = text.substr(0, start - 1);
    return Address{std::string(before.substr(before.find_last_not_of("abcdefghijklmnopqrstuvwxyz_") + 1)), *offset};
}

}  // namespace gpudap::mi::amd
