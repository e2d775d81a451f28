#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>

#include "backend/interfaces/memory.hpp"
#include "debugger/selection.hpp"
#include "debugger/values/device/address_finder.hpp"
#include "debugger/values/varobjs.hpp"
#include "expr/tree.hpp"

namespace gpudap::debugger {

/// In a host frame the debugger follows a pointer to device memory into the host's, and reads zeros there with no
/// error. This finds each dereference in an expression that lands in device memory, and makes it read from the device.
class DeviceMemory {
public:
    DeviceMemory(Selection& selection, Varobjs& varobjs, const backend::Memory& memory)
        : selection_(selection), varobjs_(varobjs), memory_(memory), addresses_(selection, memory) {}

    /// This tells whether an expression can read the wrong memory in this context at all.
    bool needs_redirect(const Context& context) const { return memory_.host_needs_device_casts() && context.on_host(); }
    /// The result is the expression to evaluate instead, which is the same text if it touches no device memory. Side
    /// effects that an address depends on have been run, and are gone from it. Freed memory is an Error.
    Task<std::string> redirect(Context context, std::string expression);

    /// This redirects one object, such as `*p`, without looking inside its expression. The result is the same text if
    /// the object is not on the device, and must else be read through `copy_if_on_device`.
    Task<std::string> redirect_object(Context context, std::string object);

    /// The debugger reads a struct from the device correctly, but then reads each member from the host. So members are
    /// taken from a copy. This gives such a copy if the expression names device memory, and else the expression.
    std::string copy_if_on_device(const Context& context, const std::string& expression) const;
    /// This undoes `copy_if_on_device`.
    static std::string original_of(const std::string& expression);

    /// This builds an expression that assigns, wherever `target` lies.
    Task<std::string> assignment(Context context, std::string target, std::string value);

    AddressFinder& addresses() { return addresses_; }
    /// `context` must be on the host. Freed memory is an Error.
    Task<bool> is_on_device(Context context, std::uint64_t address) {
        return addresses_.is_on_device(context, address);
    }

    void forget();

private:
    class Rewrite;
    /// This says what an expression does with an object.
    enum class Use : std::uint8_t { value, address, indexing, repetition };

    Task<expr::Tree> parse_with_types(Context context, std::string expression);
    Task<> require_debugger_to_reject(Context context, const expr::Tree& unparsed);
    Task<std::string> place_of(Context context, std::string object, Use use);
    Task<std::string> spell(Context context, std::string object, std::string type, std::uint64_t address);

    Selection& selection_;
    Varobjs& varobjs_;
    const backend::Memory& memory_;
    AddressFinder addresses_;
    /// The debugger is known to parse these.
    std::set<std::string> spelled_types_;
    /// This counts the results of side effects that the debugger has kept at this halt.
    std::size_t results_kept_ = 0;
};

}  // namespace gpudap::debugger
