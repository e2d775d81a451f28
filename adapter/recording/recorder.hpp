#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/growing_file.hpp"
#include "link/link.hpp"
#include "recording/recording.hpp"

namespace gpudap::recording {

/// Says whether there is no file there, or only one that may make way for a recording.
bool may_be_recorded_to(const std::string& path);

/// A filter changes entries on their way to the file, and may hold some of their text back for a while.
class EntryFilter {
public:
    virtual ~EntryFilter() = default;
    virtual std::vector<Entry> pass(Entry entry) = 0;
    virtual std::vector<Entry> flush() = 0;
};

/// Writes each entry straight to the file, so that a crash loses nothing that came before it.
class Recorder {
public:
    using FailureCallback = std::function<void(const std::string& message)>;

    /// Moves an earlier recording aside, and refuses any other file with an Error.
    /// If a later write fails, recording stops and `on_failure` hears of it once.
    Recorder(const std::string& path, std::unique_ptr<EntryFilter> filter, FailureCallback on_failure);

    /// This is where the earlier recording went, or empty if there was none.
    const std::string& earlier_path() const { return earlier_path_; }
    bool has_failed() const { return has_failed_; }
    /// Stamps the entry with the present time, and gives that time as the file has it.
    std::chrono::steady_clock::time_point write(Entry entry);
    /// Nothing is written after this.
    void stop();

private:
    void append(const std::vector<Entry>& entries);

    std::unique_ptr<EntryFilter> filter_;
    FailureCallback on_failure_;
    std::optional<GrowingFile> file_;
    std::string earlier_path_;
    bool has_failed_ = false;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Passes everything through to another link, and records it on the way.
class RecordingLink final : public link::Link, private link::Link::Listener {
public:
    RecordingLink(std::unique_ptr<link::Link> inner, Recorder& recorder)
        : inner_(std::move(inner)), recorder_(recorder) {}

    void start(link::Link::Listener& listener) override;
    void send(mi::Token first_token, std::span<const link::Request> requests) override;
    void hold_program_output(bool held) override { inner_->hold_program_output(held); }
    void close() override;
    bool shares_files() const override { return inner_->shares_files(); }
    bool has_pending_interrupt() const override { return inner_->has_pending_interrupt(); }
    /// This clock ticks as a replay's will, so that whatever depends on it happens at the same point in both.
    std::chrono::steady_clock::time_point now() const override { return last_heard_; }

private:
    struct Pending {
        mi::Token token = 0;
        bool recorded = true;
        std::string answer_file;
    };

    void on_line(std::string_view line) override;
    void on_program_output(std::string_view bytes) override;
    void on_notice(std::string_view text) override;
    void on_stalled(const link::Stall& stall) override { listener_->on_stalled(stall); }
    void on_silent_step() override { listener_->on_silent_step(); }
    void on_step_ignores_interrupt() override { listener_->on_step_ignores_interrupt(); }
    void on_closed(std::string_view reason) override;

    void record_line(std::string_view line);

    std::unique_ptr<link::Link> inner_;
    Recorder& recorder_;
    link::Link::Listener* listener_ = nullptr;
    std::deque<Pending> pending_;
    std::chrono::steady_clock::time_point last_heard_ = std::chrono::steady_clock::now();
    bool closing_ = false;
};

}  // namespace gpudap::recording
