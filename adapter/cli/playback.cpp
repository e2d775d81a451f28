#include "cli/playback.hpp"

#include <utility>

#include "session/recordings/recorded_launch.hpp"

namespace gpudap::cli {

Playback::Playback(const std::string& path)
    : path_(path), recording_(std::make_shared<const recording::Recording>(recording::load_recording(path))) {}

std::size_t Playback::find(recording::Entry::Kind kind, std::size_t from) const {
    const std::vector<recording::Entry>& entries = recording_->entries;
    while (from < entries.size() && entries[from].kind != kind) ++from;
    return from;
}

session::Connector Playback::connector() {
    return [this](EventLoop& loop, const session::LaunchConfig& /*given*/) {
        using Kind = recording::Entry::Kind;
        session::LaunchConfig config = session::recorded_config(*recording_, path_);
        // Nothing that a recording names is written to.
        config.record.clear();
        config.warnings.clear();
        for (const recording::Entry& entry : recording_->entries) {
            if (entry.kind == Kind::warning) config.warnings.push_back(entry.text);
        }
        auto link = std::make_unique<recording::ReplayLink>(loop, recording_, recording::ReplayLink::Pace::as_recorded);
        link_ = link.get();
        link_->hold_from(held_from_);
        const recording::Entry* const debugger = recording_->find(Kind::debugger);
        // Each snapshot begins with a `stop` entry, so a run that has none took no snapshot.
        return session::Connection{.link = std::move(link),
                                   .config = std::move(config),
                                   .description = debugger != nullptr ? debugger->text : "",
                                   .recording = recording_,
                                   .takes_snapshots = recording_->find(Kind::stop) != nullptr,
                                   .reports_progress = false};
    };
}

void Playback::advance(std::size_t until, const Callback& act, const Callback& run_until_idle) {
    held_from_ = until;
    if (link_ != nullptr) link_->hold_from(until);
    act();
    run_until_idle();
    if (link_ != nullptr) link_->release();
    run_until_idle();
}

std::vector<std::string> Playback::missing_commands() const {
    std::vector<std::string> phrases;
    if (link_ == nullptr) return phrases;
    for (const std::string& command : link_->missing()) phrases.push_back("not recorded: " + command);
    return phrases;
}

}  // namespace gpudap::cli
