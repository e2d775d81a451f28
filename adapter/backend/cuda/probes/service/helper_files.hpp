#pragma once

#include <string>

#include "backend/cuda/helper/shared_memory.hpp"
#include "base/descriptor.hpp"

namespace gpudap::backend::probes {

/// The helper library is part of the adapter's own binary. It and its shared memory are files that exist only in
/// memory, which the program opens through /proc, so nothing is installed and nothing is left behind.
class HelperFiles {
public:
    /// This throws an Error whose text can follow "because".
    HelperFiles();
    HelperFiles(const HelperFiles&) = delete;
    HelperFiles& operator=(const HelperFiles&) = delete;
    ~HelperFiles();

    const std::string& library_path() const { return library_path_; }
    const std::string& memory_path() const { return memory_path_; }
    helper::SharedMemory& memory() const { return *memory_; }

private:
    Descriptor memory_file_;
    Descriptor library_file_;
    std::string library_path_;
    std::string memory_path_;
    helper::SharedMemory* memory_ = nullptr;
};

}  // namespace gpudap::backend::probes
