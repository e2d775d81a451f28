#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "gpu/search/code_map.hpp"
#include "gpu/threads/waiting_threads.hpp"

namespace gpudap::gpu {

struct SearchProgress {
    /// The subject is what is looked for. With the kernel's id, it tells one search from the next.
    std::string subject;
    std::int64_t kernel = 0;
    std::uint64_t threads_tested = 0;
    /// This is a share of the launch, from 0 to 1.
    double share_done = 0;
};

class SearchListener {
public:
    virtual ~SearchListener() = default;
    /// The text is whole lines.
    virtual void on_search_output(const std::string& text) = 0;
    virtual void on_search_progress(const SearchProgress& progress) = 0;
    virtual void on_search_over() = 0;
};

/// All the searches of a run share one context.
struct SearchContext {
    SearchContext(debugger::Debugger& its_debugger, SearchListener& its_listener)
        : debugger(its_debugger), listener(its_listener) {}

    /// A kernel may be launched a thousand times.
    void say_once(const std::string& sentences) {
        if (said.insert(sentences).second) listener.on_search_output(sentences + "\n");
    }

    debugger::Debugger& debugger;
    SearchListener& listener;
    WaitingThreads waiting_threads{debugger};
    CodeMap code{debugger};
    std::set<std::string> said;
};

}  // namespace gpudap::gpu
