#include "gpu/views/pattern.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "gpu/threads/geometry.hpp"

namespace gpudap::gpu {
namespace {

using Number = long double;

/// A rule holds if no more than one thread in this many breaks it.
constexpr std::size_t threads_per_outlier = 4;
/// The tolerance allows for a few roundings of a float.
constexpr Number float_tolerance = 1e-6L;
constexpr std::array<std::uint32_t Dim3::*, 3> axes{&Dim3::x, &Dim3::y, &Dim3::z};

struct Point {
    Dim3 thread;
    Number number = 0;
    const std::string* text = nullptr;
};
/// The key is a thread's flat index in its block.
using Points = std::map<std::uint64_t, Point>;

Number quantile(std::vector<Number> numbers, std::size_t quarters) {
    if (numbers.empty()) return 0;
    const auto chosen = numbers.begin() + static_cast<std::ptrdiff_t>((numbers.size() - 1) * quarters / 4);
    std::ranges::nth_element(numbers, chosen);
    return *chosen;
}

/// This takes the median slope between threads that lie far apart, so that neither an outlier nor rounding sways it.
Number slope_along(std::uint32_t Dim3::* axis, const Points& points, Dim3 shape) {
    for (std::uint32_t gap = std::max(shape.*axis / 4, 1U); gap > 0; gap /= 2) {
        std::vector<Number> slopes;
        for (const auto& [flat, point] : points) {
            Dim3 further = point.thread;
            further.*axis += gap;
            const auto other = is_inside(further, shape) ? points.find(flatten(further, shape)) : points.end();
            if (other != points.end()) slopes.push_back((other->second.number - point.number) / gap);
        }
        if (slopes.size() * 4 >= points.size() || gap == 1) return quantile(slopes, 2);
    }
    return 0;
}

std::string spell_number(Number number, bool whole) {
    return whole ? fmt::format("{:.0f}", number) : fmt::format("{:.6g}", static_cast<double>(number));
}

std::string formula(const std::array<Number, 4>& coefficients, bool whole, bool hex) {
    std::string text = coefficients[0] == 0 ? "" : spell_number(coefficients[0], whole);
    if (hex && coefficients[0] > 0) text = fmt::format("{:#x}", static_cast<std::uint64_t>(coefficients[0]));
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        const Number step = coefficients.at(axis + 1);
        if (step == 0) continue;
        if (!text.empty()) text += step < 0 ? " - " : " + ";
        if (text.empty() && step < 0) text = "-";
        if (std::abs(step) != 1) text += spell_number(std::abs(step), whole) + " * ";
        text += fmt::format("threadIdx.{}", "xyz"[axis]);
    }
    return text;
}

bool has_few(const IndexSet& outliers, std::size_t total) {
    return outliers.size() * threads_per_outlier <= total;
}

bool try_equal(const Points& points, Pattern& pattern) {
    std::map<std::string, IndexSet> by_value;
    for (const auto& [flat, point] : points) by_value[*point.text].add(flat);
    const auto usual = std::ranges::max_element(by_value, {}, [](const auto& entry) { return entry.second.size(); });
    IndexSet others;
    for (const auto& [flat, point] : points) {
        if (*point.text != usual->first) others.add(flat);
    }
    if (!has_few(others, points.size())) {
        pattern.text = fmt::format("{} different values", by_value.size());
        return false;
    }
    pattern.kind = Pattern::Kind::equal;
    pattern.text = usual->first;
    pattern.outliers = others;
    return true;
}

bool try_linear(const Points& points, Dim3 shape, Pattern& pattern) {
    if (points.size() < 3) return false;
    const bool whole = std::ranges::all_of(
        points, [](const auto& entry) { return std::floor(entry.second.number) == entry.second.number; });
    std::array<Number, 4> fit{};
    for (std::size_t axis = 0; axis < axes.size(); ++axis) fit.at(axis + 1) = slope_along(axes.at(axis), points, shape);
    const auto rise = [&fit](Dim3 thread) { return (fit[1] * thread.x) + (fit[2] * thread.y) + (fit[3] * thread.z); };
    std::vector<Number> starts;
    std::vector<Number> sizes;
    for (const auto& [flat, point] : points) {
        starts.push_back(point.number - rise(point.thread));
        sizes.push_back(std::abs(point.number));
    }
    const Number tolerance = whole ? 0 : float_tolerance * quantile(sizes, 3);
    fit[0] = quantile(starts, 2);
    if (std::abs(fit[0]) <= tolerance) fit[0] = 0;
    IndexSet others;
    for (const auto& [flat, point] : points) {
        if (std::abs(point.number - fit[0] - rise(point.thread)) > 2 * tolerance) others.add(flat);
    }
    const bool has_fraction = std::ranges::any_of(fit, [](Number each) { return std::floor(each) != each; });
    if (!has_few(others, points.size()) || (fit[1] == 0 && fit[2] == 0 && fit[3] == 0)) return false;
    pattern.kind = Pattern::Kind::linear;
    pattern.coefficients = fit;
    pattern.text = formula(fit, !has_fraction, points.begin()->second.text->starts_with("0x"));
    pattern.outliers = others;
    return true;
}

// An outlier lies three times the middle half's width beyond that half. These limits are Tukey's far fences.
void use_range(const Points& points, Pattern& pattern) {
    std::vector<Number> numbers;
    for (const auto& [flat, point] : points) numbers.push_back(point.number);
    const Number low = quantile(numbers, 1);
    const Number high = quantile(numbers, 3);
    const Point* least = nullptr;
    const Point* greatest = nullptr;
    for (const auto& [flat, point] : points) {
        if (high > low && std::max(low - point.number, point.number - high) > 3 * (high - low)) {
            pattern.outliers.add(flat);
            continue;
        }
        if (least == nullptr || point.number < least->number) least = &point;
        if (greatest == nullptr || point.number > greatest->number) greatest = &point;
    }
    pattern.kind = Pattern::Kind::range;
    if (least != nullptr && greatest != nullptr) pattern.text = *least->text + " to " + *greatest->text;
}

}  // namespace

std::optional<long double> number_in(const std::string& value) {
    char* end = nullptr;
    const long double number = std::strtold(value.c_str(), &end);
    if (end == value.c_str() || (*end != '\0' && *end != ' ')) return std::nullopt;
    return number;
}

Pattern find_pattern(const std::vector<Sample>& samples, Dim3 block_dim) {
    Pattern pattern;
    Points points;
    bool all_numbers = true;
    for (const Sample& sample : samples) {
        const std::uint64_t flat = flatten(sample.thread, block_dim);
        const std::optional<Number> number = number_in(sample.value);
        if (!sample.problem.empty()) {
            pattern.problems[sample.problem].add(flat);
        } else if (number && !std::isfinite(*number)) {
            (std::isnan(*number) ? pattern.nans : pattern.infinities).add(flat);
        } else {
            points[flat] = {sample.thread, number.value_or(0), &sample.value};
            all_numbers = all_numbers && number;
        }
    }
    if (points.empty()) return pattern;
    if (!try_equal(points, pattern)) {
        pattern.kind = Pattern::Kind::mixed;
        if (all_numbers && !try_linear(points, block_dim, pattern)) use_range(points, pattern);
    }
    for (const auto& [flat, point] : points) {
        if (!pattern.outliers.contains(flat)) pattern.conforming.add(flat);
    }
    return pattern;
}

}  // namespace gpudap::gpu
