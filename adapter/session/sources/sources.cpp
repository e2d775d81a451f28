#include "session/sources/sources.hpp"

#include <algorithm>
#include <utility>

#include "backend/registry.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "session/launch/local_target.hpp"

namespace gpudap::session {

void Sources::use(const Connection& connection) {
    const debugger::Target& target = connection.config.target;
    recording_ = connection.recording;
    is_walk_ = connection.replay != nullptr;
    is_far_ = target.through_pipe || !target.remote.empty();
    places_ = search_places(target);
    // Another machine or a recording serves the very file that the program was built from.
    files_.start_over({target.program, loader_settings(target)}, is_far_ || is_walk_ ? "" : target.directory,
                      is_walk_ ? nullptr : recording_);
    paths_.configure(connection.config.source_map, target.through_pipe || is_walk_ ? "" : target.directory);
    described_.clear();
}

std::string Sources::origin_of(const std::string& debugger_path, const std::string& editors_path) {
    const std::string local = wsl_path(editors_path);
    if (is_walk_) {
        const recording::Entry* const recorded = recording_->find(recording::Entry::Kind::source, debugger_path);
        const bool differs = recorded != nullptr && read_file(local, recorded->text.size() + 1) != recorded->text;
        return differs ? "from the recording" : "";
    }
    if ((!is_far_ && backend::kernel_cache_for(debugger_path) == nullptr) || files_.exists(local)) return {};
    return is_far_ ? "from the other machine" : "compiled at run time";
}

SourceFile Sources::describe(const std::string& debugger_path) {
    const std::string path = paths_.to_editor(debugger_path);
    if (described_.contains(path)) return described_[path];
    SourceFile source = describe_as_named(path);
    source.origin = origin_of(debugger_path, path);
    if (!source.origin.empty()) {
        served_.push_back(debugger_path);
        source.reference = static_cast<std::int32_t>(served_.size());
    }
    return described_[path] = source;
}

SourceFile Sources::describe_as_named(const std::string& editors_path) const {
    if (const auto known = described_.find(editors_path); known != described_.end()) return known->second;
    const std::size_t slash = editors_path.find_last_of(wsl_rule_for(editors_path) ? "/\\" : "/");
    return {.name = editors_path.substr(slash + 1), .path = editors_path};
}

bool Sources::line_holds(const mi::SourceLine& place, const std::string& word) {
    return files_.line_holds(wsl_path(paths_.to_editor(place.file)), place.line, word);
}

Task<std::optional<std::string>> Sources::read(debugger::Debugger& debugger, std::string debugger_path) {
    if (recording_) {
        const recording::Entry* const recorded = recording_->find(recording::Entry::Kind::source, debugger_path);
        if (recorded == nullptr) co_return std::nullopt;
        co_return recorded->text;
    }
    std::string local = wsl_path(paths_.to_editor(debugger_path));
    const backend::KernelCache* const cache = backend::kernel_cache_for(debugger_path);
    if (cache != nullptr && !files_.exists(local)) local = files_.saved_source(debugger_path, cache->folder(places_));
    std::optional<std::string> text = read_file(local, largest_source_bytes + 1);
    if (!text && debugger.target().through_pipe) text = co_await debugger.symbols().list_source(debugger_path);
    if (!text && !debugger.target().through_pipe && is_far_)
        text = co_await debugger.symbols().fetch_from_target(debugger_path);
    if (text && text->size() > largest_source_bytes) text.reset();
    co_return text;
}

Task<> Sources::record(debugger::Debugger& debugger, std::string debugger_path) {
    if (!recorder_.claim_source(debugger_path)) co_return;
    const std::optional<std::string> text = co_await read(debugger, debugger_path);
    if (text) recorder_.note({recording::Entry::Kind::source, *text, debugger_path});
}

Task<std::string> Sources::content(debugger::Debugger& debugger, std::int32_t reference, std::string editors_path) {
    const auto number = static_cast<std::size_t>(reference);
    if (number > served_.size())
        throw Error(ErrorId::stale_handle, "'sourceReference' " + std::to_string(number) + " is unknown.");
    const std::string path = number > 0 ? served_[number - 1] : paths_.to_debugger(editors_path);
    co_await record(debugger, path);
    const std::optional<std::string> text = co_await read(debugger, path);
    if (text) co_return *text;
    if (is_walk_) throw Error(ErrorId::not_recorded, "not recorded: the source of " + path);
    if (const backend::KernelCache* const cache = backend::kernel_cache_for(path))
        throw Error(ErrorId::unsupported, std::string(cache->why_missing()));
    throw Error(ErrorId::unsupported,
                "The program was built from " + path +
                    ", which is missing or larger than 4 MiB. If it is somewhere else, say where in 'sourceMap'.");
}

}  // namespace gpudap::session
