#include "gpu/search/solver.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <variant>

#include "gpu/search/candidate_filter.hpp"
#include "gpu/threads/geometry.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace gpudap::test {
namespace {

using backend::Dim3;
using gpu::Truth;

/// The compiler's own promotions are the reference.
using Integer = std::variant<int, unsigned, long, unsigned long>;

struct RandomExpression {
    std::string text;
    std::function<Integer(Dim3 block, Dim3 thread)> value;
};

template <typename Left, typename Right>
Integer compute(std::string_view symbol, Left left, Right right) {
    using Common = decltype(left + right);
    // Unsigned, so that overflow wraps as it does in the debugger.
    using Bits = std::make_unsigned_t<Common>;
    const auto one = static_cast<Common>(left);
    const auto other = static_cast<Common>(right);
    if (symbol == "+") return static_cast<Common>(static_cast<Bits>(one) + static_cast<Bits>(other));
    if (symbol == "-") return static_cast<Common>(static_cast<Bits>(one) - static_cast<Bits>(other));
    if (symbol == "*") return static_cast<Common>(static_cast<Bits>(one) * static_cast<Bits>(other));
    if (symbol == "/") return one / other;
    if (symbol == "%") return one % other;
    if (symbol == "&") return one & other;
    if (symbol == "|") return one | other;
    if (symbol == "^") return one ^ other;
    if (symbol == "<<") return static_cast<Left>(static_cast<std::make_unsigned_t<Left>>(left) << right);
    if (symbol == ">>") return static_cast<Left>(left >> right);
    const std::map<std::string_view, bool> tests{{"==", one == other},
                                                 {"!=", one != other},
                                                 {"<", one < other},
                                                 {"<=", one <= other},
                                                 {">", one > other},
                                                 {">=", one >= other},
                                                 {"&&", one != 0 && other != 0},
                                                 {"||", one != 0 || other != 0}};
    return static_cast<int>(tests.at(symbol));
}

RandomExpression random_constant(Random& random, int least) {
    const int number = least + static_cast<int>(random.below(9));
    const std::size_t kind = random.below(4);
    const Integer value = std::array<Integer, 4>{number, number, static_cast<unsigned>(number), long{number}}.at(kind);
    return {std::to_string(number) + std::array{"", "", "u", "L"}.at(kind), [value](Dim3, Dim3) { return value; }};
}

RandomExpression random_leaf(Random& random, const backend::Kernel& kernel) {
    if (random.below(3) == 0) return random_constant(random, 0);
    const std::size_t vector = random.below(6) % 4;
    const std::size_t axis = random.below(3);
    return {std::string(std::array{"blockIdx.", "threadIdx.", "gridDim.", "blockDim."}.at(vector)) + "xyz"[axis],
            [=](Dim3 block, Dim3 thread) -> Integer {
                const Dim3 whole = std::array{block, thread, kernel.grid_dim, kernel.block_dim}.at(vector);
                return std::array{whole.x, whole.y, whole.z}.at(axis);
            }};
}

RandomExpression random_unary(Random& random, const RandomExpression& operand) {
    const std::size_t kind = random.below(5);
    return {std::string(std::array{"-", "~", "!", "(int)", "(unsigned long)"}.at(kind)) + "(" + operand.text + ")",
            [=](Dim3 block, Dim3 thread) {
                const auto apply = [kind](auto value) {
                    return std::array<Integer, 5>{compute("-", 0, value), ~value, compute("==", 0, value),
                                                  static_cast<int>(value), static_cast<unsigned long>(value)}
                        .at(kind);
                };
                return std::visit(apply, operand.value(block, thread));
            }};
}

RandomExpression random_expression(Random& random, const backend::Kernel& kernel, int depth) {
    if (depth == 0) return random_leaf(random, kernel);
    const RandomExpression left = random_expression(random, kernel, depth - 1);
    if (random.below(5) == 0) return random_unary(random, left);
    constexpr std::array symbols{"/", "%",  "<<", ">>", "+",  "-", "*",  "&",  "|",
                                 "^", "==", "!=", "<",  "<=", ">", ">=", "&&", "||"};
    const std::size_t choice = random.below(symbols.size());
    const std::string symbol = symbols.at(choice);
    const RandomExpression right = choice < 4
                                       ? random_constant(random, 1)
                                       : random_expression(random, kernel, static_cast<int>(random.below(depth)));
    return {"(" + left.text + ") " + symbol + " (" + right.text + ")", [=](Dim3 block, Dim3 thread) {
                return std::visit([&](auto one, auto other) { return compute(symbol, one, other); },
                                  left.value(block, thread), right.value(block, thread));
            }};
}

Dim3 random_shape(Random& random) {
    const auto size = [&random](std::size_t most) { return static_cast<std::uint32_t>(1 + random.below(most)); };
    const std::uint32_t x = size(5);
    const std::uint32_t y = size(2);
    return {x, y, size(2)};
}

backend::Kernel kernel_shaped(Dim3 grid, Dim3 block) {
    return {.grid_dim = grid, .block_dim = block, .warp_size = 32};
}

}  // namespace

