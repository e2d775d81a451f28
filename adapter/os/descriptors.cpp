#include "os/descriptors.hpp"

#include <unistd.h>

#include <filesystem>
#include <vector>

#include "mi/text.hpp"

namespace gpudap::os {

void close_all_descriptors(std::optional<int> except) {
    std::vector<int> open;
    std::error_code error;
    for (std::filesystem::directory_iterator entry("/proc/self/fd", error), end; !error && entry != end;
         entry.increment(error))
        open.push_back(mi::to_number<int>(entry->path().filename().string()).value_or(-1));
    for (const int descriptor : open) {
        if (descriptor != except) ::close(descriptor);
    }
}

}  // namespace gpudap::os
