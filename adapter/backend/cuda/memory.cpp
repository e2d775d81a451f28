#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "backend/cuda/failures.hpp"
#include "backend/cuda/parts.hpp"
#include "base/error.hpp"
#include "mi/commands.hpp"
#include "mi/text.hpp"

namespace gpudap::backend {
namespace {

constexpr std::array<std::pair<std::string_view, MemorySpace>, 7> space_qualifiers{{
    {"@global", MemorySpace::global},
    {"@shared", MemorySpace::shared},
    {"@local", MemorySpace::local},
    {"@constant", MemorySpace::constant},
    {"@parameter", MemorySpace::parameter},
    {"@generic", MemorySpace::generic},
    {"@managed_global", MemorySpace::global},
}};

std::string_view qualifier_of(MemorySpace space) {
    for (const auto& [qualifier, its_space] : space_qualifiers) {
        if (its_space == space) return qualifier;
    }
    return "@global";
}

std::string_view qualifier_at(std::string_view type, std::size_t at) {
    return type.substr(at, type.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", at + 1) - at);
}

std::string without_template_arguments(std::string_view type) {
    std::string outer;
    int depth = 0;
    for (const char c : type) {
        depth += static_cast<int>(c == '<');
        if (depth == 0) outer += c;
        depth -= static_cast<int>(c == '>');
    }
    return outer;
}

class CudaMemory final : public Memory {
public:
    bool has_device_memory() const override { return true; }
    bool host_needs_device_casts() const override { return true; }

    std::string device_object(std::string_view type, std::uint64_t address, MemorySpace space) const override {
        // The address space qualifies the innermost type, so the pointer goes before any array bounds.
        const std::size_t bounds = type.ends_with(']') ? type.find('[', type.rfind('>') + 1) : type.size();
        if (bounds == type.size()) return fmt::format("(*({} {}*){:#x})", qualifier_of(space), type, address);
        return fmt::format("(*({} {}(*){}){:#x})", qualifier_of(space), type.substr(0, bounds), type.substr(bounds),
                           address);
    }

    bool names_device_memory(std::string_view expression) const override {
        return expression.find("(@") != std::string_view::npos;
    }

    std::string byte_array(MemorySpace space, std::uint64_t address, std::size_t size) const override {
        return fmt::format("*({} unsigned char(*)[{}]){:#x}", qualifier_of(space), size, address);
    }

    std::string device_bytes_of(std::string_view object) const override {
        return fmt::format("(*(@global unsigned char*)&({0})@sizeof({0}))", object);
    }

    std::string as_device_bytes(std::string_view value, std::size_t size) const override {
        return fmt::format("(@global unsigned char[{}]){}", size, value);
    }

    std::uint64_t offset_in_shared(std::uint64_t address) const override { return address & 0xffffff; }

    // `-data-read-memory-bytes` drops the address space, and reads zeros from the host.
    mi::Command read_memory(MemorySpace space, std::uint64_t address, std::size_t size) const override {
        mi::Command command("data-read-memory");
        command.argument(fmt::format("({} char*){:#x}", qualifier_of(space), address));
        return command.word("x").number(1).number(1).number(static_cast<std::int64_t>(size));
    }

    // `-data-write-memory-bytes` says that it is done, and changes nothing.
    mi::Command write_memory(MemorySpace space, std::uint64_t address, std::string_view bytes) const override {
        // cuda-gdb refuses to write to constant memory by that name, but it lies in global memory.
        const MemorySpace writable = space == MemorySpace::constant ? MemorySpace::global : space;
        std::string values;
        for (const char byte : bytes)
            values += fmt::format("{}{}", values.empty() ? "" : ",", static_cast<unsigned char>(byte));
        return mi::commands::evaluate(byte_array(writable, address, bytes.size()) + " = {" + values + "}");
    }
};

class CudaStorage final : public Storage {
public:
    // The last qualifier is the object's own: `@generic int * @local` is a pointer in local memory.
    std::optional<MemorySpace> space_of(std::string_view type) const override {
        const std::size_t at = type.rfind('@');
        if (at == std::string_view::npos) return std::nullopt;
        for (const auto& [qualifier, space] : space_qualifiers) {
            if (qualifier == qualifier_at(type, at)) return space;
        }
        return std::nullopt;
    }

    std::string without_spaces(std::string_view type) const override {
        std::string plain(type);
        for (std::size_t at = plain.find('@'); at != std::string::npos; at = plain.find('@', at)) {
            const std::size_t size = qualifier_at(plain, at).size();
            plain.erase(at, size + (plain[at + size] == ' ' ? 1 : 0));
        }
        return std::string(mi::trim(plain));
    }

    bool names_every_space() const override { return true; }

    bool loses_space(std::string_view type) const override {
        const std::string outer = without_template_arguments(type);
        const bool is_of_function = outer.ends_with(')');
        return outer.find('*') != std::string::npos && outer.find('@') == std::string::npos && !is_of_function;
    }

    // A kernel's parameter cannot be cast to a pointer at all, but its number can.
    std::string cast_pointer(std::string_view type, std::string_view operand,
                             std::string_view operands_type) const override {
        if (std::ranges::count(without_template_arguments(type), '*') > 1)
            throw Error(ErrorId::unsupported,
                        "On the GPU, the debugger cannot cast to a pointer to a pointer. Read the "
                        "address through (unsigned long*), and cast that.");
        const std::string outer = without_template_arguments(operands_type);
        const MemorySpace space = space_of(outer.substr(0, outer.rfind('*'))).value_or(MemorySpace::generic);
        return fmt::format("(({} {})(unsigned long)({}))", qualifier_of(space), type, operand);
    }

    bool has_cast_pointer(std::string_view expression) const override {
        return expression.find(")(unsigned long)(", expression.find("((@")) != std::string_view::npos;
    }

    bool is_in_register(std::string_view type) const override {
        return type.find("@register") != std::string_view::npos;
    }

    bool overwrites_callers_registers(const mi::Frame& callee) const override {
        return callee.function == cuda_assert_handler;
    }

    bool misreads_register_pairs() const override { return true; }

    // A reference's address is its referent's, so only the unwinder's trace tells where the reference itself is.
    std::string command_that_names_registers(std::string_view reference) const override {
        return fmt::format("with debug frame 1 -- output &{}", reference);
    }

    // A refusal has "$R18/$R19" and the trace "(R18/$R19)". The trace indents the unwinder's own reads further, and R1
    // is the stack pointer.
    std::vector<std::string> registers_named_in(std::string_view text) const override {
        std::string_view names = text_between(text, "is in register $", "\n");
        constexpr std::string_view read = "\n  [frame] frame_unwind_register_value: frame=";
        for (std::size_t at = text.find(read); names.empty() && at != std::string_view::npos;
             at = text.find(read, at + 1)) {
            names = text_between(text.substr(at), "(", ")");
            if (names == "R1" || names.find('R') == std::string_view::npos) names = {};
        }
        const std::size_t slash = names.find('/');
        if (names.empty()) return {};
        if (slash == std::string_view::npos) return {fmt::format("${}", names)};
        return {fmt::format("${}", names.substr(0, slash)), std::string(names.substr(slash + 1))};
    }

    mi::Command list_variables_in(MemorySpace space) const override {
        return mi::Command("symbol-info-variables").word("--type").word(qualifier_of(space));
    }
};

}  // namespace

std::unique_ptr<Memory> make_cuda_memory() {
    return std::make_unique<CudaMemory>();
}

std::unique_ptr<Storage> make_cuda_storage() {
    return std::make_unique<CudaStorage>();
}

}  // namespace gpudap::backend
