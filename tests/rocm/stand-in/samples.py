"""Models of fixtures/samples, line by line. A host model gets the debugger as `system`."""
from expressions import Pointer, SharedArray
from machine import Dim, Signal


def flat_index(t):
    return t.block.index.x * t.block.dispatch.block_dim.x + t.index.x


def weigh(t, s):
    v = t.enter("weigh", s=dict(s), weighted=0.0)
    yield t.at(13)
    v["weighted"] = s["value"] * 2
    yield t.at(14)
    return v["weighted"]


def reduce(t, source, out, n):
    v = t.enter("reduce", **{"in": source}, out=out, n=n, tile=SharedArray([0.0] * 128), tid=0, i=0, s=dict(value=0.0, origin=0), w=0.0)
    tile = Pointer(t.block.shared, 0, "float")
    yield t.at(19)
    tid = v["tid"] = t.index.x
    yield t.at(20)
    i = v["i"] = flat_index(t)
    yield t.at(21)
    v["s"] = dict(value=source[i], origin=i)
    yield t.at(22)
    v["w"] = yield from t.call(22, weigh(t, v["s"]))
    yield t.at(23)
    yield t.at(26 if tid % 2 else 24)
    v["w"] += -1 if tid % 2 else 1
    yield t.at(28)
    tile[tid] = v["w"]
    yield from t.barrier(29)
    yield t.at(30)
    if i == 0:
        t.block.dispatch.system.write(f"first tile value {tile[0]:g}\n")
    for stride in () if t.block.dispatch.is_hollow else (64, 32, 16, 8, 4, 2, 1):
        v["stride"] = stride
        yield t.at(32)
        if tid < stride:
            tile[tid] += tile[tid + stride]
        yield from t.barrier(33)
    yield t.at(35)
    if tid == 0:
        out[t.block.index.x] = tile[0]
    yield t.at(36)


def reduce_main(t, system, blocks="4"):
    v = t.enter("main", blocks=int(blocks), n=int(blocks) * 128)
    yield t.at(39)
    v["in"], v["out"] = system.memory.allocate(v["n"], "float"), system.memory.allocate(v["blocks"], "float")
    for i in range(min(v["n"], 4096)):
        v["in"][i] = 0.5 * i
    yield t.at(47)
    system.launch(reduce, Dim(v["blocks"]), Dim(128), v["in"], v["out"], v["n"])
    yield from system.synchronise(49)
    yield t.at(50)
    system.write(f"block 0 sums to {v['out'][0]:g} (hipSuccess)\n")


def write_global(t, data, stride):
    v = t.enter("write_global", data=data, stride=stride, i=flat_index(t))
    yield t.at(8)
    v["index"] = v["i"] * stride if v["i"] == 197 else v["i"]
    yield t.at(9)
    yield from t.store(9, data + v["index"], 1.0)


def assert_fail(t):
    t.enter("__assert_fail")
    yield t.at(836, 0, "s_trap 2")
    raise Signal("SIGABRT", "Aborted")


def check(t, limit):
    v = t.enter("check", limit=limit, i=flat_index(t))
    yield t.at(31)
    if v["i"] == limit:
        yield from t.call(31, assert_fail(t))
    yield from t.barrier(32)


def wait_forever(t, flag):
    t.enter("wait_forever", flag=flag)
    yield t.at(36)
    if t.index.x == 33:
        yield from t.poll(37, flag)
    yield from t.barrier(39)


def faults_main(t, system, mode="global"):
    data = t.enter("main", data=system.memory.allocate(256, "float"))["data"]
    yield t.at(49)
    if mode == "global":
        system.launch(write_global, Dim(4), Dim(64), data, 1 << 28)
    if mode == "assert":
        system.launch(check, Dim(4), Dim(64), 133)
    if mode == "hang":
        system.launch(wait_forever, Dim(2), Dim(64), data)
    if mode == "config":
        yield from system.refuse_call(57)
    yield from system.synchronise(61)
    system.exit_code = int(mode == "config")


