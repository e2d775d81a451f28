#include "debugger/values/device_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "debugger/expression.hpp"
#include "debugger/memory/memory_place.hpp"
#include "debugger/values/value_text.hpp"
#include "mi/commands.hpp"

namespace gpudap::debugger {
namespace {

using Kind = ExpressionToken::Kind;

/// Each bracket and unary operator is one level of recursion.
constexpr int max_depth = 64;

// The only element of an array literal is a value that the debugger holds itself.
constexpr std::string_view copy_opening = "{(";
constexpr std::string_view copy_closing = ")}[0]";

bool starts_with_copy(std::string_view expression) {
    return expression.substr(std::min(expression.find_first_not_of('('), expression.size())).starts_with(copy_opening);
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
        bool after_address_of = false;
        while (!at_end() && peek() != ")" && peek() != "]") {
            const bool is_operand = starts_operand() && !(after_operand && peek() == "*");
            if (!text.empty()) text += ' ';
            if (is_operand) {
                text += co_await operand(depth, std::exchange(after_address_of, false));
            } else {
                after_address_of = peek() == "&" && (!after_operand || follows_pointer_cast());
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

    Task<std::string> operand(int depth, bool takes_address = false) {
        if (depth > max_depth) throw Error(ErrorId::invalid_request, "The expression is nested too deeply.");
        if (peek() == "*") {
            std::string text = take();
            if (peek() == "&") {
                text += take();
                if (starts_operand()) text += co_await operand(depth + 1, true);
            } else if (starts_operand()) {
                text += co_await operand(depth + 1);
            } else {
                co_return text;
            }
            co_return co_await redirected(std::move(text));
        }
        if (peek() != "(") co_return co_await postfixes(take(), depth, takes_address);
        std::string text = co_await bracketed(depth);
        if (!starts_value()) co_return co_await postfixes(std::move(text), depth, takes_address);
        // It was a cast.
        text += co_await operand(depth + 1);
        co_return text;
    }

    Task<std::string> postfixes(std::string text, int depth, bool takes_address) {
        while (true) {
            if (peek() == "[") {
                text += co_await bracketed(depth);
                text = co_await redirected(std::move(text));
            } else if (peek() == "(") {
                text += co_await bracketed(depth);
            } else if (peek() == "++" || peek() == "--") {
                // It binds tighter than a `*` in front: `*p++` moves the pointer.
                text += take();
            } else if (peek() == "->" || peek() == ".") {
                text = co_await member_of(std::move(text), takes_address);
            } else {
                co_return text;
            }
        }
    }

    Task<std::string> member_of(std::string text, bool takes_address) {
        // Where a member lies is known without reading it, and a copy has no address.
        const bool reads = !takes_address || dereferences_after_members();
        const std::string access = take();
        const std::string member = take();
        if (!reads) co_return text + access + member;
        if (access == ".") co_return memory_.copy_if_on_device(context_, text) + "." + member;
        const std::string pointee = "*(" + text + ")";
        const std::string object = co_await redirected(pointee);
        if (object == pointee) co_return text + access + member;
        co_return memory_.copy_if_on_device(context_, object) + "." + member;
    }

    bool follows_pointer_cast() const {
        return next_ >= 2 && tokens_[next_ - 2].text == "*" && tokens_[next_ - 1].text == ")";
    }

    bool dereferences_after_members() const {
        std::size_t index = next_ + 2;
        while (index < tokens_.size() && tokens_[index].text == ".") index += 2;
        return index < tokens_.size() && (tokens_[index].text == "[" || tokens_[index].text == "->");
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
    if (!needs_redirect(context) || !may_dereference || memory_.names_device_memory(expression)) co_return expression;
    Rewrite rewrite(*this, context, expression);
    std::string rewritten = co_await rewrite.sequence(0);
    if (rewrite.changed() && rewrite.at_end()) co_return rewritten;
    co_return expression;
}

Task<std::string> DeviceMemory::assignment(Context context, std::string target, std::string value) {
    const std::string source = co_await redirect(context, std::move(value));
    std::string object = co_await redirect(context, std::move(target));
    std::string members;
    while (starts_with_copy(object)) {
        const std::size_t size = size_of_group(object);
        const bool is_copy = object.starts_with(copy_opening);
        members.insert(0, object.substr(size + (is_copy ? copy_closing.size() - 2 : 0)));
        object = is_copy ? object.substr(2, size - 4) : object.substr(1, size - 2);
    }
    if (members.empty()) co_return object + " = " + source;
    // A member on the device cannot be named from here, and a bit-field has no address: the whole struct is rewritten.
    co_return fmt::format("$gpu_dap = {0}, $gpu_dap{1} = {2}, {3} = $gpu_dap, $gpu_dap{1}",
                          copy_if_on_device(context, object), members, source, object);
}

std::string DeviceMemory::copy_if_on_device(const Context& context, const std::string& expression) const {
    if (!needs_redirect(context) || !memory_.names_device_memory(expression)) return expression;
    return std::string(copy_opening).append(expression).append(copy_closing);
}

std::string DeviceMemory::original_of(const std::string& expression) {
    if (!expression.starts_with(copy_opening) || !expression.ends_with(copy_closing)) return expression;
    return expression.substr(copy_opening.size(), expression.size() - copy_opening.size() - copy_closing.size());
}

Task<bool> DeviceMemory::is_on_device(Context context, std::uint64_t address) {
    if (!memory_.host_needs_device_casts()) co_return false;
    // Until the program has started the GPU, a read of any device address succeeds and gives zeros. Null shows that up.
    std::vector<mi::Command> probes{mi::commands::evaluate(memory_.device_object("char", address, MemorySpace::global)),
                                    mi::commands::evaluate(memory_.device_object("char", 0, MemorySpace::global))};
    const std::vector<link::Reply> replies = co_await selection_.read(context, std::move(probes));
    for (const link::Reply& reply : replies) {
        if (reply.not_recorded()) reply.require();
    }
    co_return !replies[0].failed() && replies[1].failed();
}

Task<std::string> DeviceMemory::redirect_object(Context context, std::string object) {
    // Taking its address would run it a second time.
    if (may_have_side_effects(object)) co_return object;
    const link::Reply pointer =
        co_await selection_.read(context.without_calls(), mi::commands::evaluate("&(" + object + ")"));
    const std::optional<std::uint64_t> address = address_in(pointer.record.results["value"].text());
    if (!address) co_return object;

    const bool on_device = co_await is_on_device(context, *address);
    if (!on_device) co_return object;

    const link::Reply created = co_await selection_.read(context, mi::commands::create_varobj(object));
    const std::optional<mi::Varobj> typed = varobjs_.adopt(created);
    if (!typed)
        throw Error(ErrorId::debugger_refused, "'" + object + "' is in device memory, and its type is unknown.");
    co_return memory_.device_object(typed->type, *address, MemorySpace::global);
}

}  // namespace gpudap::debugger
