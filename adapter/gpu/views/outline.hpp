// An outline is a result as a tree of text, which a watch shows as it is and the console as indented lines.
#pragma once

#include <string>
#include <vector>

#include "gpu/buffers/dump.hpp"
#include "gpu/buffers/find.hpp"
#include "gpu/threads/listed_threads.hpp"
#include "gpu/views/across.hpp"
#include "gpu/views/thread_locations.hpp"

namespace gpudap::gpu {

struct Outline {
    std::string name;
    std::string value;
    std::vector<Outline> children;
    /// A folded row's value says enough of its children that the console leaves them out.
    bool folded = false;
};

/// A long list is cut short, and says so.
std::string to_text(const Outline& outline);

Outline outline_of(const std::vector<KernelLocations>& kernels);
Outline outline_of(const std::vector<KernelResidency>& kernels);
Outline outline_of(const BlockLayout& block);
Outline outline_of(const BlockLayout& block, const Warp& warp);
Outline outline_of(const Across& across);
Outline outline_of(const Dumped& dumped);
Outline outline_of(const Found& found);
/// The outline holds only the pinned threads.
Outline outline_of(const ListedThreads::Entries& entries);

/// The result is the entry's name in the thread list, without the "GPU " in front.
std::string describe(const ListedThreads::Entry& entry);

Outline outline_of(const PlaceGroup& group, const backend::Kernel& kernel);

}  // namespace gpudap::gpu
