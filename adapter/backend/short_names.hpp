// The names of GPU functions run to hundreds of characters, nearly all of them template arguments.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace gpudap::backend {

/// This drops the return type, the parameters, the template arguments and the namespaces that only hold a version or a
/// hash. The name may be mangled.
std::string short_function_name(std::string_view function);

/// This shortens each name, but keeps as many template arguments as it takes to tell different functions apart.
std::vector<std::string> distinct_short_names(const std::vector<std::string>& functions);

/// This drops outer namespaces until a short name fits, and cuts what is still too long.
std::string fitted_name(std::string name, std::size_t width);

/// This lists the types of the parameters in a mangled name. The list is empty for any other name.
std::vector<std::string> parameter_types(const std::string& symbol);

}  // namespace gpudap::backend
