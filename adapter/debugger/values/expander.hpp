#pragma once

#include <cstddef>
#include <vector>

#include "backend/interfaces/storage.hpp"
#include "debugger/values/device/device_memory.hpp"
#include "debugger/values/presenter.hpp"
#include "debugger/values/varobjs.hpp"

namespace gpudap::debugger {

/// An expander lists a value's children, never more than a page at a time.
class Expander {
public:
    Expander(Selection& selection, Varobjs& varobjs, DeviceMemory& device_memory, Presenter& presenter,
             const backend::Storage& storage)
        : selection_(selection),
          varobjs_(varobjs),
          device_memory_(device_memory),
          presenter_(presenter),
          storage_(storage) {}

    /// A long run of children is cut short, and its last entry holds the rest.
    Task<std::vector<Variable>> children(Children parent, Page page);

private:
    Task<Children> with_varobj(Children parent);
    Task<std::vector<Variable>> members(Children parent);
    Task<std::vector<Variable>> pointee(Children parent);
    Task<std::vector<Variable>> printed(Children parent);
    Task<std::vector<Variable>> elements(Children parent, Page page);
    /// Both give the elements [first, end), which lie in one page of our own.
    Task<std::vector<Variable>> listed_elements(Children parent, std::size_t first, std::size_t end);
    Task<std::vector<Variable>> sliced_elements(Children parent, std::size_t first, std::size_t end);

    Selection& selection_;
    Varobjs& varobjs_;
    DeviceMemory& device_memory_;
    Presenter& presenter_;
    const backend::Storage& storage_;
};

}  // namespace gpudap::debugger
