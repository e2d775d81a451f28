#include "backend/cuda/probes/monitors/trace/trace_code.hpp"

#include <algorithm>
#include <map>

#include "backend/cuda/probes/monitors/trace/taint_code.hpp"
#include "base/words.hpp"

namespace gpudap::backend::probes {
namespace {

/// This writes the blocks of a trace, with the kernel's own branches between them.
class TracedBlocks {
public:
    TracedBlocks(PtxWriter& writer, const TracePlan& plan, const TraceSeeds& seeds, std::string group, TaintCode& taint)
        : writer_(writer), plan_(plan), seeds_(seeds), group_(std::move(group)), taint_(taint) {}

    void write() {
        if (plan_.has_ticks()) ticks_ = writer_.compute(PtxWriter::Width::bits32, "mov.u32", {"0"});
        end_ = writer_.new_label();
        writer_.write("bra", {label_of(0)});
        // The lowest number is taken first, which keeps the blocks near their order in the kernel.
        while (!unwritten_.empty()) write_block(unwritten_.extract(unwritten_.begin()).value());
        writer_.place_label(end_);
    }

private:
    std::string label_of(std::size_t block) {
        const auto [found, is_new] = labels_.try_emplace(block, writer_.new_label());
        if (is_new) unwritten_.insert(block);
        return found->second;
    }

    std::string word_of_seeds(std::size_t word) {
        if (!words_.contains(word)) words_[word] = seeds_.load(writer_, word, group_, ticks_);
        return words_[word];
    }

    std::string is_any_set(std::size_t word, std::uint32_t bits) {
        const std::string own =
            writer_.compute(PtxWriter::Width::bits32, "and.b32", {word_of_seeds(word), std::to_string(bits)});
        return writer_.test("setp.ne.u32", {own, "0"});
    }

    void start_taint(std::size_t instruction, bool in_operands) {
        for (const TraceSeeds::Seed& seed : seeds_.at(instruction)) {
            if (seed.value.is_operand == in_operands) taint_.taint_if(seed.value, is_any_set(seed.word, seed.bit));
        }
    }

    // A register that only this code sets is no input, since its taint would be that of an earlier round.
    void follow_up_to_join(std::size_t block) {
        const ControlFlow::Blocks blocks = plan_.blocks_up_to_join_of(block);
        const std::vector<std::size_t> instructions = plan_.control().instructions_in(blocks);
        const auto is_set_outside = [&](std::string_view name) {
            return blocks[block] || std::ranges::any_of(plan_.definitions_of(name), [&](std::size_t each) {
                       return !blocks[plan_.flow().block_of(each)];
                   });
        };
        std::vector<std::string_view> inputs = plan_.registers_of(plan_.control().blocks()[block].end - 1).operands;
        std::map<std::size_t, std::uint32_t> bits_of_words;
        for (const std::size_t each : instructions) {
            std::ranges::copy_if(plan_.registers_of(each).operands, std::back_inserter(inputs), is_set_outside);
            std::ranges::copy_if(plan_.registers_of(each).results, std::back_inserter(inputs), is_set_outside);
            for (const TraceSeeds::Seed& seed : seeds_.at(each)) bits_of_words[seed.word] |= seed.bit;
        }
        std::string is_seeded;
        for (const auto& [word, bits] : bits_of_words) is_seeded = writer_.either(is_seeded, is_any_set(word, bits));
        taint_.follow_as_one(instructions, inputs, is_seeded);
    }

    void write_block(std::size_t index) {
        const ControlFlow::Block& block = plan_.control().blocks()[index];
        writer_.place_label(labels_.at(index));
        words_.clear();
        if (plan_.ticks_at(block.first)) writer_.write("add.u32", {ticks_, ticks_, "1"});
        for (std::size_t each = block.first; each < block.end && plan_.flow().parts_at(each).name() != "ret"; ++each) {
            start_taint(each, true);
            taint_.follow(each);
            start_taint(each, false);
        }
        if (plan_.has_unknown_branch(index)) {
            follow_up_to_join(index);
            writer_.write("bra", {label_of(block.join)});
            return;
        }
        if (block.successors.size() == 2)
            writer_.write("@" + taint_.plain(plan_.flow().parts_at(block.end - 1).guard) + " bra",
                          {label_of(block.successors[0])});
        writer_.write("bra", {block.successors.empty() ? end_ : label_of(block.successors.back())});
    }

    PtxWriter& writer_;
    const TracePlan& plan_;
    const TraceSeeds& seeds_;
    std::string group_;
    TaintCode& taint_;
    std::string ticks_;
    std::string end_;
    std::map<std::size_t, std::string> labels_;
    std::set<std::size_t> unwritten_;
    /// These words of seeds have been loaded in the block that is being written.
    std::map<std::size_t, std::string> words_;
};

// Bulk copies are not traced, so what they have left there must read as no taint.
void clear_shared_memory(PtxWriter& writer, const PtxModule& module, const PtxSymbol& memory) {
    constexpr PtxWriter::Width word = PtxWriter::Width::bits32;
    const std::string size =
        writer.compute(word, "mov.u32", {memory.size != 0 ? std::to_string(memory.size) : "%dynamic_smem_size"});
    const std::string cleared = writer.compute(word, "mov.u32", {"0"});
    const std::string next = writer.new_label();
    writer.place_label(next);
    const std::string offset =
        writer.compute(word, "mad.lo.u32", {writer.compute(word, "mov.u32", {"%tid.x"}), "4", cleared});
    const std::string address =
        writer.compute(word, "add.u32", {writer.compute(word, "mov.u32", {memory.name}), offset});
    const std::string fits = writer.test("setp.le.u32", {writer.compute(word, "add.u32", {offset, "4"}), size});
    writer.write("@" + fits + " st.shared.u32", {"[" + address + "]", "0"});
    writer.write("mad.lo.u32", {cleared, writer.compute(word, "mov.u32", {"%ntid.x"}), "4", cleared});
    writer.write("@" + writer.test("setp.lt.u32", {cleared, size}) + " bra.uni", {next});
    if (contains(module.text, "wgmma.mma")) writer.write("fence.proxy.async", {});
    writer.write("barrier.sync", {"0"});
}

}  // namespace

std::string write_trace(PtxWriter& writer, const PtxModule& module, const TracePlan& plan, const TraceSeeds& seeds,
                        const std::string& group) {
    const PtxSymbol* const memory = module.find_symbol("global_smem");
    if (memory != nullptr && plan.may_taint_shared_memory()) clear_shared_memory(writer, module, *memory);
    const std::string earlier = writer.take_code();
    TaintCode taint(plan, writer);
    TracedBlocks(writer, plan, seeds, group, taint).write();
    const std::string blocks = writer.take_code();
    writer.append_code(earlier);
    taint.write_opening();
    writer.append_code(blocks);
    return taint.is_out();
}

}  // namespace gpudap::backend::probes
