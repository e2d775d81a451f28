#include "debugger/memory/memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "mi/commands.hpp"
#include "mi/machine.hpp"

namespace gpudap::debugger {
namespace {

// A chunk takes the debugger some tens of milliseconds at most, so that a cancel gets through.
constexpr std::size_t read_chunk_bytes = std::size_t{32} << 10;
constexpr std::size_t write_chunk_bytes = std::size_t{4} << 10;

}  // namespace

Task<Memory::Route> Memory::route_to(MemoryPlace place, AnyThread current) {
    if (!memory_.has_device_memory() && place.space != MemorySpace::unified)
        throw Error(ErrorId::unsupported, "This debugger is plain gdb, which cannot see the GPU's memory.");
    const auto& host_threads = host_threads_.names();
    // Memory that is no thread's own is reached from the host, where no kernel need be running.
    Route route{{host_threads.empty() ? current : AnyThread(host_threads.begin()->first)}, place.space};
    if (place.space == MemorySpace::unified && memory_.has_device_memory()) {
        bool on_device = !route.context.on_host();
        if (!on_device) on_device = co_await device_memory_.is_on_device(route.context, place.address);
        if (on_device) route.space = MemorySpace::global;
    }
    if (route.space == MemorySpace::unified || route.space == MemorySpace::global) co_return route;

    const Route own{{place.thread ? AnyThread(*place.thread) : current}, place.space};
    try {
        if (own.context.gpu_thread() == nullptr)
            throw Error(ErrorId::not_resident, "That memory belongs to a GPU thread. Pick one with 'gpu focus'.");
        co_await selection_.select(own.context);
        co_return own;
    } catch (const Error& error) {
        const bool may_be_global = place.space == MemorySpace::generic || place.space == MemorySpace::constant;
        if (error.id() != ErrorId::not_resident || !may_be_global) throw;
    }
    // A buffer outlives the thread whose pointer led to it.
    route.space = MemorySpace::global;
    co_return route;
}

Task<std::string> Memory::try_read(Route route, std::uint64_t address, std::size_t size) {
    const bool on_host = route.space == MemorySpace::unified;
    // When a read runs off the end of the memory, gdb adds one byte of garbage. So the last byte is never trusted.
    const std::size_t spare = on_host && size > 1 ? 1 : 0;
    const mi::Command command =
        on_host ? mi::commands::read_memory(address, size + spare) : memory_.read_memory(route.space, address, size);
    const link::Reply reply = co_await selection_.read(route.context, command);
    if (reply.not_recorded()) reply.require();
    std::string bytes = mi::read_memory_bytes(reply.record.results);
    bytes.resize(bytes.size() - std::min(spare, bytes.size()));
    co_return bytes;
}

// A read may fail whole or fall short, so the end of what can be read is found byte by byte and by halving.
Task<std::string> Memory::read_chunk(Route route, std::uint64_t address, std::size_t size) {
    std::string bytes = co_await try_read(route, address, size);
    std::size_t part = size - bytes.size();
    while (bytes.size() < size) {
        const std::string next = co_await try_read(route, address + bytes.size(), 1);
        if (next.empty()) break;
        bytes += next;
        std::string more;
        for (part = std::min(part, size - bytes.size()); more.empty() && part > 1; part /= 2)
            more = co_await try_read(route, address + bytes.size(), part);
        bytes += more;
    }
    co_return bytes;
}

Task<std::string> Memory::read(Route route, std::uint64_t address, std::size_t size, Work& work) {
    std::string bytes;
    while (bytes.size() < size) {
        work.advance(bytes.size(), size);
        const std::size_t part = std::min(size - bytes.size(), read_chunk_bytes);
        const std::string chunk = co_await read_chunk(route, address + bytes.size(), part);
        bytes += chunk;
        if (chunk.size() < part) break;
    }
    co_return bytes;
}

Task<std::string> Memory::read_bulk(Route route, std::uint64_t address, std::size_t size, Work& work) {
    if (may_use_files_) {
        const PrivateFolder folder;
        const std::string value = route.space == MemorySpace::unified
                                      ? fmt::format("*(char(*)[{}]){:#x}", size, address)
                                      : memory_.byte_array(route.space, address, size);
        const std::string file = folder / "bytes";
        const link::Request request{.command = mi::commands::console(
                                        "with max-value-size unlimited -- dump binary value " + file + " " + value),
                                    .captures_console = true,
                                    .answer_file = file};
        // The console would cut such a name short, and write to another file.
        if (file.find_first_of(" \t\n") == std::string::npos) co_await selection_.act(route.context, request);
        std::string bytes = read_file(file).value_or("");
        if (bytes.size() == size) co_return bytes;
    }
    co_return co_await read(route, address, size, work);
}

Task<std::size_t> Memory::extent(Route route, std::uint64_t address, std::size_t limit) {
    std::size_t readable = 0;
    while (readable < limit) {
        const std::size_t middle = readable + ((limit - readable) / 2);
        const std::string byte = co_await try_read(route, address + middle, 1);
        if (byte.empty()) limit = middle;
        if (!byte.empty()) readable = middle + 1;
    }
    co_return readable;
}

Task<std::size_t> Memory::write(Route route, std::uint64_t address, std::string bytes, bool allows_partial,
                                Work& work) {
    const std::string before = co_await read(route, address, bytes.size(), work);
    if (before.size() < bytes.size() && (!allows_partial || before.empty())) {
        throw Error(ErrorId::debugger_refused,
                    fmt::format("There is no memory at {:#x}, so nothing was written.", address + before.size()));
    }
    bytes.resize(before.size());
    // The write cannot be cancelled from here on, because half a write would be worse than a wait.
    for (std::size_t done = 0; done < bytes.size(); done += write_chunk_bytes) {
        const std::string part = bytes.substr(done, write_chunk_bytes);
        link::Request request{route.space == MemorySpace::unified
                                  ? mi::commands::write_memory(address + done, part)
                                  : memory_.write_memory(route.space, address + done, part),
                              link::Effect::write};
        const link::Reply reply = co_await selection_.act(route.context, std::move(request));
        reply.require();
        const std::string written = co_await try_read(route, address + done, part.size());
        if (written != part) {
            throw Error(
                ErrorId::debugger_refused,
                fmt::format("The debugger took the write to {:#x}, but the memory does not hold it.", address + done));
        }
    }
    co_return bytes.size();
}

}  // namespace gpudap::debugger
