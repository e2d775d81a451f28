#include "probes/monitored_run.hpp"

#include <algorithm>
#include <iterator>

#include "backend/cuda/probes/code/module_image.hpp"
#include "backend/cuda/probes/code/restored_ptx.hpp"
#include "backend/cuda/probes/monitors/distant_fusions.hpp"
#include "backend/cuda/probes/monitors/monitored_ptx.hpp"

namespace gpudap::test {
namespace {

std::string ptx_in(const std::string& image, int architecture) {
    const probes::Cubin cubin(probes::code_for_gpu(image, architecture).bytes);
    return cubin.has_variables()
               ? probes::restored_ptx(cubin)
               : probes::ptx_with_terms_at_their_sums(cubin, probes::ptx_beside_cubin(image, architecture));
}

}  // namespace

MonitoredRun::MonitoredRun(const std::string& image, std::uint32_t kinds, int architecture)
    : kinds_(kinds),
      monitors_{.first = 1U << backend::helper::monitor_index_bits, .kinds = kinds},
      gpu_(probes::with_monitors(probes::PtxModule(ptx_in(image, architecture)), monitors_)),
      host_address_(gpu_.memory().allocate(std::string(sizeof(backend::helper::SharedMemory), '\0'))),
      reader_(host()) {
    state().host_memory = host_address_;
    reader_.add_build(monitors_);
    watch({});
}

backend::helper::SharedMemory& MonitoredRun::host() {
    return *reinterpret_cast<backend::helper::SharedMemory*>(gpu_.memory().allocation(host_address_).data());
}

probes::ModuleState& MonitoredRun::state() {
    return *reinterpret_cast<probes::ModuleState*>(gpu_.variable(probes::ModuleState::symbol).data());
}

std::vector<backend::Alarm> MonitoredRun::alarms_of(const PtxInterpreter::Launch& launch) {
    for (const char* const name : {"gpu_dap_raised", "gpu_dap_launches_with_nan"})
        std::ranges::fill(gpu_.variable(name), '\0');
    state().watches = backend::helper::watch_table_of(host());
    std::vector<backend::Alarm> alarms;
    gpu_.on_trap = [&] { std::ranges::move(reader_.take_alarms(), std::back_inserter(alarms)); };
    gpu_.run(launch);
    gpu_.on_trap = [] {};
    return alarms;
}

}  // namespace gpudap::test
