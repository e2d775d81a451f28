#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "backend/gpu_code.hpp"
#include "recording/recording.hpp"
#include "session/recordings/run_recorder.hpp"

namespace gpudap::session {

/// What this machine's files say. The adapter's answers depend on it, so it goes into the recording.
class LocalFiles {
public:
    explicit LocalFiles(RunRecorder& recorder) : recorder_(recorder) {}

    /// Forgets what it has found. With a recording, it answers as that run's machine did.
    void start_over(std::shared_ptr<const recording::Recording> answers);

    /// With its symbolic links followed.
    const std::string& real_path(const std::string& path);
    bool exists(const std::string& path);
    /// Where CuPy has saved the source of a kernel that it compiled as `path`, or an empty string.
    const std::string& saved_source(const std::string& path, const std::string& cache_folder);

    /// What the GPU code in a program has for the source of that name. Nothing if it holds no GPU code.
    std::optional<backend::DebugDetail> gpu_debug_detail(const std::string& program, const std::string& source);

    /// For a file that is to be written: its absolute path, and whether something is there already.
    const std::string& place_for(const std::string& name, const std::string& path);
    bool is_taken(const std::string& path);
    /// Nothing that a recording names is.
    bool may_be_written() const { return !answers_; }

private:
    /// Only an answer that is not the `usual` one is recorded.
    const std::string& ask(const std::string& question, const std::string& usual,
                           const std::function<std::string()>& look);

    RunRecorder& recorder_;
    std::shared_ptr<const recording::Recording> answers_;
    std::map<std::string, std::string> known_;
    int times_asked_if_taken_ = 0;
};

}  // namespace gpudap::session
