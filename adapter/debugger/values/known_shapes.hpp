#pragma once

#include <map>
#include <optional>
#include <string>

#include "debugger/values/value_text.hpp"
#include "debugger/values/variable.hpp"
#include "mi/variable.hpp"

namespace gpudap::debugger {

/// This cache keeps what a variable object told of each local's type, so that the next listing need not make one.
class KnownShapes {
public:
    /// `local` must be as the debugger listed it.
    void learn(const Variable& local, mi::Varobj varobj) {
        const bool is_aggregate = varobj.value == "{...}" || varobj.value.starts_with('[');
        const bool is_pointer = starts_with_address(local.value) && varobj.value == local.value;
        if (varobj.dynamic || (!is_aggregate && !is_pointer)) return;
        varobj.name.clear();
        shapes_[key_of(local)] = std::move(varobj);
    }

    /// The result is the variable object that the debugger would describe now, but with no name.
    std::optional<mi::Varobj> find(const Variable& local) const {
        const auto found = shapes_.find(key_of(local));
        if (found == shapes_.end()) return std::nullopt;
        mi::Varobj varobj = found->second;
        if (starts_with_address(varobj.value)) varobj.value = local.value;
        return varobj;
    }

private:
    /// A value's first character tells an address, an aggregate and an error apart.
    static std::string key_of(const Variable& local) {
        return local.name + '\n' + local.type + '\n' + local.value.substr(0, 1);
    }

    std::map<std::string, mi::Varobj> shapes_;
};

}  // namespace gpudap::debugger
