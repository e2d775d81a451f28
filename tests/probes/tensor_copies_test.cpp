// The monitors of tensor copies run in the interpreter, and must foretell what an H100 did with the same copies.
#include <sstream>

#include "gpu/alarms/copied_values.hpp"
#include "probes/monitored_run.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace gpudap::test {
namespace {

namespace monitoring = backend::monitoring;
using backend::WatchedRange;

// These match tensor_copies.cu.
constexpr std::uint64_t global_size = 1 << 17;
constexpr std::uint64_t shared_size = 1 << 14;
constexpr std::uint64_t shared_start = 2048;

std::string noise(std::uint32_t start, std::size_t size) {
    std::string bytes;
    for (std::uint32_t address = start; bytes.size() < size; ++address) {
        const std::uint32_t mixed = address * 2654435761U;
        bytes += static_cast<char>(((mixed ^ (mixed >> 15)) * 2246822519U) >> 24);
    }
    return bytes;
}

std::uint32_t hash_of(const std::string& bytes) {
    std::uint32_t hash = 0;
    for (const char each : bytes) hash = (hash * 16777619) + static_cast<unsigned char>(each);
    return hash;
}

struct MeasuredCopy {
    bool loads = false;
    WatchedRange global;
    WatchedRange shared{shared_start, shared_size, 0, backend::Dim3()};
    PtxInterpreter::Launch launch{.kernel = "only_start", .block = {1, 1, 1}};
    std::uint32_t hash = 0;

    explicit MeasuredCopy(const std::string& line) {
        constexpr std::array operations{"load", "store", "add", "min", "max", "inc", "dec", "and", "or", "xor"};
        std::istringstream words(line);
        std::string operation;
        std::string map;
        std::array<int, 10> numbers{};
        std::array<std::uint16_t, 4> offsets{};
        words >> operation >> map >> numbers[3];
        for (int& coordinate : std::span(numbers).subspan(5)) words >> coordinate;
        words >> offsets[0] >> offsets[1] >> offsets[2] >> hash;
        map = mi::from_hex(map);
        numbers[0] = static_cast<int>(std::ranges::find(operations, operation) - operations.begin());
        numbers[1] = ((map.at(8) >> 4) & 7) + 1;
        numbers[2] = map[8] & 1;
        loads = operation == "load";
        global = {probes::record_at<std::uint64_t>(map, 0), global_size};
        launch.arguments = {map, bytes_of(numbers) + bytes_of(offsets)};
    }
};

class CopyRun {
public:
    /// The result is what the copy touches of the range, with its values. The alarm passes through its record.
    std::vector<backend::TouchedBytes> touched(const MeasuredCopy& copy, const WatchedRange& range,
                                               std::uint32_t accesses) {
        run_.gpu().skipped = {"cp"};
        run_.watch({{1, range, accesses}});
        const std::vector<backend::Alarm> alarms = run_.alarms_of(copy.launch);
        if (alarms.empty()) return {};
        REQUIRE(alarms.size() == 1);
        const mi::Record record = mi::parse_line("^done," + backend::spell_alarm(alarms[0]));
        const gpu::MemorySpans memory{{copy.global.start, global_}, {shared_start, shared_}};
        return gpu::with_copied_values(backend::read_alarm(std::get<mi::ResultRecord>(record).results), memory, memory);
    }
    const std::string& bytes_in(const WatchedRange& range) const { return range.block ? shared_ : global_; }

private:
    MonitoredRun run_{compiled("tensor_copies.cu", {"-std=c++17", "-lineinfo", "-cubin", "-arch=sm_90a"}),
                      monitoring::reads | monitoring::writes};
    std::string global_ = noise(0, global_size);
    std::string shared_ = noise(shared_start + global_size, shared_size);
};

std::vector<std::string> measured_lines() {
    std::istringstream text(read_text(fixture("probes/tensor_copies.txt")));
    std::vector<std::string> lines;
    for (std::string line; std::getline(text, line);) lines.push_back(line);
    REQUIRE(lines.size() > 300);
    return lines;
}

}  // namespace

TEST_CASE("monitors: the new values of a tensor copy are those that an H100 wrote") {
    CopyRun run;
    for (const std::string& line : measured_lines()) {
        CAPTURE(line);
        const MeasuredCopy copy(line);
        const WatchedRange& written = copy.loads ? copy.shared : copy.global;
        std::string bytes = run.bytes_in(written);
        for (const backend::TouchedBytes& each : run.touched(copy, written, monitoring::writes)) {
            REQUIRE(each.before == bytes.substr(each.offset, each.size));
            bytes.replace(each.offset, each.size, each.after);
        }
        CHECK(hash_of(bytes) == copy.hash);
    }
}

TEST_CASE("monitors: a watch on one byte sees a tensor copy that ends there, and none that ends before it") {
    CopyRun run;
    const auto [is_shared, accesses] = GENERATE(table<bool, std::uint32_t>({{false, monitoring::reads},
                                                                            {false, monitoring::writes},
                                                                            {true, monitoring::reads},
                                                                            {true, monitoring::writes}}));
    int tried = 0;
    for (const std::string& line : measured_lines()) {
        CAPTURE(line, is_shared, accesses);
        const MeasuredCopy copy(line);
        const WatchedRange& whole = is_shared ? copy.shared : copy.global;
        const std::vector<backend::TouchedBytes> all = run.touched(copy, whole, accesses);
        if (all.empty()) continue;
        WatchedRange byte{whole.start + all.back().offset + all.back().size - 1, 1, 0, whole.block};
        const std::vector<backend::TouchedBytes> last = run.touched(copy, byte, accesses);
        REQUIRE(last.size() == 1);
        CHECK(last[0].after.at(-last[0].offset) == all.back().after.back());
        ++byte.start;
        CHECK(run.touched(copy, byte, accesses).empty());
        ++tried;
    }
    CHECK(tried > 100);
}

}  // namespace gpudap::test
