#include "backend/cuda/probes/service/helper_files.hpp"

#include <sys/mman.h>

#include <utility>

#include "backend/cuda/probes/refusal.hpp"
#include "base/embedded_file.hpp"

GPU_DAP_EMBED_FILE(embedded_helper)

namespace gpudap::backend::probes {
namespace {

std::string path_through_proc(const Descriptor& file) {
    return fmt::format("/proc/{}/fd/{}", ::getpid(), file.get());
}

void require_of_system(bool has_worked) {
    if (!has_worked) refuse("the system does not let the helper library load from memory ({})", system_message());
}

}  // namespace

HelperFiles::HelperFiles()
    : memory_file_(::memfd_create("gpu-dap-memory", MFD_CLOEXEC)),
      library_file_(::memfd_create("gpu-dap-helper", MFD_CLOEXEC)),
      library_path_(path_through_proc(library_file_)),
      memory_path_(path_through_proc(memory_file_)) {
    std::string library(embedded_helper());
    const std::size_t size = library.size() + helper::path_room;
    library.append(memory_path_).resize(size);
    require_of_system(std::cmp_equal(::write(library_file_.get(), library.data(), size), size));
    // The loader would tell the program of a failure on its stderr, so the same is tried here first.
    const Descriptor reopened(::open(library_path_.c_str(), O_RDONLY | O_CLOEXEC));
    void* const code = ::mmap(nullptr, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, reopened.get(), 0);
    require_of_system(code != MAP_FAILED);
    ::munmap(code, size);

    require_of_system(::ftruncate(memory_file_.get(), sizeof *memory_) == 0);
    void* const start = ::mmap(nullptr, sizeof *memory_, PROT_READ | PROT_WRITE, MAP_SHARED, memory_file_.get(), 0);
    require_of_system(start != MAP_FAILED);
    memory_ = static_cast<helper::SharedMemory*>(start);
}

HelperFiles::~HelperFiles() {
    // A program that has been let go runs on as any other process.
    memory_->program = 0;
    ::munmap(memory_, sizeof *memory_);
}

}  // namespace gpudap::backend::probes
