#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/expression.hpp"
#include "gpu/search/bounds.hpp"

namespace gpudap::gpu {

/// A condition as far as it is integer arithmetic on names. Any other part, such as a subscript or a float, is unknown.
class Formula {
public:
    explicit Formula(std::string_view condition);

    /// Variables and their members, as in "i", "s.origin" and "threadIdx.x".
    const std::vector<std::string>& names() const { return names_; }
    /// `values` has one entry for each name.
    Truth truth(std::span<const std::optional<Bounds>> values) const;

private:
    using Tokens = std::span<const debugger::ExpressionToken>;

    struct Node {
        enum class Kind : std::uint8_t { unknown, constant, name, cast, operation };

        Kind kind = Kind::unknown;
        Operator operation = Operator::add;
        /// Nodes, or for a name its index.
        std::size_t left = 0;
        std::size_t right = 0;
        /// For a cast, only its type counts.
        Bounds constant;
    };

    std::size_t add(Node node);
    std::size_t parse(Tokens tokens);
    std::size_t parse_operand(Tokens tokens);
    std::size_t parse_name(Tokens tokens);
    std::optional<Bounds> evaluate(std::size_t index, std::span<const std::optional<Bounds>> values) const;

    /// The last is the whole.
    std::vector<Node> nodes_;
    std::vector<std::string> names_;
};

}  // namespace gpudap::gpu
