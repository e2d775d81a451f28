#pragma once

#include <cstddef>
#include <functional>
#include <utility>

#include "base/error.hpp"

namespace gpudap {

/// Ties a long job to whoever waits for it: the job tells how far it has come, and learns whether to give up.
class Work {
public:
    using ProgressCallback = std::function<void(int percent)>;

    explicit Work(ProgressCallback on_progress = {}) : on_progress_(std::move(on_progress)) {}

    void cancel() { cancelled_ = true; }
    bool cancelled() const { return cancelled_; }

    /// From now on, `advance` tells of this part of the whole.
    void begin_part(std::size_t start, std::size_t size, std::size_t whole) {
        part_start_ = static_cast<double>(start) / static_cast<double>(whole);
        part_size_ = static_cast<double>(size) / static_cast<double>(whole);
    }

    /// The job calls this between batches, and gets an Error once the work is cancelled.
    void advance(std::size_t done, std::size_t total) {
        if (cancelled_) throw Error(ErrorId::cancelled, "cancelled");
        const double share = total == 0 ? 0 : static_cast<double>(done) / static_cast<double>(total);
        const auto percent = static_cast<int>(100 * (part_start_ + (part_size_ * share)));
        if (std::exchange(percent_, percent) != percent && on_progress_) on_progress_(percent);
    }

private:
    ProgressCallback on_progress_;
    int percent_ = 0;
    double part_start_ = 0;
    double part_size_ = 1;
    bool cancelled_ = false;
};

}  // namespace gpudap
