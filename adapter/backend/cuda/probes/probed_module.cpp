#include "backend/cuda/probes/probed_module.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "backend/cuda/probes/code/code_addresses.hpp"
#include "backend/cuda/probes/code/module_image.hpp"
#include "backend/cuda/probes/code/restored_ptx.hpp"
#include "backend/cuda/probes/kernel_limits.hpp"
#include "backend/cuda/probes/probed_ptx.hpp"
#include "backend/cuda/probes/refusal.hpp"
#include "backend/cuda/probes/shared_variables.hpp"

namespace gpudap::backend::probes {
namespace {

/// An instruction that became no code starts where the next one does.
Probe with_addresses(Probe probe, const PtxModule& module, const std::vector<std::optional<std::uint64_t>>& addresses) {
    const std::size_t end = module.functions.at(module.function_at(probe.start)).end;
    for (std::uint64_t* const place : {&probe.breakpoint_address, &probe.start, &probe.gate, &probe.end}) {
        std::size_t index = *place;
        while (index < end && !addresses[index]) ++index;
        if (index == end) refuse("the assembler has left out the code of a probe");
        *place = addresses[index].value_or(0);
    }
    return probe;
}

class ModuleBuilder {
public:
    ModuleBuilder(std::span<const ProbeRequest> requests, const BuildTools& tools, const ProbeOptions& options)
        : requests_(requests), tools_(tools), options_(options) {}

    ProbedModule build(const OriginalModule& module) {
        read(module);
        if (!has_new_probe_) return std::move(result_);
        if (options_.shared_variables) share_variables(*options_.shared_variables);
        for (Part& part : parts_) {
            if (!part.probed.text.empty()) part.ptx = std::make_unique<PtxModule>(std::move(part.probed.text));
        }
        // For PTX, the driver's own assembler would have made the original.
        if (!original_) original_ = std::make_unique<Cubin>(tools_.assemble(original_ptx_, assembly_));

        std::unique_ptr<Cubin> whole = assemble({});
        if (const RegisterLimits limits = exceeded_register_limits(*whole, *original_); !limits.empty())
            whole = assemble(limits);
        require_same_kernels(*whole, *original_);
        for (const Part& part : parts_) collect_probes(part, *whole);
        result_.cubin = whole->bytes();
        return std::move(result_);
    }

private:
    /// A module is one part, unless it is linked. A part that need not change has no PTX, and keeps its cubin.
    struct Part {
        std::unique_ptr<Cubin> cubin;
        ProbedPtx probed;
        std::unique_ptr<PtxModule> ptx;
    };

    void read(const OriginalModule& module) {
        ModuleCode code = code_for_gpu(module.image, module.architecture);
        if (code.is_cubin) original_ = std::make_unique<Cubin>(std::move(code.bytes));
        architecture_ = original_ ? original_->architecture() : module.architecture;
        if (!original_) {
            original_ptx_ = code.bytes;
            add_part(nullptr, original_ptx_);
        } else if (!original_->is_separable()) {
            add_part(nullptr, restored_ptx(*original_));
        } else {
            assembly_.is_relocatable = true;
            if (module.objects.empty()) refuse("it is separable code (-rdc), and its objects are missing");
            for (const std::string_view object : module.objects) add_object(object);
        }
    }

    // A program may have several linked modules. Each lists those of its objects that have debug information.
    void add_object(std::string_view image) {
        ModuleCode code = code_for_gpu(image, architecture_);
        if (!code.is_cubin) refuse("it was linked from PTX");
        auto object = std::make_unique<Cubin>(std::move(code.bytes));
        const std::string_view ptx_section = object->ptx_section();
        if (!ptx_section.empty() && original_->section_size(ptx_section) == 0) return;
        if (object->section(".debug_info").empty()) {
            parts_.push_back({std::move(object)});
            return;
        }
        std::string ptx = restored_ptx(*object);
        add_part(std::move(object), std::move(ptx));
    }

    void add_part(std::unique_ptr<Cubin> cubin, std::string ptx) {
        const PtxModule module(std::move(ptx));
        ProbedPtx probed = add_probes(DebugInfo(module), requests_, options_.first_site + probe_count_);
        result_.refused.insert(result_.refused.end(), probed.refused.begin(), probed.refused.end());
        parts_.push_back({std::move(cubin)});
        if (probed.probes.empty() && !options_.shared_variables) return;
        assembly_.target =
            architecture_ == module.architecture ? std::string(module.target) : fmt::format("sm_{}", architecture_);
        probe_count_ += probed.probes.size();
        for (const Probe& probe : probed.probes)
            has_new_probe_ = has_new_probe_ || probe.request > options_.latest_request_built;
        parts_.back().probed = std::move(probed);
    }

    void share_variables(const VariableAddresses& addresses) {
        for (Part& part : parts_) {
            if (!part.probed.text.empty()) {
                part.probed = with_shared_variables(std::move(part.probed), addresses);
            } else if (std::ranges::any_of(addresses,
                                           [&part](const auto& each) { return part.cubin->has_symbol(each.first); })) {
                refuse("it was set after its module had loaded, and a part of that module was built without -G");
            }
        }
    }

    // The assembler does not know which kernels call the functions of an object, so those all get the lowest limit.
    std::unique_ptr<Cubin> assemble(const RegisterLimits& limits) {
        for (const auto& [kernel, limit] : limits) {
            if (assembly_.is_relocatable)
                assembly_.most_registers = std::min(limit, assembly_.most_registers.value_or(limit));
        }
        std::vector<std::string_view> objects;
        for (Part& part : parts_) {
            if (part.ptx && !limits.empty())
                part.ptx = std::make_unique<PtxModule>(with_register_limits(*part.ptx, limits));
            if (part.ptx) part.cubin = std::make_unique<Cubin>(tools_.assemble(part.ptx->text, assembly_));
            objects.emplace_back(part.cubin->bytes());
        }
        return std::make_unique<Cubin>(assembly_.is_relocatable ? tools_.link(objects, assembly_.target)
                                                                : std::string(objects.front()));
    }

    // The linker drops a function that nothing calls, and keeps only one of the copies of an inline function.
    void collect_probes(const Part& part, const Cubin& whole) {
        if (!part.ptx) return;
        const std::vector<std::optional<std::uint64_t>> addresses = code_addresses(*part.ptx, *part.cubin);
        for (const Probe& probe : part.probed.probes) {
            if (whole.refers_to(probe.function, scratch_symbol(probe.site)))
                result_.probes.push_back(with_addresses(probe, *part.ptx, addresses));
        }
    }

    std::span<const ProbeRequest> requests_;
    const BuildTools& tools_;
    const ProbeOptions& options_;

    std::unique_ptr<Cubin> original_;
    std::string original_ptx_;
    int architecture_ = 0;
    Assembly assembly_;
    std::vector<Part> parts_;
    std::size_t probe_count_ = 0;
    bool has_new_probe_ = false;
    ProbedModule result_;
};

}  // namespace

ProbedModule build_probed_module(const OriginalModule& module, std::span<const ProbeRequest> requests,
                                 const BuildTools& tools, const ProbeOptions& options) {
    return ModuleBuilder(requests, tools, options).build(module);
}

}  // namespace gpudap::backend::probes
