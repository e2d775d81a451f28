#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpudap::gpu {

/// This gives the bytes that a copy leaves where `before` was. `backend::UnstartedCopy` describes the operation and the
/// type. There is no result for a type that is not known.
std::optional<std::string> result_of_copy(std::string_view operation, std::string_view type, std::string_view before,
                                          std::string sent);

}  // namespace gpudap::gpu
