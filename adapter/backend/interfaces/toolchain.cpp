#include "backend/interfaces/toolchain.hpp"

#include <utility>

namespace gpudap::backend {

std::vector<mi::Frame>::const_iterator Toolchain::first_users_frame(const std::vector<mi::Frame>& stack) const {
    bool follows_stub = false;
    for (auto frame = stack.begin(); frame != stack.end(); ++frame) {
        const bool is_stub = is_launch_stub(*frame);
        const bool is_generated = std::exchange(follows_stub, is_stub && stub_has_wrapper()) || is_stub;
        if (!is_generated && frame->source && !is_toolkit_source(frame->source->file)) return frame;
    }
    return stack.end();
}

}  // namespace gpudap::backend
