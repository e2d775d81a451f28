#include "dap/sources.hpp"

#include <algorithm>

#include "link/error.hpp"
#include "link/files.hpp"

namespace gpudap::dap {

protocol::Source Sources::describe(const std::string& path) {
    protocol::Source source{.name = path.substr(path.rfind('/') + 1), .path = path};
    if (!recording_) return source;
    const auto [known, is_new] = references_.try_emplace(path);
    if (is_new) known->second = reference_for(path);
    source.reference = known->second;
    if (source.reference != protocol::SourceReference{}) source.origin = "from the recording";
    return source;
}

protocol::SourceReference Sources::reference_for(const std::string& path) {
    const auto recorded = std::ranges::find_if(recording_->entries, [&path](const link::Entry& entry) {
        return entry.kind == link::Entry::Kind::source && entry.subject == path;
    });
    if (recorded == recording_->entries.end() || link::read_file(path, recorded->text.size() + 1) == recorded->text)
        return {};
    served_.push_back(&*recorded);
    return protocol::SourceReference{static_cast<std::int32_t>(served_.size())};
}

const std::string& Sources::content(protocol::SourceReference reference, const std::string& path) const {
    const auto number = static_cast<std::size_t>(reference);
    if (number >= 1 && number <= served_.size()) return served_[number - 1]->text;
    if (number != 0) throw Error(ErrorId::stale_handle, "'sourceReference' " + std::to_string(number) + " is unknown.");
    if (recording_) throw Error(ErrorId::not_recorded, "not recorded: the source of " + path);
    throw Error(ErrorId::unsupported,
                "The program was built from " + path + ". Put that file there to see its source.");
}

}  // namespace gpudap::dap
