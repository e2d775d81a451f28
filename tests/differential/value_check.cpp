#include "differential/value_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/words.hpp"
#include "differential/printed_text.hpp"
#include "mi/text.hpp"

namespace gpudap::differential {
namespace {

/// The expression is built here and not taken from `evaluateName`, which is under test. It is empty if there is none.
struct Printed {
    std::string expression;
    std::string text;
};

std::string without_warning(const std::string& shown) {
    return shown.substr(0, shown.find(" (unreliable: "));
}

/// The adapter puts a sentence of its own in place of a value that it knows the debugger to get wrong.
bool is_withheld(const std::string& shown) {
    return !is_value(shown) && !shown.starts_with("<error") &&
           !is_one_of(shown, {"<optimized out>", "<unavailable>", "<unreadable>"});
}

/// In GPU code, cuda-gdb has a base class as a member with a mangled name, which only `evaluateName` keeps.
std::string member_name_of(const test::Variable& child) {
    const std::string last = child.evaluate_name.substr(child.evaluate_name.find_last_of(".>") + 1);
    return last.starts_with("__b_") ? last : child.name;
}

class ValueCheck {
public:
    ValueCheck(Reference& reference, const std::string& place, Tally& tally)
        : reference_(reference), place_(place), tally_(tally) {}

    Printed print(const std::string& expression) { return {expression, reference_.print("-- " + expression)}; }

    void check(const Shown& shown, const std::string& path, const Printed& printed) {
        const std::string value = without_warning(shown.variable.value);
        check_watch(shown, path, value);
        const bool is_left_to_watch = is_placeholder(value) && shown.watched;
        check_text(path, is_left_to_watch ? without_warning(shown.watched.value_or("")) : value, printed);
        if (shown.in_warp) check_text(path + " across the warp", without_warning(*shown.in_warp), printed);
        if (is_withheld(value) || (!is_value(printed.text) && !is_too_large(printed))) return;
        if (!shown.failure.empty() && !points_at_no_value(printed)) differ(path, "cannot be opened: " + shown.failure);
        if (shown.children) check_children(shown.variable, *shown.children, path, printed);
    }

    void differ(const std::string& path, const std::string& what) {
        tally_.differ(place_, fmt::format("{:.200} {}", path, what));
    }

private:
    static bool is_too_large(const Printed& printed) {
        return printed.text.find("max-value-size") != std::string::npos;
    }

    bool points_at_no_value(const Printed& printed) {
        return without_prefixes(printed.text).starts_with("0x") &&
               !is_value(print("*(" + printed.expression + ")").text);
    }

    void check_watch(const Shown& shown, const std::string& path, const std::string& value) {
        if (!shown.watched) return;
        ++tally_.watches;
        const std::string watched = without_warning(*shown.watched);
        if (is_placeholder(value) || say_the_same(value, watched) || (!is_value(value) && !is_value(watched))) return;
        differ(path, fmt::format("shows {:.400}, but a watch on {:.400} gives {:.400}", value,
                                 shown.variable.evaluate_name, watched));
    }

    void check_text(const std::string& path, const std::string& value, const Printed& printed) {
        if (is_withheld(value)) {
            ++tally_.not_compared[fmt::format("the adapter says {:.100}", value)];
        } else if (is_placeholder(value) || is_too_large(printed)) {
            ++tally_.not_compared["only the children have values"];
        } else if (!is_value(value) && !is_value(printed.text)) {
            ++tally_.not_compared["neither side has a value"];
        } else {
            ++tally_.values;
            if (!say_the_same(value, printed.text))
                differ(path, fmt::format("shows {:.400}, but print gives {:.400}", value, printed.text));
            check_pointed_text(path, value, printed.expression);
        }
    }

    // cuda-gdb reads the text behind a pointer from the host's memory, but reads single characters rightly.
    void check_pointed_text(const std::string& path, const std::string& value, const std::string& pointer) {
        std::size_t quote = value.find(" \"");
        if (!value.starts_with("0x") || quote == std::string::npos || pointer.empty()) return;
        const std::string text = mi::unquote(value, ++quote).value_or("");
        const std::size_t index = text.empty() ? 0 : text.size() - 1;
        const std::string shown = std::to_string(static_cast<unsigned char>(text[index]));
        const std::string printed = reference_.print(fmt::format("/u ({})[{}]", pointer, index));
        if (printed != shown)
            differ(path, fmt::format("shows {:.400}, but print gives {} for character {}", value, printed, index));
    }

