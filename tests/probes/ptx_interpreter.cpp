#include "probes/ptx_interpreter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <regex>
#include <stdexcept>
#include <utility>

#include "backend/shapes.hpp"
#include "base/words.hpp"
#include "mi/text.hpp"

namespace gpudap::test {
namespace {

using backend::probes::integer_in;
using backend::probes::words_of;

constexpr std::uint64_t window_size = std::uint64_t{1} << 24;
constexpr std::uint64_t shared_window = std::uint64_t{0x7f} << 32;
constexpr std::uint64_t local_window = std::uint64_t{0x7e} << 32;
constexpr std::uint64_t parameter_room = 64;
/// A register that nothing has set holds this.
constexpr std::uint64_t garbage = 0xdeadbeefdeadbeef;

std::uint64_t window_of(const Opcode& opcode) {
    if (opcode.has("shared") || opcode.has("shared::cluster")) return shared_window;
    return opcode.has("local") ? local_window : 0;
}

std::uint64_t reserved_shared_memory(int architecture) {
    return architecture >= 90 ? 1024 : 0;
}

/// The maths library has blocks that declare their own `%r0` to `%r3`, which hide those of the function.
std::string without_hidden_registers(std::string ptx) {
    const std::regex hiding(R"(%r([0-3])\b)");
    for (std::size_t start = 0, end = 0; (start = ptx.find(".reg .u32 %r0,", start + 1)) != std::string::npos;) {
        end = start;
        for (int depth = 1; depth > 0; ++end) depth += (ptx[end] == '{' ? 1 : 0) - (ptx[end] == '}' ? 1 : 0);
        ptx.replace(start, end - start, std::regex_replace(ptx.substr(start, end - start), hiding, "%own$1"));
    }
    return ptx;
}

}  // namespace

PtxInterpreter::PtxInterpreter(std::string ptx) : module_(without_hidden_registers(std::move(ptx))) {
    for (const backend::probes::PtxInstruction& each : module_.instructions) {
        const backend::probes::InstructionParts parts = backend::probes::split_instruction(each.text);
        instructions_.push_back({parts, Opcode(parts.opcode)});
    }
    for (const auto& [name, instruction] : module_.labels)
        labels_[{module_.function_at(instruction), name}] = instruction;
    for (const auto& [name, symbol] : module_.symbols) {
        if (is_one_of(symbol.space, {"global", "const"})) addresses_[name] = memory_.allocate(initial_bytes(symbol));
    }
}

const backend::probes::PtxFunction& PtxInterpreter::function_named(std::string_view name) const {
    const auto found = std::ranges::find(module_.functions, name, &backend::probes::PtxFunction::name);
    if (found == module_.functions.end()) throw std::runtime_error("There is no function " + std::string(name));
    return *found;
}

std::string PtxInterpreter::initial_bytes(const backend::probes::PtxSymbol& symbol) const {
    const std::string_view text = module_.text;
    const std::size_t start = module_.offset_of(symbol.name);
    const std::string_view declaration = text.substr(start, text.find(';', start) - start);
    std::string bytes;
    if (text.substr(0, start).ends_with(".b8 ") && contains(declaration, "=")) {
        for (const std::string_view each : words_of(declaration.substr(declaration.find('='))))
            bytes += static_cast<char>(integer_in(each).value_or(0));
    }
    bytes.resize(symbol.size);
    return bytes;
}

void PtxInterpreter::lay_out_shared_memory() {
    shared_end_ = reserved_shared_memory(module_.architecture);
    for (const bool is_dynamic : {false, true}) {
        for (const auto& [name, symbol] : module_.symbols) {
            if (symbol.space != "shared" || (symbol.size == 0) != is_dynamic) continue;
            addresses_[name] = shared_end_;
            shared_end_ += (symbol.size + 15) / 16 * 16;
        }
    }
    shared_end_ += launch_.dynamic_shared;
}

void PtxInterpreter::run(const Launch& launch) {
    launch_ = launch;
    lay_out_shared_memory();
    const backend::probes::PtxFunction& kernel = function_named(launch.kernel);
    for (std::size_t index = 0; index < kernel.parameters.size(); ++index)
        addresses_[kernel.parameters[index]] = memory_.allocate(launch.arguments.at(index));
    for (std::uint64_t flat = 0; flat < backend::volume(launch.grid); ++flat) {
        block_ = backend::unflatten(flat, launch.grid);
        run_block();
    }
}

void PtxInterpreter::run_block() {
    memory_.place(shared_window, std::string(shared_end_, '\0'));
    std::vector<Lane> block;
    for (std::uint64_t flat = 0; flat < backend::volume(launch_.block); ++flat) {
        Lane& lane = block.emplace_back(Lane{backend::unflatten(flat, launch_.block), std::uint64_t{1} << (flat % 32)});
        lane.stack.place(local_window, std::string(stack_size, '\0'));
        enter(lane, function_named(launch_.kernel), {});
    }
    for (bool goes_on = true; goes_on; goes_on = pass_barrier(block)) {
        for (std::size_t first = 0; first < block.size(); first += 32)
            run_warp(std::span(block).subspan(first, std::min<std::size_t>(32, block.size() - first)));
    }
}

bool PtxInterpreter::pass_barrier(std::vector<Lane>& block) {
    std::vector<Lane*> waiting;
    std::uint64_t any = 0;
    for (Lane& lane : block) {
        if (lane.barrier == nullptr) continue;
        waiting.push_back(&lane);
        if (lane.barrier != waiting.front()->barrier) throw std::runtime_error("Threads wait at two barriers.");
        if (lane.barrier->opcode.has("red")) any |= value_of(lane.barrier->parts.operands.back(), lane);
    }
    for (Lane* const lane : waiting) {
        if (lane->barrier->opcode.has("red")) lane->frames.back().registers[lane->barrier->parts.operands[0]] = any;
        lane->barrier = nullptr;
    }
    return !waiting.empty();
}

void PtxInterpreter::enter(Lane& lane, const backend::probes::PtxFunction& function, Frame frame) const {
    frame.next = function.first;
    frame.stack_end = lane.frames.empty() ? 0 : lane.frames.back().stack_end;
    for (const auto& [name, symbol] : module_.symbols) {
        if (symbol.space != "local" || &module_.functions.at(symbol.function.value_or(0)) != &function) continue;
        frame.addresses[name] = frame.stack_end;
        frame.stack_end += (symbol.size + 15) / 16 * 16;
    }
    lane.frames.push_back(std::move(frame));
}

std::vector<PtxInterpreter::Lane*> PtxInterpreter::hindmost_lanes_of(std::span<Lane> warp) {
    const auto progress = [](const Lane& lane) { return std::pair(-std::ssize(lane.frames), lane.frames.back().next); };
    std::vector<Lane*> lanes;
    for (Lane& lane : warp) {
        if (lane.frames.empty() || lane.barrier != nullptr) continue;
        if (!lanes.empty() && progress(lane) < progress(*lanes.front())) lanes.clear();
        if (lanes.empty() || progress(lane) == progress(*lanes.front())) lanes.push_back(&lane);
    }
    return lanes;
}

void PtxInterpreter::run_warp(std::span<Lane> warp) {
    while (true) {
        std::vector<Lane*> lanes = hindmost_lanes_of(warp);
        if (lanes.empty()) return;
        const std::size_t index = lanes.front()->frames.back().next;
        if (const auto watched = arrivals_.find(index); watched != arrivals_.end()) {
            Arrival& arrival = watched->second.emplace_back(Arrival{block_});
            for (const Lane* const lane : lanes) arrival.threads.push_back(lane->thread);
            on_arrival();
        }
        for (Lane* const lane : lanes) ++lane->frames.back().next;
        nanoseconds_ += 50'000;
        try {
            run_together(instructions_.at(index), lanes);
        } catch (const std::runtime_error& error) {
            throw std::runtime_error(
                fmt::format("{} It was at {} in {}.", error.what(), module_.instructions[index].text, launch_.kernel));
        }
    }
}

std::uint64_t PtxInterpreter::vote(const Instruction& instruction, const std::vector<Lane*>& lanes,
                                   std::uint64_t mask) {
    const std::vector<std::string_view>& operands = instruction.parts.operands;
    if (value_of(operands[2], *lanes.front()) != mask) throw std::runtime_error("A vote lacks some of its lanes.");
    for (Lane* const lane : lanes) {
        if (value_of(operands[1], *lane) == 0) mask &= ~lane->bit;
    }
    return instruction.opcode.has("any") ? static_cast<std::uint64_t>(mask != 0) : mask;
}

void PtxInterpreter::shuffle(const Instruction& instruction, const std::vector<Lane*>& lanes) {
    const std::vector<std::string_view>& operands = instruction.parts.operands;
    if (!instruction.opcode.has("idx") && !instruction.opcode.has("bfly"))
        throw std::runtime_error("The interpreter lacks this shuffle.");
    std::vector<std::uint64_t> values;
    for (Lane* const lane : lanes) {
        const std::uint64_t own = instruction.opcode.has("bfly") ? special_register("%laneid", *lane) : 0;
        const auto source =
            std::ranges::find(lanes, std::uint64_t{1} << ((value_of(operands[2], *lane) ^ own) % 32), &Lane::bit);
        if (source == lanes.end()) throw std::runtime_error("A shuffle reads a lane that is not there.");
        values.push_back(value_of(operands[1], **source));
    }
    for (std::size_t index = 0; index < lanes.size(); ++index)
        lanes[index]->frames.back().registers[operands[0].substr(0, operands[0].find('|'))] = values[index];
}

void PtxInterpreter::run_together(const Instruction& instruction, const std::vector<Lane*>& lanes) {
    const auto& [guard, text, operands] = instruction.parts;
    std::vector<Lane*> chosen;
    std::uint64_t mask = 0;
    for (Lane* const lane : lanes) {
        mask |= lane->bit;
        if (guard.empty() || value_of(guard, *lane) != 0) chosen.push_back(lane);
    }
    if (instruction.opcode.has("uni") && !chosen.empty() && chosen != lanes)
        throw std::runtime_error("A uniform branch has split a warp.");
    if (text == "activemask.b32" || instruction.opcode.name == "vote") {
        const std::uint64_t result = operands.size() > 1 ? vote(instruction, lanes, mask) : mask;
        for (Lane* const lane : chosen) lane->frames.back().registers[operands[0]] = result;
        return;
    }
    if (instruction.opcode.name == "shfl") {
        shuffle(instruction, chosen);
        return;
    }
    for (Lane* const lane : chosen) run_alone(instruction, *lane);
}

void PtxInterpreter::run_alone(const Instruction& instruction, Lane& lane) {
    const Opcode& opcode = instruction.opcode;
    const std::vector<std::string_view>& operands = instruction.parts.operands;
    if (opcode.name == "bra") {
        lane.frames.back().next = labels_.at({module_.function_at(lane.frames.back().next - 1), operands[0]});
    } else if (opcode.name == "ret") {
        leave(lane);
    } else if (opcode.name == "brkpt") {
        on_trap();
    } else if (is_one_of(opcode.name, {"membar", "nanosleep"}) || opcode.has("warp") || skipped.contains(opcode.name)) {
        return;
    } else if (is_one_of(opcode.name, {"bar", "barrier"})) {
        lane.barrier = &instruction;
    } else if (is_one_of(opcode.name, {"stacksave", "getctarank"})) {
        // This stack grows upwards from 0, so all of it counts as in use. Each block is a cluster of its own.
        lane.frames.back().registers[operands[0]] = 0;
    } else if (opcode.name == "call") {
        call(instruction, lane);
    } else if (is_one_of(opcode.name, {"ld", "st", "atom", "red"})) {
        access_memory(instruction, lane);
    } else if (is_one_of(opcode.name, {"cvta", "isspacep"})) {
        lane.frames.back().registers[operands[0]] = convert_address(opcode, value_of(operands[1], lane));
    } else if (operands.at(0).starts_with('{') || operands.at(1).starts_with('{')) {
        move_parts(instruction, lane);
    } else {
        std::vector<std::uint64_t> values;
        for (std::size_t index = 1; index < operands.size(); ++index) values.push_back(value_of(operands[index], lane));
        lane.frames.back().registers[operands[0]] = opcode.has("cc") || is_one_of(opcode.name, {"addc", "subc", "madc"})
                                                        ? compute_with_carry(opcode, values, lane.carry)
                                                        : compute_instruction(opcode, values);
    }
}

void PtxInterpreter::call(const Instruction& instruction, Lane& lane) {
    const std::vector<std::string_view>& operands = instruction.parts.operands;
    const bool has_result = operands[0].starts_with('(');
    const backend::probes::PtxFunction& callee = function_named(operands[has_result ? 1 : 0]);
    const std::string_view text = module_.text;
    const std::size_t start = text.rfind(".func", module_.offset_of(callee.name));
    std::vector<std::string_view> registers = words_of(text.substr(start, module_.offset_of(callee.body) - start));
    std::erase_if(registers, [](std::string_view word) { return !word.starts_with('%'); });
    const std::vector<std::string_view> arguments = words_of(operands.back());
    Frame frame;
    if (!registers.empty()) frame.result = {registers.front(), words_of(operands[0]).at(0)};
    if (has_result && registers.empty()) frame.addresses["func_retval0"] = value_of(words_of(operands[0]).at(0), lane);
    for (std::size_t index = 0; index < callee.parameters.size(); ++index) {
        (registers.empty() ? frame.addresses[callee.parameters[index]] : frame.registers[registers.at(index + 1)]) =
            value_of(arguments.at(index), lane);
    }
    enter(lane, callee, std::move(frame));
}

void PtxInterpreter::leave(Lane& lane) {
    const auto [own, callers] = lane.frames.back().result;
    const std::uint64_t result = own.empty() ? 0 : value_of(own, lane);
    lane.frames.pop_back();
    if (!own.empty()) lane.frames.back().registers[callers] = result;
}

void PtxInterpreter::move_parts(const Instruction& instruction, Lane& lane) {
    const std::vector<std::string_view>& operands = instruction.parts.operands;
    const bool packs = operands[1].starts_with('{');
    const std::vector<std::string_view> parts = words_of(operands[packs ? 1 : 0]);
    const Opcode::Type part{'b', instruction.opcode.types.at(0).bits / static_cast<int>(parts.size())};
    std::uint64_t whole = packs ? 0 : value_of(operands[1], lane);
    for (std::size_t index = 0; index < parts.size(); ++index) {
        if (packs) whole |= part.extend(value_of(parts[index], lane)) << (index * part.bits);
        if (!packs) lane.frames.back().registers[parts[index]] = part.extend(whole >> (index * part.bits));
    }
    if (packs) lane.frames.back().registers[operands[0]] = whole;
}

void PtxInterpreter::access_memory(const Instruction& instruction, Lane& lane) {
    const Opcode& opcode = instruction.opcode;
    const std::vector<std::string_view>& operands = instruction.parts.operands;
    const std::string_view brackets = operands[is_one_of(opcode.name, {"st", "red"}) ? 0 : 1];
    const std::string_view place = brackets.substr(1, brackets.size() - 2);
    std::uint64_t address = window_of(opcode);
    for (std::size_t start = 0, end = 0; start < place.size(); start = end + 1) {
        end = std::min(place.find('+', start), place.size());
        address += value_of(mi::trim(place.substr(start, end - start)), lane);
    }
    PtxMemory& memory = address - local_window < window_size ? lane.stack : memory_;
    const Opcode::Type type = opcode.types.at(0);
    const auto size = static_cast<std::size_t>(type.bits / 8);

    if (is_one_of(opcode.name, {"atom", "red"})) {
        if (!opcode.has("add") && !opcode.has("exch") && !opcode.has("cas"))
            throw std::runtime_error("The interpreter lacks this atomic.");
        const std::uint64_t before = memory.load(address, size);
        if (!opcode.has("cas") || before == value_of(operands[2], lane))
            memory.store(address, size, (opcode.has("add") ? before : 0) + value_of(operands.back(), lane));
        if (opcode.name == "atom") lane.frames.back().registers[operands[0]] = before;
        return;
    }
    const std::string_view data = operands[opcode.name == "ld" ? 0 : 1];
    for (const std::string_view each : data.starts_with('{') ? words_of(data) : std::vector{data}) {
        if (opcode.name == "ld") lane.frames.back().registers[each] = type.extend(memory.load(address, size));
        if (opcode.name == "st") memory.store(address, size, value_of(each, lane));
        address += size;
    }
}

std::uint64_t PtxInterpreter::convert_address(const Opcode& opcode, std::uint64_t address) {
    if (opcode.name == "isspacep") return address - window_of(opcode) < window_size ? 1 : 0;
    return opcode.has("to") ? address - window_of(opcode) : address + window_of(opcode);
}

std::uint64_t PtxInterpreter::special_register(std::string_view name, const Lane& lane) const {
    if (name.starts_with("%globaltimer")) return nanoseconds_;
    if (name == "%laneid") return static_cast<std::uint64_t>(std::countr_zero(lane.bit));
    if (is_one_of(name, {"%smid", "%warpid", "%gridid"}) || name.starts_with("%cluster_cta")) return 0;
    if (name.starts_with("%cluster_ncta")) return 1;
    if (name == "%lanemask_lt") return lane.bit - 1;
    if (name == "%dynamic_smem_size") return launch_.dynamic_shared;
    if (name == "%reserved_smem_offset_cap") return reserved_shared_memory(module_.architecture);
    if (name == "%total_smem_size") return shared_end_ - reserved_shared_memory(module_.architecture);
    const std::map<std::string_view, backend::Dim3> vectors{
        {"%tid", lane.thread}, {"%ctaid", block_}, {"%ntid", launch_.block}, {"%nctaid", launch_.grid}};
    const auto found = vectors.find(name.substr(0, name.find('.')));
    if (found == vectors.end()) return garbage;
    if (name.ends_with(".x")) return found->second.x;
    return name.ends_with(".y") ? found->second.y : found->second.z;
}

std::uint64_t PtxInterpreter::value_of(std::string_view operand, Lane& lane) {
    Frame& frame = lane.frames.back();
    if (operand.starts_with('!')) return value_of(operand.substr(1), lane) ^ 1;
    if (const auto found = frame.registers.find(operand); found != frame.registers.end()) return found->second;
    if (operand.starts_with('%')) return special_register(operand, lane);
    if (operand == "WARP_SZ") return 32;
    if (is_one_of(operand.substr(0, 2), {"0f", "0d", "0X"}))
        return mi::to_number<std::uint64_t>(operand.substr(2, operand.find('U') - 2), 16).value_or(garbage);
    if (const std::optional<std::uint64_t> number = integer_in(operand)) return *number;
    if (const std::size_t times = operand.find('*'); times != std::string_view::npos)
        return value_of(mi::trim(operand.substr(0, times)), lane) * value_of(mi::trim(operand.substr(times + 1)), lane);
    if (operand.starts_with("1 << ")) return std::uint64_t{1} << value_of(operand.substr(5), lane);
    if (const auto found = addresses_.find(operand); found != addresses_.end()) return found->second;
    // The parameters of a call are declared only inside its braces.
    const auto [found, is_new] = frame.addresses.try_emplace(operand, local_window + frame.stack_end);
    if (is_new) frame.stack_end += parameter_room;
    return found->second;
}

}  // namespace gpudap::test
