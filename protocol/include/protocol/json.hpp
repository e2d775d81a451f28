#pragma once

#include "json/field.hpp"

namespace gpudap::protocol {

using json::Field;
using json::InvalidField;
using json::Json;

}  // namespace gpudap::protocol
