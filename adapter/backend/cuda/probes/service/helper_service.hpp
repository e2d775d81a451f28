#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backend/cuda/probes/code/build_tools.hpp"
#include "backend/cuda/probes/patches/patch_service.hpp"
#include "backend/cuda/probes/service/alarm_reader.hpp"
#include "backend/cuda/probes/service/helper_files.hpp"
#include "backend/cuda/probes/service/log_lines.hpp"
#include "backend/cuda/probes/service/overdue_alarms.hpp"
#include "base/files.hpp"
#include "os/forked_work.hpp"

namespace gpudap::backend::probes {

/// This is the adapter's side of the helper library: it builds the modules that the helper asks for, and reads and
/// writes their shared memory. It tells what happens as MI records.
class HelperService {
public:
    using RecordCallback = std::function<void(const std::string& line)>;

    /// This throws an Error whose text can follow "because".
    HelperService(EventLoop& loop, BuildTools tools, RecordCallback on_record);

    const std::string& library_path() const { return files_.library_path(); }
    const std::string& memory_path() const { return files_.memory_path(); }
    /// The helper starts when the program loads a driver that is new enough.
    bool has_helper_started() const { return memory_.has_started; }

    void set_requests(const std::vector<ProbeRequest>& requests, bool has_breakpoints, bool needs_launch_numbers);
    /// The debugger has a breakpoint at the gates of these sites, and at no other.
    void set_armed_sites(std::vector<std::size_t> sites);
    void allow_halts() { memory_.can_halt = true; }
    /// `symbols` are the names in a loaded module's table of strings.
    std::vector<Probe> probes_in(std::string_view symbols, std::string_view function) const;
    /// There is a number only while one launch runs alone.
    std::optional<std::uint32_t> launch_number() const;

    AlarmReader& alarms() { return alarms_; }
    /// A launch that is running sees a change of the watches only once these bytes are at each of these addresses.
    std::string watch_table() const;
    std::vector<std::uint64_t> addresses_of_watch_tables() const;
    /// This gives the `monitoring` bits of the launch that runs, if one does.
    std::uint32_t monitoring_of_launch() const { return is_gpu_idle() ? 0 : memory_.monitoring_of_launch; }
    /// This names a range by its buffer, if the program has allocated that.
    WatchedRange by_buffer(WatchedRange range) const;
    bool was_allocated_since_launch(std::uint64_t buffer) const { return buffer > memory_.buffers_at_launch; }

    void on_program_started(int process);
    /// These come before the debugger's own record of it.
    void on_halt();
    void on_program_ended();
    /// While the log is held, it fills up, and the program comes to wait.
    void hold_log(bool held) { is_log_held_ = held; }

private:
    void accept_helper();
    void on_built(const std::string& report);
    bool is_gpu_idle() const;
    void poll_log();
    void print(const std::string& text) const;
    void tell_of_matches();
    void tell_of_freed_memory();
    void tell_of_alarms();

    EventLoop& loop_;
    BuildTools tools_;
    RecordCallback on_record_;
    HelperFiles files_;
    helper::SharedMemory& memory_ = files_.memory();
    std::string socket_name_;
    Descriptor listener_;
    Watch watch_;
    PatchService patches_{loop_};
    /// A build that is ended half way cannot remove its own files.
    std::optional<PrivateFolder> build_folder_;
    std::unique_ptr<os::ForkedWork> build_;
    Timer slow_build_timer_;
    Timer log_timer_;

    std::map<std::size_t, ProbeRequest> requests_;
    std::size_t latest_request_ = 0;
    std::map<std::size_t, Probe> sites_;
    /// This holds the first site of each build, which is also the build's number.
    std::vector<std::size_t> builds_;
    std::size_t next_site_ = 1;
    std::vector<std::size_t> armed_sites_;
    std::uint32_t halts_ = 1;
    LogLines log_{memory_, requests_, sites_};
    AlarmReader alarms_{memory_};
    OverdueAlarms overdue_alarms_;
    bool is_log_held_ = false;
    std::map<std::size_t, std::uint64_t> told_matches_;
    std::string told_freed_ = "[]";
};

}  // namespace gpudap::backend::probes
