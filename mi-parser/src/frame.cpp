#include "mi/frame.hpp"

namespace gpudap::mi {
namespace {

Thread read_thread(const Value& tuple) {
    Thread thread{.id = ThreadId{tuple["id"].number<int>().value_or(0)},
                  .target_id = tuple["target-id"].text(),
                  .name = tuple["name"].text(),
                  .running = tuple["state"].text() == "running"};
    if (const Value* frame = tuple.find("frame")) thread.frame = read_frame(*frame);
    return thread;
}

}  // namespace

std::optional<SourceLine> read_source_line(const Value& tuple) {
    const int line = tuple["line"].number<int>().value_or(0);
    if (line <= 0) return std::nullopt;
    for (const char* key : {"fullname", "file", "filename"}) {
        if (const std::string file = tuple[key].text(); !file.empty()) return SourceLine{file, line};
    }
    return std::nullopt;
}

Frame read_frame(const Value& tuple) {
    const std::string function = tuple["func"].text();
    return {.level = tuple["level"].number<int>().value_or(0),
            .address = tuple["addr"].address(),
            .function = function == "??" ? std::string() : function,
            .source = read_source_line(tuple),
            .library = tuple["from"].text(),
            .architecture = tuple["arch"].text()};
}

std::vector<Frame> read_stack(const Value& results) {
    return read_each(results["stack"], read_frame);
}

std::vector<Thread> read_threads(const Value& results) {
    return read_each(results["threads"], read_thread);
}

}  // namespace gpudap::mi
