#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/backend.hpp"
#include "debugger/device_memory.hpp"
#include "debugger/selection.hpp"
#include "debugger/stacks.hpp"
#include "debugger/varobjs.hpp"

namespace gpudap::debugger {

/// How to get at a value's children. Valid until the program runs.
struct Children {
    enum class Kind : std::uint8_t { members, elements, pointee };

    Kind kind = Kind::members;
    Context context;
    /// The debugger's variable object, and the outermost one that it is part of.
    std::string varobj;
    std::string root;
    /// The children are [first, first + count).
    std::size_t first = 0;
    std::size_t count = 0;
    /// A variable object keeps the values that it has read, so after a later write it must be updated.
    std::uint64_t writes_when_read = 0;
};

struct Variable {
    std::string name;
    std::string value;
    std::string type;
    std::optional<Children> children;
};

struct Page {
    std::size_t start = 0;
    /// Zero for all.
    std::size_t count = 0;

    std::vector<Variable> of(std::vector<Variable> all) const;
};

/// Locals, expressions and their children.
class Values {
public:
    /// `gpu` is null for plain gdb.
    Values(link::Channel& channel, Selection& selection, Stacks& stacks, const backend::GpuBackend* gpu)
        : selection_(selection),
          stacks_(stacks),
          gpu_(gpu),
          varobjs_(channel, selection),
          device_memory_(selection, varobjs_, gpu) {}

    /// Arguments, then locals from the innermost block outwards.
    Task<std::vector<Variable>> locals(Context context);
    /// Evaluates an expression with side effects exactly once.
    Task<Variable> evaluate(Context context, std::string expression);
    /// A long run of elements is cut short, and its last entry holds the rest.
    Task<std::vector<Variable>> children(Children parent, Page page);

    DeviceMemory& device_memory() { return device_memory_; }

    void forget() { varobjs_.delete_all(); }

private:
    Variable describe(std::string name, const mi::Varobj& varobj, const Context& context,
                      const std::string& root) const;
    Task<> attach_children(Context context, std::vector<Variable>& variables, std::vector<std::size_t> indices);
    /// The name of a function that this frame is in, if it has destroyed the frame's registers.
    Task<std::string> overwriting_callee(Context context);
    Task<> mark_unreliable(Context context, std::string expression, Variable& result);
    Task<std::string> expression_of(Children parent);
    Task<std::vector<Variable>> members(Children parent);
    Task<std::vector<Variable>> pointee(Children parent);
    Task<std::vector<Variable>> elements(Children parent, std::size_t first, std::size_t end);

    Selection& selection_;
    Stacks& stacks_;
    const backend::GpuBackend* gpu_;
    Varobjs varobjs_;
    DeviceMemory device_memory_;
};

}  // namespace gpudap::debugger