TEST_CASE("solver: it agrees with brute force on random conditions") {
    Random random(5);
    int mixed_results = 0;
    for (int round = 0; round < 300; ++round) {
        const Dim3 grid = random_shape(random);
        const backend::Kernel kernel = kernel_shaped(grid, random_shape(random));
        const RandomExpression condition = random_expression(random, kernel, 1 + (round % 4));
        INFO(condition.text << " in " << mi::to_string(grid) << mi::to_string(kernel.block_dim));
        const gpu::Solver solver(condition.text, kernel);
        std::vector<Dim3> blocks;
        int wrong = 0;
        for (std::uint64_t flat = 0; flat < gpu::volume(grid) * gpu::volume(kernel.block_dim); ++flat) {
            const Dim3 block = gpu::unflatten(flat / gpu::volume(kernel.block_dim), grid);
            const Dim3 thread = gpu::unflatten(flat % gpu::volume(kernel.block_dim), kernel.block_dim);
            const bool holds = std::visit([](auto value) { return value != 0; }, condition.value(block, thread));
            if (solver.in_thread(block, thread) != (holds ? Truth::yes : Truth::no) ||
                (holds && !solver.may_hold_in(block)))
                ++wrong;
            if (holds && (blocks.empty() || blocks.back() != block)) blocks.push_back(block);
        }
        CHECK(wrong == 0);
        CHECK(solver.blocks(100) == blocks);
        if (!blocks.empty() && blocks.size() < gpu::volume(grid)) ++mixed_results;
    }
    CHECK(mixed_results > 10);
}

TEST_CASE("solver: precedence is C's, and what it cannot read may be anything") {
    const auto [condition, expected] = GENERATE(table<std::string, Truth>({
        {"threadIdx.x == 1 + 2 * 2 && blockIdx.x - 1 - 1 == 0", Truth::yes},
        {"threadIdx.x & 1 == 0", Truth::no},
        {"threadIdx.x - 6 < 0", Truth::no},
        {"(int)threadIdx.x - 6 < 0", Truth::yes},
        {"threadIdx.x % warpSize == 0x5 || a[i] > 0.5f", Truth::yes},
        {"threadIdx.x == 4 && p->next[1].x", Truth::no},
        {"threadIdx.x == 5 && *p == 3", Truth::maybe},
        {"threadIdx.x == 4 && a ? b : c", Truth::maybe},
        {"threadIdx.x == 4 && a or b", Truth::maybe},
        {"threadIdx.x == 4 and a", Truth::no},
        {"static_cast<int>(threadIdx.x) == 5", Truth::yes},
        {"(float)threadIdx.x / 2 == 2", Truth::no},
        {"threadIdx.x / 2.0 == 2.5 || a[i]", Truth::yes},
        {"(blockIdx.x % 2 ? 1 : threadIdx.x) == 5", Truth::yes},
        {"(unsigned char)(threadIdx.x + 256) == 'f' - 'a'", Truth::yes},
        {"(size_t)threadIdx.x - 6 > 4294967295", Truth::yes},
        {"threadIdx.x / 2.0 == i", Truth::maybe},
        {"10 / (blockIdx.x - 2) == 1", Truth::maybe},
        {"threadIdx.x == 3000000000", Truth::no},
        {"(threadIdx.x == 4", Truth::maybe},
        {"threadIdx.x ==", Truth::maybe},
    }));
    INFO(condition);
    CHECK(gpu::Solver(condition, kernel_shaped({4, 1, 1}, {8, 1, 1})).in_thread({2, 0, 0}, {5, 0, 0}) == expected);
}