    void check_children(const test::Variable& parent, const std::vector<Shown>& children, const std::string& path,
                        const Printed& printed) {
        const std::string_view text = without_prefixes(printed.text);
        const std::string operand = printed.expression.empty() ? "" : "(" + printed.expression + ")";
        if (text.starts_with("0x")) {
            if (!children.empty() && !operand.empty()) check_pointee(children, path, print("*" + operand));
        } else if (parent.indexed > 0) {
            check_elements(children, path, operand, parts_of(text));
        } else if (!is_too_large(printed)) {
            check_members(children, path, operand, parts_of(text));
        }
    }

    void check_pointee(const std::vector<Shown>& children, const std::string& path, const Printed& pointee) {
        if (children.size() == 1 && children[0].variable.name.starts_with('*')) {
            check(children[0], "(*" + path + ")", pointee);
        } else {
            check_members(children, "(*" + path + ")", "(" + pointee.expression + ")", parts_of(pointee.text));
        }
    }

    void check_elements(const std::vector<Shown>& children, const std::string& path, const std::string& array,
                        const std::vector<Part>& parts) {
        for (const Shown& child : children) {
            const std::string& subscript = child.variable.name;
            const std::string expression = array.empty() ? "" : array + subscript;
            if (const std::optional<std::string> text = element_of(parts, std::stoul(subscript.substr(1)))) {
                check(child, path + subscript, {expression, *text});
            } else if (!expression.empty()) {
                check(child, path + subscript, print(expression));
            }
        }
    }

    void check_members(const std::vector<Shown>& children, const std::string& path, const std::string& object,
                       std::vector<Part> parts) {
        for (const Shown& child : children) {
            const std::string name = member_name_of(child.variable);
            const std::string wanted = name.starts_with("<anonymous ") ? "" : name;
            const auto part = std::ranges::find(parts, wanted, &Part::name);
            const std::string member = object.empty() ? "" : fmt::format("{}.{}", object, name);
            const std::string inner = fmt::format("{}.{:.40}", path, child.variable.name);
            if (part == parts.end()) {
                if (!member.empty()) check(child, inner, print(member));
                continue;
            }
            Printed printed{part->is_base || wanted.empty() ? object : member, part->text};
            // Inside a struct, the debugger gives only a reference's address.
            if (printed.text.starts_with('@') && without_prefixes(printed.text).starts_with('@') && !member.empty())
                printed = print(member);
            parts.erase(part);
            check(child, inner, printed);
        }
        for (const Part& part : parts) {
            const bool is_padding = part.name.empty() && !part.text.starts_with('{');
            if (!is_padding) differ(path, fmt::format("lacks {:.200} = {:.200}", part.name, part.text));
        }
    }

    Reference& reference_;
    const std::string& place_;
    Tally& tally_;
};

}  // namespace

void check_locals(const std::vector<Shown>& locals, Reference& reference, const std::string& place, Tally& tally) {
    ValueCheck check(reference, place, tally);
    std::map<std::string, std::vector<std::string>> listed;
    for (const mi::Variable& local : reference.locals()) listed[local.name].push_back(local.value.value_or(""));

    std::map<std::string, std::size_t> times_shown;
    for (const Shown& local : locals) {
        const std::string& label = local.variable.name;
        const std::string name = label.substr(0, label.find(" (outer"));
        if (label == "(return value)") {
            check.check(local, label, check.print(local.variable.evaluate_name));
        } else if (++times_shown[name] > listed[name].size()) {
            check.differ(label, "is not among the debugger's locals");
        } else if (name == label && reference.misreads(name)) {
            ++tally.not_compared["the debugger misreads a 64-bit variable's registers"];
        } else if (name == label) {
            check.check(local, label, check.print(name));
        } else {
            // No expression reaches a shadowed variable, so the listing stands in for `print`.
            const std::size_t digit = label.find_first_of("23456789", name.size());
            const std::size_t depth = digit == std::string::npos ? 1 : std::stoul(label.substr(name.size() + 8));
            check.check(local, label, {"", listed[name].at(depth)});
        }
    }
    for (const auto& [name, values] : listed) {
        if (times_shown[name] < values.size()) check.differ(name, "is missing from Locals");
    }
}

}  // namespace gpudap::differential
