"""Runs a program under breakpoints, as gdb does in all-stop mode, and prints what rocgdb would."""
import itertools
import json
import os
import sys

from expressions import Memory, Refusal, evaluate, names_in
from machine import Code, Dispatch, Frame, Signal, Thread
from samples import PROGRAMS

WAVE_SIZE = int(os.environ.get("STAND_IN_WAVE_SIZE", "32"))
QUIRKS = os.environ.get("STAND_IN_QUIRKS", "").split()
HOST_THREADS = (1, 2)
# How far other waves get for each move of one that is stepped.
HEAD_START = 50


def spell(value):
    if isinstance(value, dict):
        return "{" + fields(value) + "}"
    return "[" + ",".join(map(spell, value)) + "]" if isinstance(value, list) else json.dumps(str(value))


def fields(results):
    return ",".join(f"{name if 'asm_' in name else name.replace('_', '-')}={spell(value)}" for name, value in results.items() if value is not None)


def say(record, **results):
    sys.stdout.write(",".join(filter(None, [record, fields(results)])) + "\n")


def ranges(lanes):
    runs = [[lane for _, lane in run] for _, run in itertools.groupby(enumerate(lanes), lambda pair: pair[1] - pair[0])]
    return " ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


class Breakpoint:
    def __init__(self, number, line, enabled, temporary=False):
        self.number, self.line, self.enabled, self.temporary = number, line, enabled, temporary
        self.condition, self.times, self.ignore, self.is_by_name = None, 0, 0, False