def spin(t, stop):
    v = t.enter("spin", stop=stop, lap=0)
    yield t.at(5)
    while stop[0] == 0:
        yield t.at(7)
        v["lap"] += 1
        yield t.at(8)


def spin_main(t, system):
    stop = t.enter("main", stop=system.memory.allocate(1, "int"))["stop"]
    yield t.at(15)
    system.launch(spin, Dim(1), Dim(32), stop)
    system.write("spinning\n")
    yield t.at(20)
    yield from system.synchronise(20)


def flat(t, n):
    v = t.enter("flat", n=n, i=flat_index(t), scrambled=0, folded=0)
    i = v["i"]
    yield t.at(8)
    if i < n:
        v.update(scrambled=i * i % 1009, folded=i + i // 300 * (700 - 2 * i))
        yield t.at(11)


def looping(t, passes):
    v = t.enter("looping", passes=passes, i=flat_index(t), sum=0, **{"pass": 0})
    yield t.at(16)
    for v["pass"] in range(passes):
        yield t.at(17)
        yield t.at(18)
        v["sum"] += v["i"] + v["pass"]
    yield t.at(20)


def search_main(t, system, mode):
    t.enter("main")
    yield t.at(107)
    if mode == "flat":
        system.launch(flat, Dim(300), Dim(2), 590, most_resident=132)
    if mode == "loop":
        system.launch(looping, Dim(2), Dim(40), 3)
    yield from system.synchronise(125)


def twice(t, value):
    v = t.enter("twice", value=value, doubled=2 * value)
    yield t.at(11)
    return v["doubled"]


def label(t, block, thread):
    v = t.enter("label", block=block, thread=thread, scaled=0)
    yield t.at(15)
    v["scaled"] = yield from t.call(15, twice(t, block))
    yield t.at(16)
    return 500 * v["scaled"] + thread


def fill(t, labels):
    block, thread = t.block.index.y * 3 + t.block.index.x, (t.index.z * 4 + t.index.y) * 5 + t.index.x
    v = t.enter("fill", labels=labels, block=block, thread=thread, cell=dict(corners=[block, thread, 10000 * block + thread], weight=0.5), mine=0)
    yield from t.barrier(24)
    yield t.at(26)
    v["mine"] = yield from t.call(26, label(t, block, thread))
    yield t.at(27)
    labels[40 * block + thread] = v["mine"]


def shapes_main(t, system):
    v = t.enter("main", labels=system.memory.allocate(240, "int"), last=0)
    yield t.at(35)
    yield t.at(37)
    system.launch(fill, Dim(3, 2), Dim(5, 4, 2), v["labels"])
    yield t.at(38)
    yield from system.synchronise(38)
    v["last"] = v["labels"][239]
    yield t.at(41)
    system.exit_code = 10


# For each program: its host model, and for each function its first line, its last, its first with code, and its variables.
PROGRAMS = {
    "reduce": (reduce_main, {"weigh": (12, 15, 13, "s weighted"), "reduce": (17, 36, 19, "in out n tid i s w stride"), "main": (38, 52, 39, "blocks n")}),
    "faults": (faults_main, {"write_global": (6, 10, 8, "i index"), "check": (25, 33, 31, "i"), "wait_forever": (35, 40, 36, ""),
                             "main": (48, 64, 49, ""), "__assert_fail": (836, 836, 836, "")}),
    "spin": (spin_main, {"spin": (4, 10, 5, "lap"), "main": (12, 21, 15, "")}),
    "search": (search_main, {"flat": (6, 12, 8, "n i scrambled folded"), "looping": (14, 21, 16, "i sum pass"), "main": (104, 128, 107, "")}),
    "shapes": (shapes_main, {"twice": (9, 12, 11, "value doubled"), "label": (14, 17, 15, "block thread scaled"),
                             "fill": (19, 31, 24, "block thread mine"), "main": (33, 43, 35, "")}),
}
