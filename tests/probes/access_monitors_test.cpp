// What the monitors of indirect reads compute. tests/on-gpu holds them to what a GPU really reads.
#include <memory>
#include <set>

#include "backend/cuda/probes/service/overdue_alarms.hpp"
#include "probes/monitored_run.hpp"
#include "support/catch.hpp"

namespace gpudap::test {
namespace {

namespace monitoring = backend::monitoring;
using backend::helper::Texture;

const std::string& monitored_cubin() {
    return compiled("monitored.cu", {"-lineinfo", "-cubin", "-arch=sm_90"});
}

}  // namespace

TEST_CASE("monitors: a fetch reads the texels that its edges and its filter give") {
    using Edge = Texture::Edge;
    struct Fetch {
        Edge edge;
        bool is_normalised;
        bool filters;
        float x;
        float y;
        /// A row has 16 elements, of which the texture has 8.
        std::set<std::int64_t> elements;
    };
    const Fetch fetch = GENERATE(values<Fetch>({{Edge::clamp, false, false, 2.9F, 1, {18}},
                                                {Edge::clamp, false, false, -3, 99, {48}},
                                                {Edge::border, false, false, 8, 0, {}},
                                                {Edge::clamp, false, true, 2.5F, 1.5F, {18}},
                                                {Edge::clamp, false, true, 3, 1.5F, {18, 19}},
                                                {Edge::border, false, true, 0.25F, 1, {0, 16}},
                                                {Edge::wrap, true, false, -0.0625F, 1.3F, {23}},
                                                {Edge::wrap, true, true, 0, 0.125F, {0, 7}},
                                                {Edge::mirror, true, false, -0.1875F, 1.3F, {33}}}));
    MonitoredRun run(monitored_cubin(), monitoring::reads);
    run.gpu().skipped = {"tex"};
    const std::uint64_t texels = run.gpu().memory().allocate(std::string(256, 'x'));
    // The second texture's slot is taken, and the last ones are more than the quick filter has bits for.
    backend::helper::TextureTable& table = run.host().gpu.textures;
    const std::uint64_t first_key = run.state().first_texture_key = Texture::first_key_of(GENERATE(0, 1));
    table.add({first_key + 7 + table.slots.size(), texels, {1, 1}, 64, 4});
    table.add({first_key + 7, texels, {8, 4}, 64, 4, {fetch.edge, fetch.edge}, fetch.is_normalised, fetch.filters});
    for (std::uint64_t handle = 8; handle < 100; ++handle) table.add({first_key + handle, texels, {1, 1}, 64, 4});
    table.remove(first_key + 7 + table.slots.size());
    table.remove(first_key + 9);
    run.watch({{1, {texels, 256}, monitoring::reads}});
    const std::uint64_t out = run.gpu().memory().allocate(std::string(4, '\0'));
    const auto elements_read_through = [&](std::uint64_t handle) {
        std::set<std::int64_t> elements;
        for (const backend::Alarm& alarm :
             run.alarms_of({.kernel = "sampled",
                            .block = {1, 1, 1},
                            .arguments = {bytes_of(handle), bytes_of(fetch.x), bytes_of(fetch.y), bytes_of(out)}})) {
            CHECK(alarm.touched.at(0).before == "xxxx");
            elements.insert(alarm.touched[0].offset / 4);
        }
        return elements;
    };
    CHECK(elements_read_through(7) == fetch.elements);
    CHECK(elements_read_through(9).empty());
}

TEST_CASE("monitors: the table of textures takes any number over time, and says when it is full") {
    const auto table = std::make_unique<backend::helper::TextureTable>();
    const std::uint64_t room = table->slots.size();
    for (std::uint64_t key = 1; key <= 3 * room; ++key) {
        if (key > room) table->remove(key - room);
        REQUIRE(table->add({key}));
    }
    CHECK(table->longest_search == 1);
    CHECK_FALSE(table->add({(3 * room) + 1}));
}

TEST_CASE("monitors: an alarm is overdue only while it waits, and again if the halt still does not come") {
    const auto memory = std::make_unique<backend::helper::SharedMemory>();
    probes::AlarmReader reader(*memory);
    EventLoop loop;
    std::vector<std::string> events;
    Timer end(loop);
    probes::OverdueAlarms overdue(loop, reader, std::chrono::milliseconds(8), [&] {
        events.emplace_back("overdue");
        if (events.size() < 3) return;
        reader.take_alarms();
        end.start(std::chrono::milliseconds(40), [&] { loop.stop(); });
    });
    overdue.start();
    Timer alarm(loop);
    alarm.start(std::chrono::milliseconds(40), [&] {
        events.emplace_back("raised");
        memory->gpu.alarms[5].state = static_cast<std::uint32_t>(backend::helper::AlarmRecord::State::raised);
    });
    loop.run();
    CHECK(events == std::vector<std::string>{"raised", "overdue", "overdue"});
}

TEST_CASE("monitors: a small copy reads only the bytes that it is told to, and writes zeros for the rest") {
    MonitoredRun run(monitored_cubin(), monitoring::reads | monitoring::writes);
    run.gpu().skipped = {"cp"};
    const std::string bytes = "0123456789abcdef";
    const std::uint64_t in = run.gpu().memory().allocate(bytes);
    run.watch({{1, {in, 16}, monitoring::reads}, {2, {.size = 1 << 16, .block = backend::Dim3()}, monitoring::writes}});
    for (std::uint32_t size = 0; size <= bytes.size(); ++size) {
        CAPTURE(size);
        // A copy of nothing may have any address.
        const std::vector<backend::Alarm> alarms = run.alarms_of(
            {.kernel = "copied", .block = {1, 1, 1}, .arguments = {bytes_of(size != 0 ? in : 0), bytes_of(size)}});
        REQUIRE(alarms.size() == (size != 0 ? 2 : 1));
        CHECK(alarms[0].touched.at(0).after == bytes.substr(0, size) + std::string(bytes.size() - size, '\0'));
        if (size != 0) CHECK(alarms[1].touched.at(0).before == bytes.substr(0, size));
    }
}

}  // namespace gpudap::test
