#include "backend/cuda/probes/service/helper_service.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "backend/cuda/probes/code/bytes.hpp"
#include "backend/cuda/probes/service/build_conversation.hpp"
#include "backend/labelled_text.hpp"
#include "os/socket.hpp"

namespace gpudap::backend::probes {
namespace {

constexpr std::chrono::milliseconds log_interval{10};
/// The halt of a full GPU takes up to a second.
constexpr std::chrono::seconds longest_wait_of_alarm{2};
constexpr std::chrono::seconds slow_build{2};

bool is_unfinished(std::uint32_t launch) {
    return launch != helper::launch_state::finished;
}

}  // namespace

HelperService::HelperService(EventLoop& loop, BuildTools tools, RecordCallback on_record)
    : loop_(loop),
      tools_(std::move(tools)),
      on_record_(std::move(on_record)),
      listener_(os::listen_without_file(socket_name_)),
      watch_(loop, listener_.get()),
      slow_build_timer_(loop),
      log_timer_(loop),
      overdue_alarms_(loop, alarms_, longest_wait_of_alarm, [this] { on_record_("=alarm-overdue"); }) {
    socket_name_.copy(memory_.build_socket.data(), memory_.build_socket.size() - 1);
    patches_.socket_name().copy(memory_.patch_socket.data(), memory_.patch_socket.size() - 1);
    watch_.when_readable([this] { accept_helper(); });
}

// The helper asks for one build at a time, so an earlier one is over by now.
void HelperService::accept_helper() {
    watch_.when_readable([this] { accept_helper(); });
    const Descriptor connection = os::accept_connection(listener_);
    if (os::user_at_other_end(connection) != ::geteuid()) return;
    if (build_) build_->collect();
    try {
        build_folder_.emplace();
    } catch (const Error& error) {
        print(std::string("No condition can be compiled into a kernel: ") + error.what() + "\n");
        return;
    }
    const auto work = [&, folder = build_folder_->path()](const os::ForkedWork::Report& report) {
        ::setenv("TMPDIR", folder.c_str(), 1);
        std::vector<ProbeRequest> requests;
        requests.reserve(requests_.size());
        for (const auto& [id, request] : requests_) requests.push_back(request);
        answer_helper(connection.get(), os::process_at_other_end(connection), requests, tools_, next_site_,
                      latest_request_, report);
    };
    build_ = std::make_unique<os::ForkedWork>(
        loop_, work, [this](const std::string& report) { on_built(report); }, connection.get());
    slow_build_timer_.start(
        slow_build, [this] { print("The program waits while its breakpoints are compiled into a large module.\n"); });
}

void HelperService::on_built(const std::string& report) {
    slow_build_timer_.cancel();
    build_folder_.reset();
    ProbedModule module = read_build_report(report);
    for (const RefusedProbe& each : module.refused) {
        on_record_("=probe-refused," +
                   spell_fields({{"request", spell_number(each.request)}, {"reason", mi::quote(each.reason)}}));
    }
    if (module.build == 0) return;
    builds_.push_back(module.build);
    next_site_ = module.build + 1;
    for (const Probe& probe : module.probes) {
        sites_[probe.site] = probe;
        next_site_ = std::max(next_site_, probe.site + 1);
    }
    if (!module.monitors.monitors.empty()) overdue_alarms_.start();
    print(module.monitors.warning);
    alarms_.add_build(std::move(module.monitors));
    on_record_("=probes-built," + spell_fields({{"halt", mi::quote(helper::halting_function)}}));
    if (std::ranges::any_of(module.probes, &Probe::writes_log)) poll_log();
}

void HelperService::set_requests(const std::vector<ProbeRequest>& requests, bool has_breakpoints,
                                 bool needs_launch_numbers) {
    for (const auto& [id, request] : std::exchange(requests_, {}))
        memory_.lines_allowed.at(id) = helper::ModuleState::logs_nothing;
    for (const ProbeRequest& request : requests) {
        if (request.id >= helper::most_requests) continue;
        requests_[request.id] = request;
        memory_.lines_allowed.at(request.id) = most_lines_per_launch;
        latest_request_ = std::max(latest_request_, request.id);
    }
    memory_.latest_request = static_cast<std::uint32_t>(latest_request_);
    memory_.has_requests = !requests_.empty();
    memory_.wants_monitors = std::ranges::any_of(requests, &ProbeRequest::monitoring);
    memory_.wants_gates = !std::ranges::all_of(requests, &ProbeRequest::monitoring);
    memory_.has_breakpoints = has_breakpoints || memory_.wants_monitors;
    memory_.needs_launch_numbers = needs_launch_numbers;
}

void HelperService::set_armed_sites(std::vector<std::size_t> sites) {
    for (const std::size_t site : armed_sites_) {
        if (std::ranges::count(sites, site) == 0) memory_.gpu.gate_halts.at(site) = 0;
    }
    armed_sites_ = std::move(sites);
    for (const std::size_t site : armed_sites_) memory_.gpu.gate_halts.at(site) = halts_;
}

std::vector<Probe> HelperService::probes_in(std::string_view symbols, std::string_view function) const {
    const std::size_t site =
        mi::to_number<std::size_t>(text_between(symbols, scratch_prefix, std::string_view("\0", 1))).value_or(0);
    const auto next_build = std::ranges::upper_bound(builds_, site);
    if (next_build == builds_.begin()) return {};
    const std::size_t build = *std::prev(next_build);
    if (memory_.leaving_build == build || memory_.leaving_build == helper::SharedMemory::every_build) return {};
    std::vector<Probe> found;
    for (const auto& [number, probe] : sites_) {
        const bool is_in_build = number >= build && (next_build == builds_.end() || number < *next_build);
        if (is_in_build && probe.function == function) found.push_back(probe);
    }
    return found;
}

std::optional<std::uint32_t> HelperService::launch_number() const {
    std::vector<std::uint32_t> running;
    std::ranges::copy_if(memory_.gpu.launch_states, std::back_inserter(running), [](std::uint32_t launch) {
        return is_unfinished(launch) && launch != helper::launch_state::queued;
    });
    if (running.size() != 1 || running.front() == helper::launch_state::runs_unnumbered) return std::nullopt;
    return running.front();
}

std::string HelperService::watch_table() const {
    return bytes_of(helper::watch_table_of(memory_));
}

std::vector<std::uint64_t> HelperService::addresses_of_watch_tables() const {
    std::vector<std::uint64_t> addresses;
    for (const std::uint64_t state : memory_.monitored_states) {
        if (state != 0 && !is_gpu_idle()) addresses.push_back(state + offsetof(helper::ModuleState, watches));
    }
    return addresses;
}

WatchedRange HelperService::by_buffer(WatchedRange range) const {
    const helper::Allocation* const buffer = memory_.allocations.find([&range](const helper::Allocation& each) {
        return each.number != 0 && range.start - each.range.start < each.range.size;
    });
    if (buffer != nullptr) range = {range.start - buffer->range.start, range.size, buffer->number};
    return range;
}

void HelperService::on_program_started(int process) {
    memory_.allocations.clear();
    // Most programs have no textures, and need not have the pages of the table touched.
    if (memory_.gpu.textures.longest_search != 0) memory_.gpu.textures = {};
    memory_.has_unlisted_textures = false;
    memory_.buffers_allocated = memory_.buffers_at_launch = 0;
    memory_.monitored_states = {};
    memory_.gpu.alarms = {};
    memory_.gpu.launch_states = {};
    memory_.freed.clear();
    memory_.program = process;
}

void HelperService::print(const std::string& text) const {
    if (!text.empty()) on_record_("=probe-output," + spell_fields({{"text", mi::quote(text)}}));
}

bool HelperService::is_gpu_idle() const {
    return std::ranges::none_of(memory_.gpu.launch_states, is_unfinished);
}

void HelperService::poll_log() {
    log_timer_.start(log_interval, [this] {
        poll_log();
        if (is_log_held_) return;
        const bool was_idle = is_gpu_idle();
        const std::string lines = log_.take_lines();
        // A summary waits for a lull, so that a loop of launches does not get one for each.
        print(lines.empty() && was_idle ? log_.take_summary() : lines);
    });
}

void HelperService::on_halt() {
    overdue_alarms_.on_halt();
    if (build_) build_->collect();
    if (!has_helper_started()) return;
    ++halts_;
    set_armed_sites(armed_sites_);
    print(log_.take_lines());
    if (is_gpu_idle()) print(log_.take_summary());
    tell_of_matches();
    tell_of_freed_memory();
    tell_of_alarms();
}

void HelperService::on_program_ended() {
    on_halt();
    print(log_.take_summary());
    print(log_.take_loss());
    log_timer_.cancel();
    overdue_alarms_.stop();
    slow_build_timer_.cancel();
}

void HelperService::tell_of_matches() {
    for (const auto& [id, request] : requests_) {
        const std::uint64_t matches = memory_.gpu.matches_at_gates.at(id);
        if (std::exchange(told_matches_[id], matches) != matches)
            on_record_("=probe-matches," +
                       spell_fields({{"request", spell_number(id)}, {"count", spell_number(matches)}}));
    }
}

void HelperService::tell_of_alarms() {
    std::vector<std::string> blocks;
    for (const Dim3 block : alarms_.blocks_with_records()) blocks.push_back(spell_dim3(block));
    if (!blocks.empty()) on_record_("=monitors-waiting," + spell_fields({{"blocks", spell_list(blocks)}}));
    for (const Alarm& alarm : alarms_.take_alarms()) on_record_("=alarm," + spell_alarm(alarm));
    if ((memory_.gpu.monitoring & monitoring::reads) != 0 && std::exchange(memory_.has_unlisted_textures, false)) {
        print(
            fmt::format("The program has had more than {} textures in buffers at once. Watches do not see reads "
                        "through the rest.\n",
                        memory_.gpu.textures.slots.size()));
    }
    for (const std::string& name : alarms_.take_unmonitored_kernels())
        on_record_("=kernel-unmonitored," + spell_fields({{"name", mi::quote(name)}}));
}

void HelperService::tell_of_freed_memory() {
    std::vector<std::string> ranges;
    for (const auto& [start, size] : memory_.freed)
        ranges.push_back(spell_tuple({{"start", spell_number(start)}, {"size", spell_number(size)}}));
    const std::string list = spell_list(ranges);
    if (std::exchange(told_freed_, list) != list) on_record_("=memory-freed," + spell_fields({{"ranges", list}}));
}

}  // namespace gpudap::backend::probes
