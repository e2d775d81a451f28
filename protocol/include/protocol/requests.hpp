// The arguments and response body of each request. `decode` throws InvalidField.
#pragma once

#include "protocol/requests/breakpoints.hpp"
#include "protocol/requests/execution.hpp"
#include "protocol/requests/lifecycle.hpp"
#include "protocol/requests/memory.hpp"
#include "protocol/requests/sources.hpp"
#include "protocol/requests/values.hpp"
