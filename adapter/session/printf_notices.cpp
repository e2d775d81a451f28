#include "session/printf_notices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <variant>

#include "gpu/threads/index_set.hpp"

namespace gpudap::session {
namespace {

/// A driver prints a full buffer far quicker than this, and a program's own log is far slower.
constexpr std::chrono::seconds flood_window{2};

}  // namespace

// Nothing reports a loss, but none happens without a flood: the buffer is full first, and is then printed at once.
void PrintfNotices::on_output(std::string_view bytes, std::chrono::steady_clock::time_point now) {
    const std::optional<backend::PrintfRing> ring = debugger_.backend().setup().printf_ring();
    if (!ring) return;
    if (lines_in_window_ == 0 || now - window_start_ > flood_window) {
        window_start_ = now;
        lines_in_window_ = 0;
    }
    const auto lines = static_cast<std::size_t>(std::ranges::count(bytes, '\n'));
    lines_in_window_ += lines;
    lines_since_stop_ += lines;
    // The flood may be cut in two by the end of a window.
    was_flooded_ = was_flooded_ || lines_in_window_ >= ring->fewest_lines / 2;
}

std::string PrintfNotices::take_loss_notice() {
    const std::size_t lines = std::exchange(lines_since_stop_, 0);
    const std::optional<backend::PrintfRing> ring = debugger_.backend().setup().printf_ring();
    lines_in_window_ = 0;
    if (!std::exchange(was_flooded_, false) || !ring) return {};
    return fmt::format(
        "{} lines of output have come. If kernels printed more than that, the rest are lost: the GPU's printf buffer "
        "overwrites its oldest lines once it is full, and does not say how many. {}\n",
        with_commas(lines), ring->how_to_enlarge);
}

std::string PrintfNotices::take_delay_notice(const debugger::Stop& stop) {
    const std::optional<mi::SourceLine>& place = debugger_.line_of_halt();
    if (delay_is_told_ || !debugger_.delays_printf() || !place) return {};
    if (!std::holds_alternative<debugger::GpuThread>(stop.thread)) return {};
    delay_is_told_ =
        sources_.line_holds(*place, "printf") || sources_.line_holds({place->file, place->line - 1}, "printf");
    return std::string(delay_is_told_ ? debugger_.backend().setup().buffered_printf_notice() : "");
}

}  // namespace gpudap::session
