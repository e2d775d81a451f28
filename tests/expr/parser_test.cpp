#include "expr/parser.hpp"

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "expr/effects.hpp"
#include "expr/printer.hpp"
#include "expr/random_expression.hpp"
#include "support/catch.hpp"

namespace gpudap::test {
namespace {

std::string label_of(const expr::Tree& tree, const expr::Node& node) {
    using Kind = expr::Node::Kind;
    std::string word(tree.text(node.word));
    switch (node.kind) {
        case Kind::array: return "array";
        case Kind::postfix: return "post" + word;
        case Kind::conditional: return "?";
        case Kind::subscript: return "[]";
        case Kind::call: return "call";
        case Kind::member: return (node.operation == expr::Operator::dot ? "." : "->") + word;
        case Kind::cast:
        case Kind::functional_cast:
        case Kind::named_cast: return "cast";
        case Kind::cast_or_call: return "cast-or-call";
        case Kind::object_at: return "at";
        default: return word;
    }
}

std::string outline_of(const expr::Tree& tree, const expr::Node& bracketed) {
    const expr::Node& node = bracketed.without_brackets();
    if (node.operands.empty()) return std::string(tree.text(node));
    std::string text = "(" + label_of(tree, node);
    for (const expr::Node& operand : node.operands) text.append(" ").append(outline_of(tree, operand));
    return text + ")";
}

std::string outline_of(const expr::Tree& tree) {
    return tree.root ? outline_of(tree, *tree.root) : tree.error.message;
}

std::string printed(const expr::Tree& tree, const expr::Node& node) {
    std::vector<std::string> operands;
    operands.reserve(node.operands.size());
    for (const expr::Node& operand : node.operands) operands.push_back(printed(tree, operand));
    return expr::print_node(tree, node, operands);
}

std::string printed(const expr::Tree& tree) {
    return tree.root ? printed(tree, *tree.root) : tree.error.message;
}

Written random_postfix(Random& random, const Written& object, const Written& other) {
    // A dot would become part of a number.
    const std::string text = object.at_level(object.text.starts_with('1') ? level::postfix + 1 : level::postfix);
    switch (random.below(8)) {
        case 0: return {text + "++", "(post++ " + object.outline + ")", level::postfix, true};
        case 1:
            return {fmt::format("{}({})", text, other.at_level(level::assignment)),
                    fmt::format("(call {} {})", object.outline, other.outline), level::postfix, true};
        case 2:
        case 3: return {text + ".m", "(.m " + object.outline + ")", level::postfix, object.has_effects};
        case 4: return {text + "->m", "(->m " + object.outline + ")", level::postfix, object.has_effects};
        default:
            return {fmt::format("{}[{}]", text, other.text), fmt::format("([] {} {})", object.outline, other.outline),
                    level::postfix, object.has_effects || other.has_effects};
    }
}

Written random_syntax(Random& random, std::size_t depth) {
    constexpr std::array leaves{"a",         "b",  "ns::c",   "::d", "box<int, 3>::e",
                                "'f.cu'::g", "$1", "1.5e-3f", "'='", "\"(\""};
    constexpr std::array types{"int", "unsigned long", "real *", "@global float *", "size_t", "box<box<real>> *"};
    if (depth == 0) return written_leaf(random.one_of(leaves));
    const Written first = random_syntax(random, depth - 1);
    const Written second = random_syntax(random, random.below(depth));
    switch (random.below(16)) {
        case 0:
        case 1: return written_prefix(random.one_of(std::array{"-", "+", "!", "~", "*", "&", "not"}), first);
        case 2:
        case 3: return random_cast(random, random.one_of(types), first);
        case 4: return written_conditional(first, second, random_syntax(random, depth - 1));
        case 5: return written_binary("@", 11, first, second);
        case 6: {
            const std::string_view symbol = random.one_of(std::array{"=", "+=", ">>=", "or_eq"});
            return {fmt::format("{} {} {}", first.at_level(level::conditional + 1), symbol,
                                second.at_level(level::assignment)),
                    fmt::format("({} {} {})", symbol, first.outline, second.outline), level::assignment, true};
        }
        case 7:
        case 8:
        case 9: return random_postfix(random, first, second);
        default: return random_binary(random, first, second);
    }
}

std::string repeated(std::string_view piece, std::size_t times) {
    std::string text;
    while (times-- > 0) text += piece;
    return text;
}

}  // namespace

TEST_CASE("expression parser: each form gets its tree") {
    const auto [text, outline] = GENERATE(table<std::string, std::string>({
        {"0x1p-2 + 0xe+1 - 1'000ull - .5", "(- (- (+ (+ 0x1p-2 0xe) 1) 1'000ull) .5)"},
        {R"(L"a" "\"" == u8'\'')", R"((== L"a" "\"" u8'\''))"},
        {"p[0]@n + 1 << 2", "(<< (@ ([] p 0) (+ n 1)) 2)"},
        {"(a@n)[1]", "([] (@ a n) 1)"},
        {"c ? a : b = 1", "(= (? c a b) 1)"},
        {"{int} p + {1, 2}[i]", "(+ (at int p) ([] (array 1 2) i))"},
        {"{(x)}[0].y", "(.y ([] (array x) 0))"},
        {"'a.cu'::f::n + 'odd name' + (anonymous namespace)::k",
         "(+ (+ 'a.cu'::f::n 'odd name') (anonymous namespace)::k)"},
        {"o.*m + p->*m * 2", "(+ (.* o m) (* (->* p m) 2))"},
        {"v.operator[](1) + p->Base::x", "(+ (call (.operator[] v) 1) (->Base::x p))"},
        {"sizeof(int) * sizeof x + sizeof(a)[0]", "(+ (* (sizeof int) (sizeof x)) (sizeof ([] a 0)))"},
        {"sizeof(a) - 1", "(- (sizeof a) 1)"},
        {"unsigned(x) + std::size_t(y) + real(z)", "(+ (+ (cast unsigned x) (cast std::size_t y)) (call real z))"},
        {"*(@global struct S * @generic)p", "(* (cast @global struct S * @generic p))"},
        {"(float (*)[4][2])p", "(cast float (*)[4][2] p)"},
        {"((int (*)(const char *, ...))f)(s)", "(call (cast int (*)(const char *, ...) f) s)"},
        {"(decltype(a + b))-c", "(cast decltype(a + b) (- c))"},
        {"reinterpret_cast<box<box<int>>*>(p)->x", "(->x (cast box<box<int>>* p))"},
        {"static_cast<box<int>>(p) >> 1", "(>> (cast box<int> p) 1)"},
        {"(fn<int (int), (Colour)1, -2, &n::g> &)x", "(cast fn<int (int), (Colour)1, -2, &n::g> & x)"},
    }));
    CHECK(outline_of(expr::parse(text)) == outline);
}

TEST_CASE("expression parser: what follows decides between a template and a comparison, and a cast and a value") {
    const auto [text, outline] = GENERATE(table<std::string, std::string>({
        {"a < b && c > (d)", "(&& (< a b) (> c d))"},
        {"a<b&&c>(d)", "(&& (< a b) (> c d))"},
        {"(a < b || c > d)", "(|| (< a b) (> c d))"},
        {"a<b>c", "(> (< a b) c)"},
        {"a<b>>(c)", "(< a (>> b c))"},
        {"f<T, 3>(x)", "(call f<T, 3> x)"},
        {"f <int> (x)", "(call f <int> x)"},
        {"limit<T> == 3", "(== limit<T> 3)"},
        {"(float)(x)", "(cast float x)"},
        {"(size_t)(x)", "(cast size_t x)"},
        {"(uint8_t)*p", "(cast uint8_t (* p))"},
        {"(real)x", "(cast real x)"},
        {"(real)!x", "(cast real (! x))"},
        {"(real)++x", "(cast real (++ x))"},
        {"(x)++ - 1", "(- (post++ x) 1)"},
        {"(x) - 1", "(- x 1)"},
        {"(f)(x)", "(cast-or-call f x)"},
        {"(f)()", "(call f)"},
        {"(table[2])(x)", "(call ([] table 2) x)"},
        {"(float(x))", "(cast float x)"},
    }));
    CHECK(outline_of(expr::parse(text)) == outline);
}

TEST_CASE("expression parser: it lists the names that may be types, and reads them so when told") {
    const expr::Tree guessed = expr::parse("(real)*p + (n) * 2 + (real)*q + (k) / 2");
    CHECK(guessed.possible_types == std::vector<std::string>{"n", "real"});
    const std::vector<std::string> types{"real"};
    CHECK(outline_of(expr::parse("(real)*p + (n) * 2", types)) == "(+ (cast real (* p)) (* n 2))");
}

TEST_CASE("expression parser: an error names its place") {
    const auto [text, message] = GENERATE(table<std::string, std::string>({
        {"", "Expected an operand at column 1."},
        {"a + * ", "Expected an operand at column 7."},
        {"a b", "Expected an operator at column 3."},
        {"f(a, b]", "Expected ')' at column 7."},
        {"a ? b", "Expected ':' at column 6."},
        {"p->3", "Expected the name of a member at column 4."},
        {"static_cast<3>(x)", "Expected a type at column 13."},
        {"s == \"open", "Expected a closing quote for the one at column 6."},
    }));
    CHECK(outline_of(expr::parse(text)) == message);
}

TEST_CASE("expression parser: random expressions keep their structure and effects, also through the printer") {
    Random random(15);
    int with_effects = 0;
    const int rounds = 1500;
    for (int round = 0; round < rounds; ++round) {
        const Written written = random_syntax(random, 1 + (round % 5));
        INFO(written.text);
        const expr::Tree tree = expr::parse(written.text);
        REQUIRE(outline_of(tree) == written.outline);
        REQUIRE(outline_of(expr::parse(printed(tree))) == written.outline);
        REQUIRE(expr::assigns_or_calls(written.text) == written.has_effects);
        if (written.has_effects) ++with_effects;
    }
    CHECK(with_effects > rounds / 5);
    CHECK(with_effects < rounds * 4 / 5);
}

TEST_CASE("expression printer: the spacing is the one that recordings hold") {
    CHECK(printed(expr::parse("-a[i+1]*f(x,y)+**p")) == "- a[i + 1] * f(x , y) + **p");
    CHECK(printed(expr::parse("c?(unsigned  int)s.x:*&q->y")) == "c ? (unsigned int)s.x : *&q->y");
    CHECK(printed(expr::parse("((float*)&x)[0]@sizeof(int)")) == "((float *) & x)[0] @ sizeof(int)");
    CHECK(printed(expr::parse("static_cast<int>((*(float(*)[4])p)[1])")) ==
          "static_cast < int > ((*(float(*)[4])p)[1])");
}

TEST_CASE("expression parser: hostile text neither overflows the stack nor takes long") {
    const auto start = std::chrono::steady_clock::now();
    for (const char* piece : {"(", "-", "a=", "a?a:", "a+", "a[", "{", "(a)", "(int)", "a.", "sizeof ", "f(", "a<"}) {
        INFO(piece);
        const expr::Tree tree = expr::parse(repeated(piece, 4'000) + "a");
        CHECK(tree.error.is_too_deep);
        CHECK(expr::effects_of(tree) != expr::Effects::none);
    }
    for (const char* piece : {"a<b,", "(*", "a<(", "a<a(", "decltype(", "a::", "const ", "'"}) {
        INFO(piece);
        CHECK_FALSE(expr::parse("{" + repeated(piece, 1'000)).root);
    }
    CHECK(expr::parse("{" + repeated("1,", 10'000) + "1}").root);
    CHECK(expr::parse(repeated("(", 100) + "a" + repeated(")", 100)).root);
    CHECK(std::chrono::steady_clock::now() - start < std::chrono::seconds(30));
}

}  // namespace gpudap::test
