// Triton hands values from thread to thread as plain words, and fills the lanes that are out of range with padding.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "backend/cuda/probes/monitors/value_flow.hpp"

namespace gpudap::backend::probes {

/// This tells what the registers of a kernel that holds alarms have in them, even through shuffles and shared memory.
class RegisterContents {
public:
    using Guards = std::set<std::string_view>;

    RegisterContents(const PtxFunction& function, const ValueFlow& flow);

    /// The instruction stores these values outside the block, or may give a good result although one of them is bad.
    std::vector<FloatValue> values_let_out_by(std::size_t instruction, bool seeks_nans) const;
    /// These guard all the loads that the register's value comes from, so it is *padding* where none of them holds.
    /// There are none if it may come from anywhere else. The instruction reads the register, or has just set it.
    Guards load_guards_of(std::string_view name, std::size_t instruction) const;

private:
    /// By default, this is what a constant has.
    struct Content {
        /// There is no set if the value may come from data that no guard of this thread covers.
        std::optional<Guards> guards = Guards();
        bool may_be_float = false;
        bool is_single = false;
        /// It is a copy of a number that has been checked on its way into a maximum or a comparison.
        bool is_checked = false;
        /// The lanes of a warp have combined their values in it, as in a row's sum.
        bool is_reduced = false;

        void add_guards_of(const Content& other);
        /// After this, it may be either of the two.
        void merge(const Content& other);
    };
    struct Register {
        std::optional<Content> content;
        std::size_t definitions = 0;
        /// This instruction is the last to set it.
        std::size_t setter = 0;
        std::size_t running_order_of_setter = 0;
        /// In these blocks, an instruction that may hide a NaN reads it, whatever the masks.
        std::set<std::size_t> checking_blocks;
    };

    void note_registers_of(std::size_t instruction);
    Content content_of(std::string_view name, std::size_t instruction) const;
    /// This is what another thread or another register gets of the operand.
    Content copy_of(std::string_view name, std::size_t instruction) const;
    Content loaded_by(std::size_t instruction) const;
    /// This follows a register back through plain moves.
    std::string_view original_of(std::string_view name) const;
    bool is_partners_value_of(std::string_view name, std::string_view own) const;
    /// The instruction is a step of a sum or a maximum across lanes. The result is its own lane's operand, or empty.
    std::string_view reduced_by(std::size_t instruction) const;
    Content computed_by(std::size_t instruction) const;
    void follow_shared_store(std::size_t instruction);
    void follow(std::size_t instruction);

    const PtxFunction& function_;
    const ValueFlow& flow_;
    std::map<std::string_view, Register> registers_;
    /// Shared memory holds what the latest run of stores has put there.
    Content shared_{.guards = std::nullopt, .may_be_float = true};
    std::size_t block_of_shared_ = 0;
    bool is_filling_shared_ = false;
};

}  // namespace gpudap::backend::probes
