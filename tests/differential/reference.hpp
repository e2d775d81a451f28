#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "differential/side_channel.hpp"
#include "mi/frame.hpp"
#include "mi/gpu.hpp"
#include "mi/variable.hpp"

namespace gpudap::differential {

struct GpuThread {
    std::int64_t kernel = 0;
    mi::Dim3 block;
    mi::Dim3 thread;

    bool operator==(const GpuThread&) const = default;
};
using Thread = std::variant<mi::ThreadId, GpuThread>;

/// The debugger and the `gpu focus` command both take these words for a GPU thread.
std::string coordinates_of(const Thread& thread);

/// This gives the debugger's own view of one thread. It moves the selection, which the adapter relies on, so the
/// adapter must not be asked anything before `leave`.
class Reference {
public:
    Reference(SideChannel& channel, const Thread& thread);

    /// Nothing but `leave` may be asked of a thread that does not exist.
    bool exists() const { return exists_; }
    std::vector<mi::Frame> stack();
    void select_frame(int level);
    /// A shadowed name is listed again, innermost first.
    std::vector<mi::Variable> locals();
    /// This gives what follows `$1 = `, or `<error: MESSAGE>`.
    std::string print(const std::string& arguments);
    /// cuda-gdb reads a 64-bit variable from the innermost frame's registers, and even if it knows only one of the two.
    bool misreads(const std::string& variable);
    /// These are in the same warp, in another warp and in another block, as far as the kernel has them.
    std::vector<GpuThread> other_threads(const GpuThread& thread);
    /// These are the other lines whose code follows the frame's in its function. A file's name may be relative.
    std::vector<mi::SourceLine> lines_ahead(const mi::Frame& frame, std::size_t most);
    /// This puts the selection back.
    void leave();

private:
    mi::Value require(const mi::Command& command);
    bool select(const Thread& thread);

    SideChannel& channel_;
    Thread former_thread_;
    int former_level_ = 0;
    int level_ = 0;
    bool exists_ = false;
};

/// This calls `read` with the debugger's view of the thread, if the thread exists, and says whether it does.
template <typename Read>
bool consult(SideChannel& channel, const Thread& thread, Read read) {
    Reference reference(channel, thread);
    if (reference.exists()) read(reference);
    reference.leave();
    return reference.exists();
}

}  // namespace gpudap::differential