TEST_CASE("solver: arithmetic on floats singles out blocks too") {
    const gpu::Solver solver("blockIdx.x * 0.5 == 1.5 && (float)i > 2", kernel_shaped({9, 1, 1}, {8, 1, 1}));
    CHECK(solver.blocks(8) == std::vector<Dim3>{{3, 0, 0}});
}

TEST_CASE("solver: any text is safe, and the largest grid takes no time") {
    Random random(6);
    const backend::Kernel largest = kernel_shaped({2'147'483'647, 65'535, 1}, {1024, 1, 1});
    for (int round = 0; round < 300; ++round) {
        const std::string condition = "threadIdx.x == 1 && (x" + random.text(20) + ")";
        INFO(condition);
        CHECK(gpu::Solver(condition, largest).in_thread({}, {1, 0, 0}) != Truth::no);
    }
    const gpu::Solver solver("(long)blockIdx.x * blockDim.x + threadIdx.x == 2000000000000 && blockIdx.y > 65533",
                             largest);
    CHECK(solver.blocks(8) == std::vector<Dim3>{{1'953'125'000, 65'534, 0}});
    CHECK_FALSE(gpu::Solver("blockIdx.x % 2 == 0 && blockIdx.x % 2 == 1", largest).blocks(8));
}

TEST_CASE("candidate filter: a formula leaves exactly the threads in which its variable has the value") {
    Random random(7);
    const backend::Kernel kernel = kernel_shaped({900, 70, 1}, {8, 4, 1});
    for (int round = 0; round < 30; ++round) {
        const Dim3 block = gpu::unflatten(random.below(gpu::volume(kernel.grid_dim)), kernel.grid_dim);
        const Dim3 thread = gpu::unflatten(random.below(gpu::volume(kernel.block_dim)), kernel.block_dim);
        gpu::CandidateFilter filter(
            "col - 5 == " + std::to_string((static_cast<int>(block.x * 8) + static_cast<int>(thread.x)) - 8) +
                " && row == " + std::to_string((block.y * 4) + thread.y),
            kernel, backend::SearchMode::exact);
        CHECK(filter.variables() == std::vector<std::string>{"col", "row"});
        filter.use_formulas({{"col", "(int)(((blockIdx.x * blockDim.x) + threadIdx.x) + 4294967293u)"},
                             {"row", "(int)((blockIdx.y * (unsigned int)4ul) + threadIdx.y)"}});
        CHECK(filter.few_blocks() == std::vector{block});
        CHECK(filter.by_formulas().in_thread(block, thread) == Truth::yes);
        CHECK(filter.by_formulas().in_thread(block, {thread.x ^ 1U, thread.y, 0}) == Truth::no);
        CHECK(filter.by_coordinates().in_thread(block, thread) == Truth::maybe);
    }
}

TEST_CASE("candidate filter: the exhaustive mode does not even solve") {
    const backend::Kernel kernel = kernel_shaped({4, 1, 1}, {8, 1, 1});
    const std::string condition = "blockIdx.x >= 2 && i == 20";
    const gpu::CandidateFilter exact(condition, kernel, backend::SearchMode::exact);
    CHECK(exact.by_formulas().in_thread({1, 0, 0}, {}) == Truth::no);
    CHECK(exact.by_formulas().in_thread({2, 0, 0}, {}) == Truth::maybe);

    const gpu::CandidateFilter exhaustive(condition, kernel, backend::SearchMode::exhaustive);
    CHECK(exhaustive.variables().empty());
    CHECK(exhaustive.by_formulas().in_thread({1, 0, 0}, {}) == Truth::maybe);
}

}  // namespace gpudap::test
