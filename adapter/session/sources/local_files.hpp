#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "backend/gpu_code.hpp"
#include "recording/recording.hpp"
#include "session/recordings/run_recorder.hpp"
#include "session/sources/moved_sources.hpp"

namespace gpudap::session {

inline constexpr std::size_t largest_source_bytes = std::size_t{4} << 20;

/// Answers questions about this machine's files. The adapter's replies depend on the answers, so they go into the
/// recording.
class LocalFiles {
public:
    explicit LocalFiles(RunRecorder& recorder) : recorder_(recorder) {}

    /// Forgets what it has found. With a recording, it answers as that run's machine did.
    void start_over(backend::LinkedProgram program, const std::string& workspace,
                    std::shared_ptr<const recording::Recording> answers);

    /// Gives the path with its symbolic links followed.
    const std::string& real_path(const std::string& path);
    bool exists(const std::string& path);
    /// Gives the workspace's copy of a source that is not where it was built, or an empty string.
    const std::string& moved_source(const std::string& built_at);
    /// Gives the path under which the program was built from this file of the workspace, or an empty string if that is
    /// its path still.
    const std::string& path_at_build(const std::string& path);
    /// The file is read only once for each word.
    bool line_holds(const std::string& path, int line, const std::string& word);
    /// Gives the file in a kernel cache that holds the source that was compiled as `path`, or an empty string.
    const std::string& saved_source(const std::string& path, const std::string& cache_folder);

    /// Gives the detail that the program's GPU code has for the source of that name, or nothing if it holds no GPU
    /// code.
    std::optional<backend::DebugDetail> gpu_debug_detail(const std::string& source);

    /// These give the absolute path of a file that is to be written, and say whether something is there already.
    const std::string& place_for(const std::string& name, const std::string& path);
    bool is_taken(const std::string& path);
    /// A file that a recording names is never written.
    bool may_be_written() const { return !answers_; }

private:
    /// Only an answer that is not the `usual` one is recorded.
    const std::string& ask(const std::string& question, const std::string& usual,
                           const std::function<std::string()>& look);
    std::optional<std::string> look_for_moved(const std::string& built_at);
    std::string look_for_path_at_build(const std::string& path);

    RunRecorder& recorder_;
    backend::LinkedProgram program_;
    WorkspaceFiles workspace_;
    std::optional<std::set<std::string>> built_elsewhere_;
    std::shared_ptr<const recording::Recording> answers_;
    std::map<std::string, std::string> known_;
    int times_asked_if_taken_ = 0;
};

}  // namespace gpudap::session
