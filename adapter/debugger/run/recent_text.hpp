#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace gpudap::debugger {

/// This keeps the last few lines that the debugger has printed, which may explain the halt that follows.
class RecentText {
public:
    void add(std::string_view text) {
        text_ += text;
        text_.erase(0, text_.size() - std::min(text_.size(), most_bytes));
    }
    std::string take() { return std::exchange(text_, {}); }

private:
    static constexpr std::size_t most_bytes = 2048;
    std::string text_;
};

}  // namespace gpudap::debugger
