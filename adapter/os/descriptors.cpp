#include "os/descriptors.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "mi/text.hpp"

namespace gpudap::os {

void close_all_descriptors(std::initializer_list<int> except) {
    std::vector<int> open;
    std::error_code error;
    for (std::filesystem::directory_iterator entry("/proc/self/fd", error), end; !error && entry != end;
         entry.increment(error))
        open.push_back(mi::to_number<int>(entry->path().filename().string()).value_or(-1));
    for (const int descriptor : open) {
        if (std::ranges::count(except, descriptor) == 0) ::close(descriptor);
    }
}

}  // namespace gpudap::os
