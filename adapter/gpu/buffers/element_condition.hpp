#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/debugger.hpp"
#include "expr/tree.hpp"
#include "gpu/buffers/condition_operands.hpp"

namespace gpudap::gpu {

/// This is the condition of a `gpu find`, compiled so that the adapter can test millions of elements itself. Each part
/// that names neither `value` nor `index` is evaluated once, by the debugger.
class ElementCondition {
public:
    ElementCondition(debugger::Debugger& debugger, debugger::Context context, Elements elements)
        : debugger_(debugger), context_(context), elements_(std::move(elements)) {}

    /// An Error names the part that cannot be tested.
    Task<> compile(std::string condition);

    /// There is no result if the condition has no value, or if `lacks_page` is true afterwards.
    std::optional<bool> holds(std::uint64_t index, std::string_view element);
    /// The condition reads another buffer, of which a page must be read before the element is tested again.
    bool lacks_page() const;
    Task<> read_wanted_pages();

private:
    using Computation = std::function<std::optional<expr::Value>()>;
    struct Term {
        expr::Type type = expr::Type::signed_int;
        Computation compute;
    };

    bool varies(const expr::Node& node) const;
    [[noreturn]] void refuse(const expr::Node& node, std::string_view reason) const;
    Task<Term> compile_node(const expr::Node& node);
    Task<Term> compile_constant(const expr::Node& node);
    Task<Term> compile_access(const expr::Node& node);
    Task<Term> compile_lookup(const expr::Node& buffer, std::vector<const expr::Node*> steps);
    Task<Term> compile_call(const expr::Node& node);
    Task<Field> field_after(Elements elements, std::vector<const expr::Node*> steps, const expr::Node& whole);
    Term combine(const expr::Node& node, std::vector<Term> operands) const;

    debugger::Debugger& debugger_;
    debugger::Context context_;
    Elements elements_;
    expr::Tree tree_;
    Term whole_;
    /// The terms point at these, and at the element under test.
    std::list<PagedBuffer> other_buffers_;
    std::uint64_t index_ = 0;
    std::string_view element_;
};

}  // namespace gpudap::gpu
