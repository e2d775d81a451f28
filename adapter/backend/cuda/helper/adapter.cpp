#include "backend/cuda/helper/adapter.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <cerrno>

#include "backend/cuda/helper/driver.hpp"

extern "C" [[gnu::visibility("default"), gnu::noinline]] void gpu_dap_code_changes() {
    __asm__ volatile("nop" ::: "memory");
}

namespace gpudap::backend::helper {
namespace {

SharedMemory* shared_memory = nullptr;
bool cannot_be_mapped = false;
SocketName socket_without_debugger;

/// After a failure, nothing more is sent or received.
class Conversation {
public:
    explicit Conversation(const SocketName& name)
        : socket_(system_call(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
        sockaddr_un address{.sun_family = AF_UNIX};
        std::ranges::copy(name, address.sun_path);
        const std::size_t size = 1 + std::string_view(address.sun_path + 1).size();
        is_going_ = system_call(SYS_connect, socket_, &address, sizeof(sa_family_t) + size) == 0;
        // Once the adapter has gone, anyone may take its socket's name.
        ucred other{};
        socklen_t length = sizeof other;
        is_going_ = is_going_ && system_call(SYS_getsockopt, socket_, SOL_SOCKET, SO_PEERCRED, &other, &length) == 0 &&
                    other.uid == system_call(SYS_geteuid);
    }
    Conversation(const Conversation&) = delete;
    Conversation& operator=(const Conversation&) = delete;
    ~Conversation() { system_call(SYS_close, socket_); }

    bool is_going() const { return is_going_; }
    template <typename Record>
    void send(const Record& record) {
        transfer(SYS_sendto, as_word(&record), sizeof record, MSG_NOSIGNAL);
    }
    void send_bytes(std::string_view bytes) {
        send(Word{bytes.size()});
        transfer(SYS_sendto, as_word(bytes.begin()), bytes.size(), MSG_NOSIGNAL);
    }
    template <typename Record>
    Record receive() {
        Record record{};
        transfer(SYS_recvfrom, as_word(&record), sizeof record, 0);
        return is_going_ ? record : Record{};
    }
    std::span<char> receive_bytes() {
        const auto size = receive<Word>();
        const std::span<char> bytes = allocate(size);
        is_going_ = is_going_ && bytes.size() == size;
        transfer(SYS_recvfrom, as_word(bytes.data()), size, 0);
        return bytes;
    }

private:
    void transfer(long operation, Word place, std::size_t size, int flags) {
        for (std::size_t done = 0; is_going_ && done < size;) {
            const long moved = system_call(operation, socket_, place + done, size - done, flags, 0, 0);
            is_going_ = moved > 0 || moved == -EINTR;
            done += std::max(moved, 0L);
        }
    }

    long socket_;
    bool is_going_ = false;
};

Word address_on_gpu() {
    constexpr int device_pointer = 3;
    Word address = 0;
    Word* const place = &address;
    // This form of the call does not fail for memory that the driver does not know.
    driver<"cuPointerGetAttributes">(1, &device_pointer, &place, &shared().gpu);
    return address;
}

}  // namespace

bool map_shared_memory(const char* path) {
    const long file = system_call(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
    const long start = system_call(SYS_mmap, 0, sizeof(SharedMemory), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    system_call(SYS_close, file);
    if (start > 0) shared_memory = as_pointer<SharedMemory>(start);
    return start > 0;
}

bool connect_to_adapter(const char* library_path) {
    if (shared_memory != nullptr) return true;
    const std::span<char> library = map_file(library_path);
    if (library.size() < path_room) return false;
    const bool is_mapped = map_shared_memory(library.last(path_room).data());
    release(library);
    return is_mapped;
}

SharedMemory& shared() {
    return *shared_memory;
}

bool is_debugged() {
    return shared_memory != nullptr && fresh(shared().program) == system_call(SYS_getpid);
}

// A reset of the device undoes the mapping, so this looks each time.
Word map_for_gpu() {
    constexpr int for_all_devices = 3;
    if (const Word address = address_on_gpu(); address != 0 || cannot_be_mapped) return address;
    cannot_be_mapped = !driver<"cuMemHostRegister_v2">(&shared().gpu, sizeof(GpuVisibleMemory), for_all_devices);
    return address_on_gpu();
}

void halt_for_gates(std::uint32_t leaving_build) {
    if (!fresh(shared().wants_gates)) return;
    int looks = 0;
    while (!fresh(shared().can_halt) && wait_a_moment(looks, 2000)) continue;
    shared().leaving_build = leaving_build;
    gpu_dap_code_changes();
    shared().leaving_build = 0;
}

void find_patch_socket(char** environment) {
    const std::string_view variable = patch_variable;
    for (char** each = environment; *each != nullptr; ++each) {
        std::string_view entry = *each;
        if (!entry.starts_with(variable) || entry.find('=') != variable.size()) continue;
        entry.remove_prefix(variable.size() + 1);
        std::copy_n(entry.begin(), std::min(entry.size(), socket_without_debugger.size() - 2),
                    &socket_without_debugger[1]);
    }
}

bool gets_patches() {
    return is_debugged() || socket_without_debugger[1] != '\0';
}

std::span<char> ask_for_patches(std::string_view image, PatchQuestion question) {
    Conversation adapter(is_debugged() ? shared().patch_socket : socket_without_debugger);
    adapter.send(question);
    adapter.send_bytes(image);
    const std::span<char> patched = adapter.receive_bytes();
    if (!adapter.is_going()) release(patched);
    return adapter.is_going() ? patched : std::span<char>();
}

Build ask_for_build(const Image& image, std::uint32_t architecture, std::uint32_t latest_request, Word loaded) {
    const BuildAnswer refusal{0, fresh(shared().latest_request)};
    if (!fresh(shared().has_requests)) return {{0, latest_request}};
    Conversation adapter(shared().build_socket);
    adapter.send(BuildQuestion{loaded != 0 ? 1U : 0U, architecture, latest_request,
                               static_cast<std::uint32_t>(image.objects.size())});
    adapter.send_bytes(image.bytes);
    for (const char* const object : image.objects) adapter.send_bytes(bytes_of_image(object));

    Build build{.variables = adapter.receive_bytes()};
    if (loaded != 0 && adapter.is_going()) {
        build.for_each_variable([&](VariableKind /*kind*/, const char* name) {
            adapter.send(ask_driver<"cuModuleGetGlobal_v2">(0, loaded, name));
        });
    }
    build.answer = adapter.receive<BuildAnswer>();
    build.cubin = adapter.receive_bytes();
    if (adapter.is_going() && build.answer.build != 0) return build;
    release(build.variables);
    release(build.cubin);
    return {adapter.is_going() ? build.answer : refusal};
}

}  // namespace gpudap::backend::helper
