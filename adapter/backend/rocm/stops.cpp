#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "backend/labelled_text.hpp"
#include "backend/rocm/parts.hpp"

namespace gpudap::backend {
namespace {

class RocmStops final : public Stops {
public:
    explicit RocmStops(std::shared_ptr<Waves> waves) : waves_(std::move(waves)) {}

    HitReporting hit_reporting() const override { return HitReporting::each_warp; }

    bool pauses_on_host() const override { return true; }

    // Each hit changes the catchpoint's count, so this comes before its halt.
    void on_breakpoint(const mi::Value& breakpoint) override {
        if (breakpoint["catch-type"].text() == "hiperr") error_catchpoint_ = breakpoint["number"].text();
    }

    Task<> study_stop(link::Channel& channel, mi::Value results) override {
        waves_->forget();
        const mi::Stop stop = mi::read_stop(results);
        const mi::ThreadId wave = stop.thread.value_or(mi::ThreadId{});
        if (stop.lane) co_await waves_->look_up(channel, wave);
    }

    Task<std::optional<mi::Value>> study_core(link::Channel& channel, std::string console) override {
        // The runtime ends the process with SIGABRT whatever the fault, and a second line has the wave's own signal.
        std::string_view signal_name = text_between(console, ") stopped because of ", "\n");
        if (signal_name.empty()) signal_name = text_between(console, "terminated with signal ", "\n");
        signal_name = signal_name.substr(0, signal_name.find_first_of(",. "));
        const mi::ThreadId current = (co_await waves_->look_up_all(channel)).value_or(mi::ThreadId{});
        if (!waves_->known().contains(current)) co_return std::nullopt;
        const link::Reply reply = co_await channel.send(list_lanes_of(current), link::Effect::control);
        const std::span<const mi::Field> lanes = reply.require()["lanes"].fields();
        const auto active = std::ranges::find_if(lanes, [](const mi::Field& lane) { return lane.value.has("frame"); });
        if (active == lanes.end()) co_return std::nullopt;
        std::vector<mi::Field> fields{{"thread-id", mi::Value(std::to_string(static_cast<int>(current)))},
                                      {"lane-id", active->value["id"]},
                                      {"frame", active->value["frame"]}};
        if (!signal_name.empty())
            fields.insert(fields.end(), {{"reason", mi::Value("signal-received")},
                                         {"signal-name", mi::Value(std::string(signal_name))}});
        co_return mi::Value(mi::Value::Kind::tuple, fields);
    }

    std::optional<GpuPlace> read_place(const mi::Value& results) const override { return waves_->place_in(results); }

    std::optional<mi::ThreadId> unplaced_thread(const mi::Value& results) const override {
        return read_place(results) ? std::nullopt : mi::read_stop(results).thread;
    }

    void on_logged_result(const mi::Value& results) override {
        if (results.has("threads")) logged_waves_.clear();
        for (const mi::Thread& thread : mi::read_threads(results)) {
            if (const std::optional<mi::amd::TargetId> id = mi::amd::parse_target_id(thread.target_id))
                logged_waves_[thread.id] = *id;
        }
        if (results.has("lanes")) logged_lanes_ = mi::amd::read_lanes(results);
    }

    std::optional<std::string> describe_logged_thread(const mi::Stop& stop) const override {
        if (!stop.lane) return std::nullopt;
        const auto found = logged_waves_.find(stop.thread.value_or(mi::ThreadId{}));
        const mi::amd::TargetId wave = found != logged_waves_.end() ? found->second : mi::amd::TargetId();
        if (!wave.workgroup || !wave.wave_in_workgroup || wave.cluster)
            return fmt::format("lane {} of a wave", *stop.lane);
        const std::string block = "block " + mi::to_string(*wave.workgroup);
        // Only a list of lanes tells the block's shape, but the first lane of a block is always its first thread.
        std::optional<Dim3> thread =
            wave.wave_in_workgroup == 0U && stop.lane == 0U ? std::optional(Dim3()) : std::nullopt;
        for (const mi::amd::Lane& lane : logged_lanes_) {
            if (lane.id == stop.lane && lane.target && lane.target->wave == wave.wave && lane.target->work_item)
                thread = lane.target->work_item;
        }
        return thread ? block + " thread " + mi::to_string(*thread)
                      : fmt::format("{} warp {} lane {}", block, *wave.wave_in_workgroup, *stop.lane);
    }

