#include "mi/gpu.hpp"

#include <algorithm>
#include <array>

namespace gpudap::mi {
namespace {

std::optional<Dim3> dim3(const Value& value) {
    return parse_dim3(value.text());
}

std::optional<Mask> mask(const Value& value) {
    return Mask::parse(value.text());
}

bool is_current(const Value& row) {
    return row["current"].text() == "*";
}

/// A coalesced row has `range_key`; a plain one has `single_key` for both ends.
std::optional<Dim3> range_end(const Value& row, std::string_view range_key, std::string_view single_key) {
    return dim3(row[row.has(range_key) ? range_key : single_key]);
}

/// Tables are named as "InfoCudaLanesTable". Those whose rows can be merged have "Coalesced" or "Uncoalesced" in front.
const Value& rows(const Value& results, std::string_view table) {
    const auto found =
        std::ranges::find_if(results.fields(), [table](const Field& field) { return field.name.ends_with(table); });
    return (found != results.fields().end() ? found->value : results[table])["body"];
}

/// The invocation is `name()` on the host, and `name(,args=[...])` with GPU focus.
std::string kernel_name(const std::string& invocation) {
    const std::size_t arguments = invocation.find("(,args=");
    if (arguments != std::string::npos) return invocation.substr(0, arguments);
    return invocation.ends_with("()") ? invocation.substr(0, invocation.size() - 2) : invocation;
}

}  // namespace

std::optional<Dim3> parse_dim3(std::string_view text) {
    if (!text.starts_with('(') || !text.ends_with(')') || std::ranges::count(text, ',') != 2) return std::nullopt;
    std::array<std::uint32_t, 3> parts{};
    for (std::uint32_t& part : parts) {
        text.remove_prefix(1);
        const std::size_t end = std::min(text.find(','), text.size() - 1);
        const std::optional<std::uint32_t> number = to_number<std::uint32_t>(trim(text.substr(0, end)));
        if (!number) return std::nullopt;
        part = *number;
        text.remove_prefix(end);
    }
    return Dim3{parts[0], parts[1], parts[2]};
}

std::string to_string(Dim3 value) {
    return "(" + std::to_string(value.x) + "," + std::to_string(value.y) + "," + std::to_string(value.z) + ")";
}

std::optional<Mask> Mask::parse(std::string_view text) {
    if (!text.starts_with("0x") || text.size() == 2) return std::nullopt;
    text.remove_prefix(2);
    Mask result;
    for (std::size_t digit = 0; digit < text.size(); ++digit) {
        const std::optional<unsigned> nibble = to_number<unsigned>(text.substr(text.size() - 1 - digit, 1), 16);
        if (!nibble) return std::nullopt;
        for (std::size_t bit = 0; bit < 4; ++bit) {
            if (((*nibble >> bit) & 1U) != 0) result.bits_.push_back((digit * 4) + bit);
        }
    }
    return result;
}

bool Mask::contains(std::size_t bit) const {
    return std::ranges::binary_search(bits_, bit);
}

std::optional<GpuFocus> read_gpu_focus(const Value& results) {
    const Value* focus = results.find("CudaFocus");
    if (focus == nullptr) return std::nullopt;
    const Value& tuple = *focus;
    return GpuFocus{.device = tuple["device"].number<int>(),
                    .sm = tuple["sm"].number<int>(),
                    .warp = tuple["warp"].number<int>(),
                    .lane = tuple["lane"].number<int>(),
                    .kernel = tuple["kernel"].number<std::int64_t>(),
                    .grid = tuple["grid"].number<std::int64_t>(),
                    .block = dim3(tuple["blockIdx"]),
                    .thread = dim3(tuple["threadIdx"]),
                    .cluster = dim3(tuple["clusterIdx"]),
                    .cluster_dim = dim3(tuple["clusterDim"])};
}

std::vector<DeviceRow> read_device_table(const Value& results) {
    return read_each(rows(results, "InfoCudaDevicesTable"), [](const Value& row) {
        return DeviceRow{.current = is_current(row),
                         .device = row["device"].number<int>(),
                         .name = row["name"].text(),
                         .sm_type = row["sm_type"].text(),
                         .sm_count = row["num_sms"].number<int>(),
                         .warps_per_sm = row["num_warps"].number<int>(),
                         .lanes_per_warp = row["num_lanes"].number<int>(),
                         .active_sms = mask(row["active_sms_mask"])};
    });
}

std::vector<KernelRow> read_kernel_table(const Value& results) {
    return read_each(rows(results, "InfoCudaKernelsTable"), [](const Value& row) {
        return KernelRow{.current = is_current(row),
                         .kernel = row["kernel"].number<std::int64_t>(),
                         .parent = row["parent"].number<std::int64_t>(),
                         .device = row["device"].number<int>(),
                         .grid = row["grid"].number<std::int64_t>(),
                         .status = row["status"].text(),
                         .sms = mask(row["sms_mask"]),
                         .grid_dim = dim3(row["gridDim"]),
                         .block_dim = dim3(row["blockDim"]),
                         .name = kernel_name(row["invocation"].text())};
    });
}

std::vector<BlockRow> read_block_table(const Value& results) {
    return read_each(rows(results, "InfoCudaBlocksTable"), [](const Value& row) {
        return BlockRow{.current = is_current(row),
                        .kernel = row["kernel"].number<std::int64_t>(),
                        .first = range_end(row, "from", "blockIdx"),
                        .last = range_end(row, "to", "blockIdx"),
                        .count = row["count"].number<std::uint64_t>().value_or(1),
                        .state = row["state"].text()};
    });
}

std::vector<WarpRow> read_warp_table(const Value& results) {
    return read_each(rows(results, "InfoCudaWarpsTable"), [](const Value& row) {
        return WarpRow{.current = is_current(row),
                       .warp = row["warp"].number<int>(),
                       .active_lanes = mask(row["active_lanes_mask"]),
                       .divergent_lanes = mask(row["divergent_lanes_mask"]),
                       .pc = row["active_physical_pc"].address(),
                       .kernel = row["kernel"].number<std::int64_t>(),
                       .block = dim3(row["blockIdx"]),
                       .first_active_thread = dim3(row["threadIdx"])};
    });
}

std::vector<LaneRow> read_lane_table(const Value& results) {
    return read_each(rows(results, "InfoCudaLanesTable"), [](const Value& row) {
        const std::string exception = row["exception"].text();
        return LaneRow{.current = is_current(row),
                       .lane = row["lane"].number<int>(),
                       .state = row["state"].text(),
                       .pc = row["physical_pc"].address(),
                       .thread = dim3(row["threadIdx"]),
                       .exception = exception == "None" || exception == "n/a" ? std::string() : exception};
    });
}

std::vector<GpuThreadRow> read_gpu_thread_table(const Value& results) {
    return read_each(rows(results, "InfoCudaThreadsTable"), [](const Value& row) {
        return GpuThreadRow{.current = is_current(row),
                            .kernel = row["kernel"].number<std::int64_t>(),
                            .first_block = range_end(row, "from_blockIdx", "blockIdx"),
                            .first_thread = range_end(row, "from_threadIdx", "threadIdx"),
                            .last_block = range_end(row, "to_blockIdx", "blockIdx"),
                            .last_thread = range_end(row, "to_threadIdx", "threadIdx"),
                            .count = row["count"].number<std::uint64_t>().value_or(1),
                            .pc = row["virtual_pc"].address(),
                            .source = read_source_line(row)};
    });
}

}  // namespace gpudap::mi
