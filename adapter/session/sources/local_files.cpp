#include "session/sources/local_files.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>
#include <utility>

#include "base/files.hpp"
#include "base/words.hpp"
#include "session/sources/source_map.hpp"

namespace gpudap::session {

void LocalFiles::start_over(backend::LinkedProgram program, const std::string& workspace,
                            std::shared_ptr<const recording::Recording> answers) {
    program_ = std::move(program);
    workspace_ = WorkspaceFiles(workspace);
    built_elsewhere_.reset();
    answers_ = std::move(answers);
    known_.clear();
}

const std::string& LocalFiles::ask(const std::string& question, const std::string& usual,
                                   const std::function<std::string()>& look) {
    const auto [entry, is_new] = known_.try_emplace(question, usual);
    if (is_new && answers_) {
        if (const recording::Entry* const recorded = answers_->find(recording::Entry::Kind::file, question))
            entry->second = recorded->text;
    } else if (is_new) {
        entry->second = look();
        if (entry->second != usual) recorder_.note({recording::Entry::Kind::file, entry->second, question});
    }
    return entry->second;
}

const std::string& LocalFiles::real_path(const std::string& path) {
    return ask("real " + path, path, [&path] {
        std::error_code error;
        const std::string real = std::filesystem::canonical(path, error);
        return error || !path.starts_with('/') ? path : real;
    });
}

bool LocalFiles::exists(const std::string& path) {
    return ask("exists " + path, "yes", [&path] { return read_file(path, 0) ? "yes" : "no"; }) == "yes";
}

std::optional<std::string> LocalFiles::look_for_moved(const std::string& built_at) {
    return read_file(built_at, 0) ? std::nullopt : workspace_.find_moved(built_at);
}

const std::string& LocalFiles::moved_source(const std::string& built_at) {
    return ask("moved " + built_at, "", [&] { return look_for_moved(built_at).value_or(""); });
}

std::string LocalFiles::look_for_path_at_build(const std::string& path) {
    if (!built_elsewhere_) built_elsewhere_ = sources_built_elsewhere(program_.path());
    SourceMap moves;
    for (const std::string& built_at : *built_elsewhere_) {
        const std::optional<std::string> here = look_for_moved(built_at);
        if (here == path) return built_at;
        if (here) moves.add(rule_between(built_at, *here));
    }
    // The host's code may not name a header that only kernels use. Any other source may be a library's that was built
    // here.
    const bool is_header = is_one_of(std::filesystem::path(path).extension().string(), {".cuh", ".h", ".hpp", ".inl"});
    return is_header ? moves.to_debugger(path).value_or("") : "";
}

const std::string& LocalFiles::path_at_build(const std::string& path) {
    return ask("built " + path, "", [&] { return look_for_path_at_build(path); });
}

bool LocalFiles::line_holds(const std::string& path, int line, const std::string& word) {
    const std::string& numbers = ask("lines " + word + " " + path, " ", [&] {
        std::istringstream source(read_file(path, largest_source_bytes).value_or(""));
        std::string found = " ";
        int number = 1;
        for (std::string text; std::getline(source, text); ++number) {
            if (text.find(word) != std::string::npos) found += std::to_string(number) + " ";
        }
        return found;
    });
    return numbers.find(" " + std::to_string(line) + " ") != std::string::npos;
}

const std::string& LocalFiles::saved_source(const std::string& path, const std::string& cache_folder) {
    return ask("saved " + path, "", [&] {
        const std::string saved = cache_folder + path.substr(path.rfind('/'));
        return read_file(saved, 0) ? saved : "";
    });
}

std::optional<backend::DebugDetail> LocalFiles::gpu_debug_detail(const std::string& source) {
    static constexpr std::array<std::string_view, 3> names{"none", "lines", "full"};
    const std::string& name = ask("detail " + source, "full", [&] {
        if (backend::read_gpu_code(program_.path()).empty()) return std::string("unknown");
        const std::vector<backend::CodeUnit> units = backend::read_gpu_code_with_libraries(program_);
        return std::string(names.at(static_cast<std::size_t>(detail_for(units, source))));
    });
    const auto* const found = std::ranges::find(names, name);
    if (found == names.end()) return std::nullopt;
    return static_cast<backend::DebugDetail>(found - names.begin());
}

const std::string& LocalFiles::place_for(const std::string& name, const std::string& path) {
    return ask("place " + name, name, [&path] { return path; });
}

bool LocalFiles::is_taken(const std::string& path) {
    const auto look = [&path] {
        std::error_code ignored;
        return std::filesystem::exists(std::filesystem::symlink_status(path, ignored)) ? "yes" : "no";
    };
    // The answer changes, so each time is a question of its own.
    return ask("taken " + std::to_string(++times_asked_if_taken_) + " " + path, "no", look) == "yes";
}

}  // namespace gpudap::session
