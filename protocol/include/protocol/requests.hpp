// Each request has a type for its arguments and one for its response. `decode` throws InvalidField for bad arguments.
#pragma once

#include "protocol/requests/breakpoints.hpp"
#include "protocol/requests/execution.hpp"
#include "protocol/requests/lifecycle.hpp"
#include "protocol/requests/memory.hpp"
#include "protocol/requests/sources.hpp"
#include "protocol/requests/values.hpp"
