#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "link/recording.hpp"
#include "protocol/types.hpp"

namespace gpudap::dap {

/// Names source files for the client. In a replay, a file that is missing here or has changed since is served from the
/// recording, so that no line number points into the wrong text.
class Sources {
public:
    void use(std::shared_ptr<const link::Recording> recording) { recording_ = std::move(recording); }

    protocol::Source describe(const std::string& path);
    /// Throws Error.
    const std::string& content(protocol::SourceReference reference, const std::string& path) const;

private:
    protocol::SourceReference reference_for(const std::string& path);

    std::shared_ptr<const link::Recording> recording_;
    std::map<std::string, protocol::SourceReference> references_;
    /// Reference N is at index N - 1.
    std::vector<const link::Entry*> served_;
};

}  // namespace gpudap::dap
