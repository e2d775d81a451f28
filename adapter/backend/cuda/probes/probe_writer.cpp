#include "backend/cuda/probes/probe_writer.hpp"

#include "backend/cuda/probes/compiler/expression_compiler.hpp"
#include "backend/cuda/probes/log_records.hpp"
#include "backend/cuda/probes/refusal.hpp"

namespace gpudap::backend::probes {
namespace {

/// A tick is 2 to this power in nanoseconds, which is about a millisecond.
constexpr int tick_bits = 20;
/// A round takes a tick, so a warp gives up on the debugger after some seconds.
constexpr int most_rounds_at_gate = 4096;

/// Every branch depends on a vote, and so is taken by all the threads that came together.
class ProbeWriter {
public:
    ProbeWriter(const DebugInfo& debug_info, std::size_t instruction, Probe& probe)
        : probe_(probe),
          wide_variables_(debug_info.wide_registers_at(instruction)),
          writer_(scratch_symbol(probe.site)),
          compiler_(writer_, debug_info, instruction),
          host_(writer_, scratch_symbol(probe.site), writer_.compute(PtxWriter::Width::bits32, "activemask.b32", {})) {}

    std::string write(const ProbeRequest& request) {
        const std::string is_met = compiler_.compile_condition(request.condition.empty() ? "true" : request.condition);
        if (probe_.leaves_lines_to_host) {
            write_logpoint_for_host(is_met);
        } else if (probe_.writes_log) {
            write_logpoint(is_met, request.log_message);
        } else {
            write_stop(is_met);
        }
        return writer_.text();
    }

private:
    void write_stop(const std::string& is_met) {
        const std::string& doubt = writer_.doubt();
        write_gate(host_.any_lane(writer_.either(is_met, doubt)),
                   doubt.empty() ? is_met : writer_.both(is_met, writer_.negated(doubt)));
    }

    void write_logpoint(const std::string& is_met, const std::vector<LogPiece>& message) {
        std::vector<Number> values;
        for (const LogPiece& piece : message) {
            if (!piece.is_expression) continue;
            values.push_back(writer_.only_if(is_met, [&] { return compiler_.compile_number(piece.text); }));
            probe_.logged_types.push_back(values.back().type);
        }
        if (values.size() > helper::LoggedThread::most_values)
            refuse("a probe logs at most {} values", helper::LoggedThread::most_values);
        const std::string is_in_doubt = doubt_of_logging_warp(is_met);
        write_log_record(writer_, host_, probe_, writer_.both(is_met, writer_.negated(is_in_doubt)), values);
        write_gate(is_in_doubt, "");
    }

    void write_logpoint_for_host(const std::string& is_met) {
        const std::string is_in_doubt = doubt_of_logging_warp(is_met);
        const std::string has_line =
            take_lines_for_warp(writer_, host_, probe_, writer_.both(is_met, writer_.negated(is_in_doubt)));
        write_gate(host_.any_lane(writer_.either(is_in_doubt, has_line)), has_line);
    }

    std::string doubt_of_logging_warp(const std::string& is_met) {
        writer_.doubt_if(writer_.both(is_met, writer_.negated(host_.find())));
        return host_.any_lane(writer_.doubt());
    }

    // The first warp at a gate halts all the others where they are. So they go there together, and share one halt.
    void wait_for_next_tick(const std::string& is_wanted) {
        const auto read_tick = [this] {
            const std::string now = writer_.compute(PtxWriter::Width::bits32, "mov.u32", {"%globaltimer_lo"});
            return writer_.compute(PtxWriter::Width::bits32, "shr.u32", {now, std::to_string(tick_bits)});
        };
        const std::string first = read_tick();
        const std::string waiting = writer_.new_label();
        writer_.place_label(waiting);
        const std::string is_same = writer_.test("setp.eq.u32", {read_tick(), first});
        writer_.write("@" + host_.any_lane(writer_.both(is_wanted, is_same)) + " bra.uni", {waiting});
    }

    // The debugger now and then lets a warp run past a breakpoint. So a warp goes round again unless the program has
    // halted between the two reads on either side of the gate.
    void write_gate(const std::string& is_taken, const std::string& is_match) {
        constexpr PtxWriter::Width width = PtxWriter::Width::bits32;
        const std::string end = writer_.new_label();
        const std::string again = writer_.new_label();
        writer_.write("@!" + is_taken + " bra.uni", {end});
        const std::size_t halts_offset = offsetof(GpuVisibleMemory, gate_halts) + (probe_.site * sizeof(std::uint32_t));
        const std::string halts =
            "[" + host_.address_if(host_.find(), std::to_string(halts_offset), scratch_zero_offset) + "]";
        const std::string rounds = writer_.compute(width, "mov.u32", {"0"});

        writer_.place_label(again);
        const std::string before = writer_.compute(width, "ld.volatile.global.u32", {halts});
        const std::string has_breakpoint = writer_.test("setp.ne.u32", {before, "0"});
        wait_for_next_tick(has_breakpoint);
        probe_.gate = writer_.instruction_count();
        const std::string after = writer_.compute(width, "ld.volatile.global.u32", {halts});
        writer_.write("add.u32", {rounds, rounds, "1"});
        const std::string is_unseen = writer_.both(has_breakpoint, writer_.test("setp.eq.u32", {before, after}));
        const std::string has_patience = writer_.test("setp.lt.u32", {rounds, std::to_string(most_rounds_at_gate)});
        writer_.write("@" + host_.any_lane(writer_.both(is_unseen, has_patience)) + " bra.uni", {again});

        if (!is_match.empty()) {
            host_.jump_unless_any(has_breakpoint, end);
            host_.count_lanes(is_match, std::to_string(offsetof(GpuVisibleMemory, matches_at_gates) +
                                                       (probe_.request * sizeof(std::uint64_t))));
            writer_.write("membar.sys", {});
        }
        // After a variable's last use, the assembler may keep only its lower half for the debugger, and give the upper
        // one to the probe.
        for (const std::string& variable : wide_variables_)
            writer_.write("st.volatile.global.b64", {"[" + scratch_symbol(probe_.site) + "]", variable});
        writer_.place_label(end);
        probe_.end = writer_.instruction_count();
    }

    Probe& probe_;
    std::set<std::string> wide_variables_;
    PtxWriter writer_;
    ExpressionCompiler compiler_;
    HostMemory host_;
};

}  // namespace

std::string write_probe(const DebugInfo& debug_info, std::size_t instruction, const ProbeRequest& request,
                        Probe& probe) {
    return ProbeWriter(debug_info, instruction, probe).write(request);
}

}  // namespace gpudap::backend::probes
