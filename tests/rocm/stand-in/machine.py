"""Lanes that run a model of a kernel, in waves that keep them in step."""
import itertools
from collections import namedtuple

from expressions import Memory, Refusal

Dim = namedtuple("Dim", "x y z", defaults=(1, 1))
Frame = namedtuple("Frame", "function line address variables")
CODE_START, FUNCTION_SIZE, LINE_SIZE = 0x7FFFF7DB0000, 0x1000, 16


class Signal(Exception):
    pass


def indices(size):
    return [Dim(x, y, z) for z, y, x in itertools.product(range(size.z), range(size.y), range(size.x))]


class Code:
    """`functions` gives the first and the last line of each."""

    def __init__(self, functions):
        self.functions, self.instructions = functions, {}

    def address(self, function, line):
        return CODE_START + list(self.functions).index(function) * FUNCTION_SIZE + (line - self.functions[function][0]) * LINE_SIZE

    def place(self, address):
        number, offset = divmod(address - CODE_START, FUNCTION_SIZE)
        if not 0 <= number < len(self.functions):
            raise Refusal(f"Cannot access memory at address {address:#x}")
        function = list(self.functions)[number]
        return function, self.functions[function][0] + offset // LINE_SIZE, offset


class Thread:
    """A model yields what `at` gives, before it does the work of that line."""

    def __init__(self, code, block=None, index=None):
        self.code, self.block, self.index, self.calls, self.stack, self.registers = code, block, index, [], [], {}

    def start(self, model):
        self.model = model
        self.advance()
        return self

    def advance(self):
        self.stack = next(self.model, [])

    def enter(self, function, **variables):
        self.calls.append(Frame(function, 0, 0, variables))
        return variables

    def at(self, line, part=0, instruction=None):
        address = self.code.address(self.calls[-1].function, line) + 4 * part
        self.calls[-1] = self.calls[-1]._replace(line=line, address=address)
        if instruction:
            self.code.instructions[address] = instruction
        return self.calls[::-1]

    def call(self, line, callee):
        self.at(line, 2)
        result = yield from callee
        self.calls.pop()
        self.returned = result
        yield self.at(line, 2)
        return result

    def barrier(self, line):
        yield self.at(line, 0, "s_barrier")
        yield self.at(line, 1)

    def store(self, line, pointer, value):
        self.registers.update(v4=pointer.address & 0xFFFFFFFF, v5=pointer.address >> 32)
        yield self.at(line, 1, "flat_store_dword v[4:5], v6")
        try:
            pointer[0] = value
        except Refusal as error:
            raise Signal("SIGSEGV", "Segmentation fault") from error

    def poll(self, line, pointer):
        self.registers.update(v4=pointer.address & 0xFFFFFFFF, v5=pointer.address >> 32)
        for part, instruction in enumerate(("flat_load_dword v0, v[4:5] glc", "v_cmp_eq_u32_e32 vcc, 0, v0", "s_cbranch_vccnz 65533")):
            self.at(line, part, instruction)
        while pointer[0] == 0:
            yield self.at(line, 1)

    def position(self):
        return [frame.address for frame in reversed(self.stack)]


class Wave:
    def __init__(self, block, number, lanes):
        self.block, self.number, self.lanes = block, number, lanes
        self.barriers = self.lane = 0
        self.id = self.event = None
        self.settle()

    def settle(self):
        alive = {id(lane): lane for lane in self.lanes if lane.stack}.values()
        first = min((lane.position() for lane in alive), default=None)
        self.running = [lane for lane in alive if lane.position() == first]
        self.stack = self.running[0].stack if self.running else []

    def is_active(self, lane):
        return lane < len(self.lanes) and self.lanes[lane] in self.running

    def waits(self):
        return any(other.stack and other.barriers < self.barriers for other in self.block.waves)

    def advance(self):
        self.barriers += self.running[0].code.instructions.get(self.stack[0].address) == "s_barrier"
        before = [lane.stack for lane in self.running]
        try:
            for lane in self.running:
                lane.advance()
        except Signal as signal:
            for lane, stack in zip(self.running, before):
                # With precise memory, a wave stops on the instruction after its access.
                lane.stack = [stack[0]._replace(address=stack[0].address + 4), *stack[1:]] if signal.args[0] == "SIGSEGV" else stack
            self.event = signal
        self.settle()


class Block:
    def __init__(self, dispatch, index, wave_size):
        self.dispatch, self.index, self.shared = dispatch, index, Memory(0)
        self.shared.allocate(2048, "int")
        places = indices(dispatch.block_dim)

        def new_lane(place):
            lane = Thread(dispatch.code, self, place)
            return lane.start(dispatch.model(lane, *dispatch.arguments))

        self.waves = []
        for first in range(0, len(places), wave_size):
            own = places[first:first + wave_size]
            # For thousands of waves, one lane stands for all of its wave.
            lanes = [new_lane(own[0])] * len(own) if dispatch.is_hollow else [new_lane(place) for place in own]
            self.waves.append(Wave(self, first // wave_size, lanes))


class Dispatch:
    def __init__(self, code, name, model, grid_dim, block_dim, arguments, most_resident=4096):
        self.code, self.name, self.model, self.arguments = code, name, model, arguments
        self.grid_dim, self.block_dim, self.most_resident = grid_dim, block_dim, most_resident
        self.unstarted, self.blocks = indices(grid_dim)[::-1], []
        self.is_hollow = grid_dim.x >= 1000

    def refill(self, wave_size):
        self.blocks = [block for block in self.blocks if any(wave.stack for wave in block.waves)]
        while self.unstarted and len(self.blocks) < self.most_resident:
            self.blocks.append(Block(self, self.unstarted.pop(), wave_size))
