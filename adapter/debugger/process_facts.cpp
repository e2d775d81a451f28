#include "debugger/process_facts.hpp"

#include "backend/labelled_text.hpp"
#include "backend/registry.hpp"

namespace gpudap::debugger {

void ProcessFacts::on_record(const mi::AsyncRecord& record) {
    const std::string& id = record.results["id"].text();
    if (record.name == "thread-group-started") groups_.insert(id);
    if (record.name == "thread-group-exited") groups_.erase(id);
    if (record.name != "library-loaded") return;
    has_driver_ = has_driver_ || backend::vendor_of_driver(id) != nullptr;
    has_python_ = has_python_ || backend::mentions_any(id, {"/libpython3", ".cpython-3"});
}

void ProcessFacts::on_console(std::string_view text) {
    if (text.starts_with("[Detaching after fork from child") || text.starts_with("[Detaching after vfork from child"))
        ++forks_;
}

}  // namespace gpudap::debugger
