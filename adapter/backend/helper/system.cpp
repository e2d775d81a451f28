#include "backend/helper/system.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <charconv>
#include <ctime>

namespace gpudap::backend::helper {
namespace {

std::atomic<bool> is_locked;

std::span<char> map_at(const char* place, std::size_t size, int flags, long file) {
    const long start = system_call(SYS_mmap, place, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | flags, file, 0);
    return start < 0 ? std::span<char>() : std::span(as_pointer<char>(start), size);
}

}  // namespace

long system_call_with(long number, const std::array<Word, 6>& arguments) {
#ifdef __x86_64__
    long result = number;  // NOLINT(misc-const-correctness): the instruction writes it.
    __asm__ volatile("mov 24(%4), %%r10; mov 32(%4), %%r8; mov 40(%4), %%r9; syscall"
                     : "+a"(result)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "b"(arguments.data())
                     : "rcx", "r8", "r9", "r10", "r11", "memory");
#else
    long result = 0;
    __asm__ volatile("mov x8, %1; ldp x0, x1, [%2]; ldp x2, x3, [%2, 16]; ldp x4, x5, [%2, 32]; svc 0; mov %0, x0"
                     : "=r"(result)
                     : "r"(number), "r"(arguments.data())
                     : "x0", "x1", "x2", "x3", "x4", "x5", "x8", "memory");
#endif
    return result;
}

std::span<char> allocate(std::size_t size) {
    return map_at(nullptr, size, MAP_ANONYMOUS, -1);
}

std::span<char> map_file(const char* path) {
    const long file = system_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return {};
    const long size = system_call(SYS_lseek, file, 0, SEEK_END);
    const std::span<char> room = size > 0 ? allocate(size + 1) : std::span<char>();
    const std::span<char> bytes = room.empty() ? room : map_at(room.data(), size, MAP_FIXED, file);
    system_call(SYS_close, file);
    return bytes;
}

void release(std::span<const char> bytes) {
    if (!bytes.empty()) system_call(SYS_munmap, bytes.data(), bytes.size());
}

long open_numbered_file(std::string_view before, long number, std::string_view after) {
    std::array<char, 64> path{};
    char* const digits = std::ranges::copy(before, path.data()).out;
    std::ranges::copy(after, std::to_chars(digits, digits + 10, number).ptr);
    return system_call(SYS_openat, AT_FDCWD, path.data(), O_RDONLY | O_CLOEXEC);
}

// Most waits are for a kernel of some microseconds, and the shortest sleep is much longer than that.
bool wait_a_moment(int& looks, int most_milliseconds) {
    constexpr int looks_without_sleep = 2000;
    constexpr timespec millisecond{.tv_sec = 0, .tv_nsec = 1'000'000};
    if (++looks > looks_without_sleep + most_milliseconds) return false;
    if (looks <= looks_without_sleep) system_call(SYS_sched_yield);
    if (looks > looks_without_sleep) system_call(SYS_nanosleep, &millisecond, 0);
    return true;
}

Locked::Locked() {
    for (int looks = 0; is_locked.exchange(true, std::memory_order_acquire);) {
        if (!wait_a_moment(looks, 1'000'000)) looks = 0;
    }
}

Locked::~Locked() {
    is_locked.store(false, std::memory_order_release);
}

}  // namespace gpudap::backend::helper
