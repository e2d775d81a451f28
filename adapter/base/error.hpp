#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace gpudap {

/// Clients see these numbers in error replies, so none may change. docs/protocol.md lists them.
enum class ErrorId : std::int16_t {
    internal = 1000,
    invalid_request = 1001,
    unsupported = 1002,
    wrong_state = 1003,
    stale_handle = 1004,
    launch_failed = 1005,
    debugger_refused = 1006,
    debugger_gone = 1007,
    not_resident = 1008,
    not_recorded = 1009,
    bad_recording = 1010,
    cancelled = 1011,
    not_answering = 1012,
};

/// An Error's text is meant for the user: it names the cause and, where there is one, the way out.
class Error : public std::runtime_error {
public:
    Error(ErrorId id, const std::string& message) : std::runtime_error(message), id_(id) {}

    ErrorId id() const { return id_; }
    /// A failure of the link says nothing about the command that met it.
    bool is_of_link() const { return id_ == ErrorId::debugger_gone || id_ == ErrorId::not_answering; }

private:
    ErrorId id_;
};

}  // namespace gpudap