    std::vector<GpuThread> read_hits(const mi::Stop& stop) const override {
        std::vector<GpuThread> threads;
        for (const std::uint32_t lane : stop.hit_lanes) {
            if (const std::optional<GpuThread> thread = waves_->thread_at({stop.thread.value_or(mi::ThreadId{}), lane}))
                threads.push_back(*thread);
        }
        return threads;
    }

    std::optional<Fault> read_fault(const mi::Value& results, std::string_view /*console*/) const override {
        const std::optional<GpuPlace> place = read_place(results);
        const mi::Stop stop = mi::read_stop(results);
        const std::string& name = stop.signal_name;
        if (!place ||
            (name != "SIGSEGV" && name != "SIGBUS" && name != "SIGABRT" && name != "SIGILL" && name != "SIGFPE"))
            return std::nullopt;
        const mi::Frame frame = stop.frame.value_or(mi::Frame{});
        Fault fault{Fault::Kind::other, name, place->thread, std::nullopt, frame.function, frame.source};
        if (name == "SIGABRT")
            fault.kind = mentions_any(frame.function, {"assert"}) ? Fault::Kind::failed_assert : Fault::Kind::trap;
        if (name == "SIGSEGV" || name == "SIGBUS") {
            fault.kind = Fault::Kind::illegal_address;
            fault.address = frame.address;
            fault.may_be_one_past = true;
        }
        return fault;
    }

    std::optional<ApiError> read_api_error(const mi::Value& results, std::string_view /*console*/) const override {
        // The halt has no frame, and lacks the error too if the debugger could not read that.
        if (!results.has("hiperr-code") && results["bkptno"].text() != error_catchpoint_) return std::nullopt;
        const std::string name = results["hiperr-name"].text();
        return ApiError{"A HIP call", name.empty() ? "an error" : name, results["hiperr-text"].text()};
    }

    std::string caveat(const mi::Stop& stop, bool /*live*/) const override {
        const auto wave = stop.lane && stop.thread ? waves_->known().find(*stop.thread) : waves_->known().end();
        if (wave == waves_->known().end() || wave->second.kernel != unknown_dispatch) return {};
        return "rocgdb does not know this wave's block, so the block shown is its wave id, and the thread its lane. "
               "Start the program with HSA_ENABLE_DEBUG=1.";
    }

    std::string_view meaning_of(const Fault& fault) const override {
        return fault.name == "SIGFPE" ? "An arithmetic operation raised an exception"
                                      : "A wave came to an illegal instruction";
    }

    std::string_view outcome_of_continuing(const Fault& /*fault*/) const override {
        return "the signal is delivered, and the program is aborted.";
    }

private:
    std::shared_ptr<Waves> waves_;
    std::optional<std::string> error_catchpoint_;
    std::map<mi::ThreadId, mi::amd::TargetId> logged_waves_;
    std::vector<mi::amd::Lane> logged_lanes_;
};

class RocmMessages final : public Messages {
public:
    bool is_commentary(std::string_view line) const override { return line.starts_with("[AMDGPU "); }

    bool means_gpu_is_out_of_reach(std::string_view warning) const override {
        return mentions_any(warning, {"amd-dbgapi: warning", "amd-dbgapi: error", "amd-dbgapi: unable"});
    }
};

}  // namespace

std::unique_ptr<Stops> make_rocm_stops(std::shared_ptr<Waves> waves) {
    return std::make_unique<RocmStops>(std::move(waves));
}

std::unique_ptr<Messages> make_rocm_messages() {
    return std::make_unique<RocmMessages>();
}

}  // namespace gpudap::backend
