#include "backend/cuda/probes/probed_module.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "backend/cuda/helper/shared_memory.hpp"
#include "backend/cuda/probes/code/code_addresses.hpp"
#include "backend/cuda/probes/code/fusions.hpp"
#include "backend/cuda/probes/code/module_image.hpp"
#include "backend/cuda/probes/code/optimised_ptx.hpp"
#include "backend/cuda/probes/code/ptx_version.hpp"
#include "backend/cuda/probes/code/restored_ptx.hpp"
#include "backend/cuda/probes/kernel_limits.hpp"
#include "backend/cuda/probes/monitors/distant_fusions.hpp"
#include "backend/cuda/probes/monitors/monitored_ptx.hpp"
#include "backend/cuda/probes/patches/entry_holds.hpp"
#include "backend/cuda/probes/patches/exit_fences.hpp"
#include "backend/cuda/probes/probed_ptx.hpp"
#include "backend/cuda/probes/refusal.hpp"
#include "backend/cuda/probes/shared_variables.hpp"
#include "backend/cuda/probes/stack_growth.hpp"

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
        : requests_(requests), tools_(tools), options_(options) {
        for (const ProbeRequest& request : requests) {
            result_.monitors.kinds |= request.monitoring;
            has_new_probe_ = has_new_probe_ || (request.monitoring != 0 && request.id > options.latest_request_built);
        }
        if (!wants_monitors()) return;
        if (options.first_site >= helper::most_sites) refuse("this run has had too many probes");
        result_.monitors.first = static_cast<std::uint32_t>(options.first_site << helper::monitor_index_bits);
        probe_count_ = 1;
    }

    ProbedModule build(const OriginalModule& module) {
        read(module);
        if (!has_new_probe_) return {.refused = std::move(result_.refused)};
        if (options_.shared_variables) share_variables(*options_.shared_variables);
        for (Part& part : parts_) {
            if (!part.probed.text.empty()) part.ptx = std::make_unique<PtxModule>(std::move(part.probed.text));
        }
        // For PTX, the driver's own assembler would have made the original.
        if (!original_) original_ = std::make_unique<Cubin>(tools_.assemble(original_ptx_, assembly_));

        // Monitors nearly always take an optimised kernel past its limit, and a second build would double the wait.
        const bool starts_with_limits = assembly_.is_optimised && !assembly_.is_relocatable;
        std::unique_ptr<Cubin> whole = assemble(starts_with_limits ? register_limits_of(*original_) : RegisterLimits());
        if (const RegisterLimits limits = exceeded_register_limits(*whole, *original_); !limits.empty())
            whole = assemble(limits);
        require_same_kernels(*whole, *original_);
        make_room_on_stack(*whole);
        for (const Part& part : parts_) collect_probes(part, *whole);
        if (assembly_.is_optimised) require_same_rounding(*whole);
        result_.cubin =
            cubin_with_entry_holds(assembly_.is_optimised ? cubin_with_exit_fences(whole->bytes()) : whole->bytes());
        result_.build = options_.first_site;
        return std::move(result_);
    }

