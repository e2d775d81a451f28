#pragma once

#include <string>

#include "support/dap_client.hpp"

namespace gpudap::test {

/// How a message breaks the official DAP schema; empty if it does not. Needs the outside data.
/// Where that is present, every message that a DapClient sees is checked, and a violation fails its test.
std::string schema_violations(const Json& message);

}  // namespace gpudap::test
