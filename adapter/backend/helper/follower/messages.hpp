// The follower is a library that every process of a job loads. It tells the adapter of its process in these messages.
#pragma once

#include <array>
#include <cstdint>

namespace gpudap::backend::follower {

/// This variable holds the name of the adapter's socket, without the NUL that begins it.
inline constexpr const char* job_variable = "GPU_DAP_JOB";

/// Each connection carries one message.
struct Message {
    enum class Kind : std::uint8_t {
        /// The sender is about to use the driver `name`, and waits until the connection closes. Meanwhile it reads the
        /// ids of processes whose debuggers may attach to it, and answers each with a byte.
        needs_driver,
        /// The sender's child `process` has been ended by `signal`. It was called `name`.
        child_killed,
        /// Another adapter wants to debug the held `process`. It gets a byte when it may attach, and the hold ends when
        /// it closes the connection.
        claim,
    };

    Kind kind = Kind::needs_driver;
    std::int32_t process = 0;
    std::int32_t signal = 0;
    std::array<char, 64> name{};
};

}  // namespace gpudap::backend::follower
