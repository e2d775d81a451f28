#pragma once

#include <string>

#include "debugger/values/device/device_memory.hpp"
#include "expr/tree.hpp"

namespace gpudap::debugger {

/// A rewrite prints a tree from the leaves up, and redirects each dereference once its operands have been.
class DeviceMemory::Rewrite {
public:
    struct Position {
        Use use = Use::value;
        /// An address depends on the node, so its side effects must be run before that address can be looked up.
        bool precedes_address = false;
        /// The node is evaluated only if another operand has a certain value.
        bool is_conditional = false;
        /// The node is a call that runs together with the cast around it.
        bool runs_with_parent = false;
    };

    Rewrite(DeviceMemory& memory, const Context& context, const expr::Tree& tree)
        : memory_(memory), context_(context), tree_(tree) {}

    bool changed() const { return changed_; }
    Task<std::string> print(const expr::Node& node, Position position);

private:
    Task<std::string> redirected(std::string object, Use use);
    Task<bool> must_run_first(const expr::Node& node);
    Task<std::string> run_first(const expr::Node& node, std::string text, Position position);
    static Position position_of_operand(const expr::Node& node, std::size_t index, Position own);

    DeviceMemory& memory_;
    Context context_;
    const expr::Tree& tree_;
    bool changed_ = false;
};

}  // namespace gpudap::debugger
