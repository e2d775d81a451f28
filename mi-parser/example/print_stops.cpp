// Reads a debugger's MI output on stdin, and prints where each stop was.

#include <iostream>
#include <string>

#include <mi/parser.hpp>
#include <mi/stop.hpp>

namespace mi = gpudap::mi;

int main() {
    for (std::string line; std::getline(std::cin, line);) {
        const mi::Record record = mi::parse_line(line);
        const auto* const async = std::get_if<mi::AsyncRecord>(&record);
        if (async == nullptr || !async->is_stop()) continue;

        const mi::Stop stop = mi::read_stop(async->results);
        if (!stop.frame) continue;
        std::cout << stop.frame->function;
        if (stop.frame->source) std::cout << " at line " << stop.frame->source->line;
        if (stop.gpu_focus && stop.gpu_focus->thread) std::cout << " in thread " << to_string(*stop.gpu_focus->thread);
        std::cout << '\n';
    }
}