private:
    /// A module is one part, unless it is linked. A part that need not change has no PTX, and keeps its cubin.
    struct Part {
        std::unique_ptr<Cubin> cubin;
        ProbedPtx probed;
        std::unique_ptr<PtxModule> ptx;
        /// An optimised object is compared with what it was.
        std::unique_ptr<Cubin> original;
    };

    bool wants_monitors() const { return result_.monitors.kinds != 0; }

    /// Only monitors can do without a module's variables.
    std::string ptx_of(const Cubin& cubin, std::string_view image, std::string_view cached_ptx = {}) {
        if (!wants_monitors() || cubin.has_variables()) return restored_ptx(cubin);
        if (cubin.ptx_section().empty()) refuse("it was built without -G or -lineinfo");
        assembly_.may_fuse = may_fuse(cubin);
        std::string ptx = ptx_with_terms_at_their_sums(
            cubin, cached_ptx.empty() ? ptx_beside_cubin(image, architecture_) : std::string(cached_ptx));
        // Triton brings an older assembler of its own, and so writes an older version than the toolkit's takes.
        if (version_of_ptx(ptx) < version_with_frequencies && tools_.takes_ptx_version(version_with_frequencies))
            return with_ptx_version(std::move(ptx), version_with_frequencies);
        return ptx;
    }

    void require_same_rounding(const Cubin& whole) const {
        if (!assembly_.is_relocatable) require_same_fusions(whole, *original_);
        for (const Part& part : parts_) {
            if (part.original && part.ptx) require_same_fusions(*part.cubin, *part.original);
        }
    }

    // The host can test a condition at no cost in memory, but nothing can stand in for a monitor.
    void make_room_on_stack(const Cubin& whole) {
        if (!wants_monitors()) {
            require_same_recursive_frames(whole, *original_);
            return;
        }
        std::vector<const PtxModule*> texts;
        for (const Part& part : parts_) {
            if (part.ptx) texts.push_back(part.ptx.get());
        }
        result_.stack_growth = stack_growth_of(texts, whole, *original_);
    }

    void read(const OriginalModule& module) {
        ModuleCode code = code_for_gpu(module.image, module.architecture);
        if (code.is_cubin) original_ = std::make_unique<Cubin>(std::move(code.bytes));
        architecture_ = original_ ? original_->architecture() : module.architecture;
        if (!original_) {
            original_ptx_ = code.bytes;
            add_part(nullptr, original_ptx_);
        } else if (!original_->is_separable() || (module.objects.empty() && original_->count_objects() == 1)) {
            add_part(nullptr, ptx_of(*original_, module.image, module.cached_ptx));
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
        if (!object->has_variables() && (!wants_monitors() || ptx_section.empty())) {
            parts_.push_back({std::move(object)});
            return;
        }
        std::string ptx = ptx_of(*object, image);
        add_part(std::move(object), std::move(ptx));
    }

    void add_part(std::unique_ptr<Cubin> cubin, std::string ptx) {
        // Monitors come first, so that they do not watch the probes.
        if (wants_monitors()) ptx = with_monitors(PtxModule(std::move(ptx)), result_.monitors);
        const PtxModule module(std::move(ptx));
        const bool is_optimised = wants_monitors() && !module.is_debug;
        if (std::exchange(has_changed_part_, true) && is_optimised != assembly_.is_optimised)
            refuse("some of its objects were built with -G, and some without");
        assembly_.is_optimised = is_optimised;
        const bool has_only_monitors = is_optimised || std::ranges::all_of(requests_, &ProbeRequest::monitoring);
        ProbedPtx probed{module.text};
        if (!has_only_monitors) probed = add_probes(DebugInfo(module), requests_, options_.first_site + probe_count_);
        result_.refused.insert(result_.refused.end(), probed.refused.begin(), probed.refused.end());
        Part& part = parts_.emplace_back();
        (is_optimised ? part.original : part.cubin) = std::move(cubin);
        if (probed.probes.empty() && !wants_monitors() && !options_.shared_variables) return;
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
        return std::make_unique<Cubin>(assembly_.is_relocatable ? tools_.link(objects, assembly_)
                                                                : std::string(objects.front()));
    }

    // The linker drops a function that nothing calls, and keeps only one of the copies of an inline function.
    void collect_probes(const Part& part, const Cubin& whole) {
        if (!part.ptx || part.probed.probes.empty()) return;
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
    bool has_changed_part_ = false;
    ProbedModule result_;
};

}  // namespace

ProbedModule build_probed_module(const OriginalModule& module, std::span<const ProbeRequest> requests,
                                 const BuildTools& tools, const ProbeOptions& options) {
    return ModuleBuilder(requests, tools, options).build(module);
}

}  // namespace gpudap::backend::probes
