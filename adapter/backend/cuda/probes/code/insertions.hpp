#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

namespace gpudap::backend::probes {

/// The keys are offsets into a text. Insertions at one offset keep the order in which they were made.
using Insertions = std::multimap<std::size_t, std::string>;

inline std::string with_insertions(std::string_view text, const Insertions& insertions) {
    std::string result;
    std::size_t copied = 0;
    for (const auto& [offset, inserted] : insertions) {
        result.append(text.substr(copied, offset - copied)).append(inserted);
        copied = offset;
    }
    return result.append(text.substr(copied));
}

}  // namespace gpudap::backend::probes