class Runner:
    def __init__(self, terminal):
        self.terminal, self.memory = terminal, Memory(0x7FFEE5C00000)
        self.breakpoints, self.waves, self.ids = {}, {}, itertools.count(7)
        self.host = self.dispatch = self.step = self.host_event = None
        self.is_running = self.is_loaded = self.catches_errors = self.prints_threads = self.runs_until_stopped = False
        self.exit_code, self.selected = 0, 1

    def load(self, path):
        self.source = path + ".cu"
        self.main, self.functions = PROGRAMS[os.path.basename(path)]
        self.code = Code(self.functions)

    # What a host model calls.
    def write(self, text):
        with open(self.terminal, "w") as terminal:
            terminal.write(text)

    def launch(self, model, grid_dim, block_dim, *arguments, **limits):
        self.dispatch = Dispatch(self.code, model.__name__, model, grid_dim, block_dim, arguments, **limits)
        self.dispatch.system, self.is_loaded = self, True
        say("=library-loaded", id="code_object_2", target_name="code_object_2", host_name="memory://1#offset=0x1000&size=39720")
        for breakpoint in self.breakpoints.values():
            say("=breakpoint-modified", bkpt=self.describe(breakpoint))
        self.admit()

    def synchronise(self, line):
        while self.dispatch:
            yield [Frame("hipDeviceSynchronize", None, 0x7FFFF5A590CB, {})] + self.host.at(line, 3)

    def refuse_call(self, line):
        self.host_event = "hiperr" if self.catches_errors else None
        yield [Frame(name, None, 0x7FFFF5A50000, {}) for name in ("__hipOnError", "hipLaunchKernel")] + self.host.at(line, 3)

    def admit(self):
        self.dispatch.refill(WAVE_SIZE)
        for block in self.dispatch.blocks:
            for wave in block.waves:
                if wave.id is None:
                    wave.id = next(self.ids)
                    self.waves[wave.id] = wave
                    wave.event = "hit" if self.breakpoints_at(wave.stack) else None
                    say("=thread-created", id=wave.id, group_id="i1")
        if not self.dispatch.blocks:
            self.dispatch = None

    def location(self, breakpoint):
        """Until the GPU's code has loaded, a kernel's line slides to the next host function."""
        for function, (_, last, first_code, _) in self.functions.items():
            if breakpoint.line <= last and (self.is_loaded or function == "main"):
                return function, max(breakpoint.line, first_code)
        return None

    def is_valid(self, breakpoint):
        return names_in(breakpoint.condition or "") <= set(self.functions[self.location(breakpoint)[0]][3].split())

    def describe(self, breakpoint):
        if breakpoint.is_by_name and not self.is_loaded:
            return dict(number=breakpoint.number, type="breakpoint", enabled="ny"[breakpoint.enabled], addr="<PENDING>")
        function, line = self.location(breakpoint)
        place = dict(number=f"{breakpoint.number}.1", enabled="y" if self.is_valid(breakpoint) else "N",
                     addr=hex(self.code.address(function, line)), func=function, fullname=self.source, line=line)
        return dict(number=breakpoint.number, type="breakpoint", disp="del" if breakpoint.temporary else "keep", enabled="ny"[breakpoint.enabled],
                    addr="<MULTIPLE>", cond=breakpoint.condition, times=breakpoint.times, locations=[place])

    def breakpoints_at(self, stack):
        return [each for each in self.breakpoints.values()
                if stack and each.enabled and (self.is_loaded or not each.is_by_name)
                and self.code.address(*self.location(each)) == stack[0].address and self.is_valid(each)]

    def frame(self, stack, level=0, on_gpu=True):
        frame = stack[level]
        file = "/opt/rocm/include/hip/amd_detail/amd_device_functions.h" if frame.function == "__assert_fail" else self.source
        architecture = "i386:x86-64" if not on_gpu else "amdgcn:gfx90a" if WAVE_SIZE == 64 else "amdgcn:gfx1101"
        return dict(level=level, addr=hex(frame.address), func=frame.function, args=[], fullname=frame.line and file, line=frame.line, arch=architecture)

    def start(self, arguments):
        say("=thread-group-started", id="i1", pid=os.getpid())
        for thread in HOST_THREADS:
            say("=thread-created", id=thread, group_id="i1")
            if thread > 1 and self.prints_threads:
                say('~"[New Thread 0x7ffff27ff6c0 (LWP 2)]\\n"')
        self.host = Thread(self.code)
        self.host.start(self.main(self.host, self, *arguments))
        self.host_event = "hit"

    def stop(self, wave, has_frame=True, **reason):
        self.is_running, self.step, self.selected = False, None, wave.id if wave else 1
        self.runs_until_stopped = False
        say("*stopped", **reason, frame=self.frame((wave or self.host).stack, 0, bool(wave)) if has_frame else None, thread_id=self.selected,
            lane_id=wave and wave.lane, stopped_threads="all")
        return True

    def report_hit(self, wave):
        lanes = {0: self.host} if not wave else {index: lane for index, lane in enumerate(wave.lanes) if wave.is_active(index)}
        stopping, met_any = [], set()
        for breakpoint in self.breakpoints_at((wave or self.host).stack):
            met = [index for index, lane in lanes.items() if evaluate(breakpoint.condition or "1", lane.stack[0].variables)]
            if met:
                breakpoint.times += 1
                say("=breakpoint-modified", bkpt=self.describe(breakpoint))
                if breakpoint.ignore == 0:
                    stopping.append(breakpoint)
                    met_any.update(met)
                breakpoint.ignore = max(breakpoint.ignore - 1, 0)
        if not stopping:
            return False
        if wave:
            wave.lane = min(met_any)
        if stopping[0].temporary:
            del self.breakpoints[stopping[0].number]
        return self.stop(wave, reason="breakpoint-hit", bkptno=stopping[0].number, hit_lanes=wave and ranges(sorted(met_any)))

    def report_event(self):
        event, self.host_event = self.host_event, None
        if event == "hiperr":
            say("=breakpoint-modified", bkpt=dict(number=99, type="catchpoint", enabled="y", what="catch hiperr", catch_type="hiperr", times=1))
            error = dict(hiperr_code=9, hiperr_name="hipErrorInvalidConfiguration", hiperr_text="invalid configuration argument")
            return self.stop(None, has_frame=False, bkptno=99, reason="breakpoint-hit", **({} if "unread-hiperr" in QUIRKS else error))
        if event and self.report_hit(None):
            return True
        for wave in self.waves.values():
            event, wave.event = wave.event, None
            if isinstance(event, Signal):
                wave.lane, self.is_doomed = wave.lanes.index(wave.running[0]), True
                return self.stop(wave, reason="signal-received", signal_name=event.args[0], signal_meaning=event.args[1])
            if event and self.report_hit(wave):
                return True
        return False

    def move(self, wave):
        if wave.event or not wave.stack or wave.waits():
            return False
        wave.advance()
        if not wave.stack:
            del self.waves[wave.id]
            say("=thread-exited", id=wave.id, group_id="i1")
        elif not wave.event and self.breakpoints_at(wave.stack):
            wave.event = "hit"
        return True

    def has_arrived(self, motion, origin, stack):
        depth = len(stack) - len(origin)
        if motion == "finish" or depth < 0:
            return depth < 0
        moved = stack[0].address != origin[0].address if "instruction" in motion else (stack[0].line != origin[0].line or depth > 0)
        return moved and (depth == 0 or motion.startswith("step"))

    def end(self, **how):
        self.is_running = False
        say("=thread-group-exited", id="i1")
        say("*stopped", **how)

    def run_a_little(self):
        if getattr(self, "is_doomed", False):
            return self.end(reason="exited-signalled", signal_name="SIGABRT")
        if self.runs_until_stopped or self.report_event():
            return None
        stepped, motion, origin = self.step or (None, None, None)
        for wave in list(self.waves.values()):
            for _ in range(HEAD_START if self.step and wave is not stepped else 1):
                if not self.move(wave):
                    break
        if stepped and not stepped.stack:
            # As gdb 18 does, or else as gdb 13.
            self.is_running = self.runs_until_stopped = "runs-on-after-exit" in QUIRKS
            self.step = None
            return say('~"Command aborted, thread exited.\\n"')
        if stepped and not stepped.event and stepped.is_active(stepped.lane) and not stepped.waits() and self.has_arrived(motion, origin, stepped.stack):
            return self.stop(stepped, reason="function-finished" if motion == "finish" else "end-stepping-range")
        if self.dispatch:
            self.admit()
        self.host.advance()
        if not self.host.stack:
            return self.end(reason="exited", exit_code=f"{self.exit_code:o}")
        self.host_event = self.host_event or "hit"
        if self.step and not stepped and self.has_arrived(motion, origin, self.host.stack):
            self.host_event = None
            self.stop(None, reason="end-stepping-range")
        return None

    def wave(self, thread):
        if thread not in self.waves and thread not in HOST_THREADS:
            raise Refusal(f"Thread ID {thread} not known.")
        return self.waves.get(thread)
