#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "expr/tree.hpp"
#include "gpu/search/bounds.hpp"

namespace gpudap::gpu {

/// A formula follows a condition's integer arithmetic over ranges of values. Other arithmetic, such as that on floats,
/// is computed only if it names nothing but built-in variables, and only where each has one value. Any other part,
/// such as a subscript, is unknown.
class Formula {
public:
    explicit Formula(std::string_view condition);

    /// The names are variables and their members, as in "i", "s.origin" and "threadIdx.x".
    const std::vector<std::string>& names() const { return names_; }
    /// `values` has one entry for each name.
    Truth truth(std::span<const std::optional<Bounds>> values) const;

private:
    using Values = std::span<const std::optional<Bounds>>;

    struct Term {
        enum class Kind : std::uint8_t { unknown, constant, name, cast, operation, computed };

        Kind kind = Kind::unknown;
        expr::Operator operation = expr::Operator::none;
        /// These are indices of terms, except that a name's `left` is its index in `names_`.
        std::size_t left = 0;
        std::size_t right = 0;
        /// A cast uses only the type of this.
        Bounds constant;
        /// A computed term is the value of this node.
        const expr::Node* node = nullptr;
    };

    std::size_t add(const Term& term);
    std::size_t index_of_name(const std::string& name);
    Term term_for(const expr::Node& node);
    Term over_ranges(const expr::Node& node);
    Term operation(expr::Operator operation, const Term& left, const Term& right);
    Term computed(const expr::Node& node);

    std::optional<Bounds> bounds_of(const Term& term, Values values) const;
    std::optional<Bounds> compute(const expr::Node& node, Values values) const;

    /// Copies of a formula share the tree that their terms point into.
    std::shared_ptr<const expr::Tree> tree_;
    std::vector<Term> terms_;
    Term whole_;
    std::vector<std::string> names_;
};

}  // namespace gpudap::gpu
