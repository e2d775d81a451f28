#include "debugger/device_memory.hpp"

#include <optional>
#include <utility>
#include <vector>

#include "debugger/expression.hpp"
#include "link/error.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

using Kind = ExpressionToken::Kind;

/// Each bracket and unary operator is one level of recursion.
constexpr int max_depth = 64;

/// The address in a pointer's value, which may have a type before it and a string after it.
std::optional<std::uint64_t> address_in(std::string_view value) {
    const std::size_t start = value.find("0x");
    if (start == std::string_view::npos) return std::nullopt;
    return mi::to_number<std::uint64_t>(value.substr(start, value.find_first_of(" :", start) - start), 16);
}

}  // namespace

/// Copies an expression from left to right. It knows operands and brackets, and needs no precedence.
class DeviceMemory::Rewrite {
public:
    Rewrite(DeviceMemory& memory, const Context& context, std::string_view expression)
        : memory_(memory), context_(context), tokens_(tokenize(expression)) {}

    bool changed() const { return changed_; }
    bool at_end() const { return next_ == tokens_.size(); }

    /// Up to the bracket that closes the enclosing one, or the end.
    Task<std::string> sequence(int depth) {
        std::string text;
        bool after_operand = false;
        while (!at_end() && peek() != ")" && peek() != "]") {
            const bool is_operand = starts_operand() && !(after_operand && peek() == "*");
            if (!text.empty()) text += ' ';
            if (is_operand) {
                text += co_await operand(depth);
            } else {
                text += take();
            }
            after_operand = is_operand;
        }
        co_return text;
    }

private:
    std::string_view peek() const { return at_end() ? std::string_view() : tokens_[next_].text; }
    std::string take() { return at_end() ? std::string() : std::string(tokens_[next_++].text); }
    bool starts_value() const { return !at_end() && (tokens_[next_].kind != Kind::punctuation || peek() == "("); }
    bool starts_operand() const { return starts_value() || peek() == "*"; }

    Task<std::string> bracketed(int depth) {
        std::string text = take();
        text += co_await sequence(depth + 1);
        co_return text + take();
    }

    Task<std::string> operand(int depth) {
        if (depth > max_depth) throw Error(ErrorId::invalid_request, "The expression is nested too deeply.");
        if (peek() == "*") {
            std::string text = take();
            if (!starts_operand()) co_return text;
            text += co_await operand(depth + 1);
            co_return co_await redirected(std::move(text));
        }
        if (peek() != "(") co_return co_await postfixes(take(), depth);
        std::string text = co_await bracketed(depth);
        if (!starts_value()) co_return co_await postfixes(std::move(text), depth);
        // It was a cast.
        text += co_await operand(depth + 1);
        co_return text;
    }

    Task<std::string> postfixes(std::string text, int depth) {
        while (peek() == "[" || peek() == "(" || peek() == "->" || peek() == ".") {
            const bool dereferences = peek() == "[" || peek() == "->";
            if (peek() == "[" || peek() == "(") {
                text += co_await bracketed(depth);
            } else {
                text += take();
                text += take();
            }
            if (dereferences) text = co_await redirected(std::move(text));
        }
        co_return text;
    }

    Task<std::string> redirected(std::string object) {
        std::string text = co_await memory_.redirect_object(context_, object);
        changed_ = changed_ || text != object;
        co_return text;
    }

    DeviceMemory& memory_;
    Context context_;
    std::vector<ExpressionToken> tokens_;
    std::size_t next_ = 0;
    bool changed_ = false;
};

Task<std::string> DeviceMemory::redirect(Context context, std::string expression) {
    const bool may_dereference =
        expression.find_first_of("*[") != std::string::npos || expression.find("->") != std::string::npos;
    const bool names_address_space = expression.find("(@") != std::string::npos;
    if (!needs_redirect(context) || !may_dereference || names_address_space) co_return expression;
    Rewrite rewrite(*this, context, expression);
    std::string rewritten = co_await rewrite.sequence(0);
    if (rewrite.changed() && rewrite.at_end()) co_return rewritten;
    co_return expression;
}

Task<std::string> DeviceMemory::redirect_object(Context context, std::string object) {
    // Taking its address would run it a second time.
    if (may_have_side_effects(object)) co_return object;
    const link::Reply pointer = co_await selection_.read(context, mi::commands::evaluate("&(" + object + ")"));
    const std::optional<std::uint64_t> address = address_in(pointer.record.results["value"].text());
    if (!address) co_return object;

    const link::Reply probe =
        co_await selection_.read(context, mi::commands::evaluate(gpu_->device_object("char", *address)));
    if (probe.not_recorded()) probe.require();
    if (probe.failed()) co_return object;

    const link::Reply created = co_await selection_.read(context, mi::commands::create_varobj(object));
    const std::optional<mi::Varobj> typed = varobjs_.adopt(created);
    if (!typed)
        throw Error(ErrorId::debugger_refused, "'" + object + "' is in device memory, and its type is unknown.");
    co_return gpu_->device_object(typed->type, *address);
}

}  // namespace gpudap::debugger
