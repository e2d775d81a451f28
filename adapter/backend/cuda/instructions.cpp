#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "backend/cuda/parts.hpp"
#include "backend/cuda/sass/sass.hpp"
#include "mi/text.hpp"

namespace gpudap::backend {
namespace {

bool is_numbered(std::string_view name, std::string_view prefix) {
    return name.starts_with(prefix) && mi::to_number<int>(name.substr(prefix.size())).has_value();
}

class CudaInstructions final : public Instructions {
public:
    std::uint64_t instruction_size() const override { return 16; }
    bool sizes_vary() const override { return false; }

    // Each GPU function has a section of its own, where the host's linker merges them all into `.text`.
    bool is_code_section(std::string_view section) const override { return section.starts_with(".text."); }

    Flow flow_of(std::string_view instruction) const override { return flow_of_sass(instruction); }

    std::optional<Access> access_of(std::string_view instruction) const override { return access_of_sass(instruction); }

    Operation operation_of(std::string_view instruction) const override { return operation_of_sass(instruction); }

    std::string argument_register(int word) const override { return fmt::format("$R{}", 4 + word); }

    PhaseState read_phase(std::uint64_t word) const override { return read_mbarrier(word); }

    std::string fault_address() const override { return "$errorpc"; }

    std::string return_address() const override { return "(unsigned long)$R21 << 32 | (unsigned int)$R20"; }

    std::vector<int> general_registers_in(std::string_view text) const override {
        std::vector<int> numbers;
        while (!text.empty()) {
            const std::string_view word = text.substr(0, text.find_first_of(" \n$/,"));
            if (is_numbered(word, "R")) numbers.push_back(mi::to_number<int>(word.substr(1)).value_or(0));
            text.remove_prefix(std::min(word.size() + 1, text.size()));
        }
        return numbers;
    }

    std::string_view register_group(std::string_view name) const override {
        if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0) return {};
        if (is_numbered(name, "R")) return "General";
        if (is_numbered(name, "UR")) return "Uniform";
        return is_numbered(name, "P") || is_numbered(name, "UP") ? "Predicates" : "Special";
    }

    // The registers come in two halves, since the debugger prints only 200 elements of an array.
    std::vector<std::string> all_registers(const std::vector<std::string>& left_out) const override {
        constexpr std::size_t register_count = 255;
        std::vector<std::string> halves(2);
        for (std::size_t number = 0; number < register_count; ++number) {
            const std::string name = fmt::format("$R{}", number);
            if (std::ranges::count(left_out, name) == 0) halves[number * 2 / register_count] += "," + name;
        }
        for (std::string& half : halves) half = "{" + (half.empty() ? "0" : half.substr(1)) + "}";
        return halves;
    }
};

}  // namespace

std::unique_ptr<Instructions> make_cuda_instructions() {
    return std::make_unique<CudaInstructions>();
}

}  // namespace gpudap::backend
