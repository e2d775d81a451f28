#pragma once

#include <string>

#include "support/dap_client.hpp"
#include "support/fixtures.hpp"

namespace gpudap::test {

/// `./dev soak` asks for the second.
inline int length(int in_ci, int in_soak) {
    return environment_variable("GPU_DAP_SOAK").empty() ? in_ci : in_soak;
}

inline unsigned first_seed() {
    return static_cast<unsigned>(std::stoul("0" + environment_variable("GPU_DAP_SEED")));
}

/// To compare with, so that a failure shows them.
inline const std::string no_faults;

/// What is wrong with the responses to the requests numbered 1 to `last`.
template <typename Messages>
std::string miscounted_responses(const Messages& messages, int last) {
    std::vector<int> counts(last + 1);
    std::string faults;
    for (const Json& message : messages) {
        if (message["type"] != "response") continue;
        ++counts.at(message["request_seq"]);
        if (message.value("/body/error/id"_json_pointer, 0) == 1000) faults += message.dump() + "; ";
    }
    for (int seq = 1; seq <= last; ++seq) {
        if (counts[seq] != 1) faults += std::to_string(counts[seq]) + " responses to " + std::to_string(seq) + "; ";
    }
    return faults;
}

}  // namespace gpudap::test
