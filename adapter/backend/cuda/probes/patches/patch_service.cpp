#include "backend/cuda/probes/patches/patch_service.hpp"

#include "backend/cuda/helper/shared_memory.hpp"
#include "backend/cuda/probes/patches/patched_image.hpp"
#include "backend/cuda/probes/service/helper_socket.hpp"
#include "backend/probe_service.hpp"
#include "os/socket.hpp"

namespace gpudap::backend {
namespace probes {

PatchService::PatchService(EventLoop& loop)
    : loop_(loop), listener_(os::listen_without_file(socket_name_)), watch_(loop, listener_.get()) {
    watch_.when_readable([this] { accept_helper(); });
}

// If the work fails, the helper sees the connection close, and keeps its image.
void PatchService::accept_helper() {
    watch_.when_readable([this] { accept_helper(); });
    workers_.remove_if([](const Worker& each) { return each.is_done; });
    const Descriptor connection = os::accept_connection(listener_);
    if (os::user_at_other_end(connection) != ::geteuid()) return;
    const auto work = [socket = connection.get()](const os::ForkedWork::Report& /*report*/) {
        const auto [architecture, wants_holds] = receive_record<helper::PatchQuestion>(socket);
        const std::string image = receive_sized(socket);
        send_all(socket, with_size(patched_image(image, static_cast<int>(architecture), wants_holds != 0)));
    };
    Worker& worker = workers_.emplace_back();
    worker.work = std::make_unique<os::ForkedWork>(
        loop_, work, [&worker](const std::string& /*report*/) { worker.is_done = true; }, connection.get());
}

}  // namespace probes

std::shared_ptr<void> serve_exit_fences(EventLoop& loop,
                                        const std::function<void(std::string, std::string)>& set_variable) {
    auto service = std::make_shared<probes::PatchService>(loop);
    set_variable(helper::patch_variable, service->socket_name().substr(1));
    return service;
}

}  // namespace gpudap::backend
