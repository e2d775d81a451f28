import { existsSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { Inspector } from "../../src/gpu/inspector";
import { FOCUS_THREAD_ID } from "../../src/shared/protocol";

/** An inspector whose every request waits until the test answers it. */
function session(wishes = {}) {
    const interest = {
        showsPanel: true,
        showsThreadCounts: true,
        choices: { colourBy: "", watches: ["x"], buffer: null },
        ...wishes,
    };
    const waiting = [];
    const asked = [];
    const inspector = new Inspector(
        (name, given) =>
            new Promise((resolve, reject) => {
                asked.push(name);
                waiting.push({ name, given, resolve, reject });
            }),
        () => state(),
    );
    const state = () => inspector.inspect(interest);
    const hear = (message) => inspector.run.hearAdapter(message) && state();
    const event = (name, body) => hear({ type: "event", event: name, body });
    const response = (command, more) => hear({ type: "response", command, success: true, ...more });
    const showStack = (stackFrames, threadId = FOCUS_THREAD_ID, startFrame = 0) => {
        inspector.run.hearEditor({ seq: 1, command: "stackTrace", arguments: { threadId, startFrame } });
        response("stackTrace", { request_seq: 1, body: { stackFrames } });
    };
    const select = (frameId, threadId = FOCUS_THREAD_ID) => {
        interest.selectedFrame = { threadId, frameId };
        state();
    };
    const showFrame = (frameId, threadId = FOCUS_THREAD_ID) => {
        showStack([{ id: frameId, name: "k" }], threadId);
        select(frameId, threadId);
    };
    const stop = (frameId, reason = "breakpoint") => {
        event("thread", { threadId: FOCUS_THREAD_ID, reason: "started" });
        event("stopped", { reason });
        showFrame(frameId);
    };
    const answer = async (body) => {
        const request = waiting.shift();
        if (body instanceof Error) request.reject(body);
        else request.resolve(body ?? { kernels: [], given: request.given });
        await new Promise(setImmediate);
    };
    const answerUntil = async (name) => {
        while (waiting.length > 0 && waiting[0].name !== name) await answer();
    };
    const editor = { showStack, select, showFrame };
    return { inspector, interest, waiting, asked, state, event, response, stop, answer, answerUntil, ...editor };
}

test("nothing is asked before the editor has its stack, and then one thing at a time", async () => {
    const { event, showFrame, asked, answerUntil } = session();
    event("thread", { threadId: FOCUS_THREAD_ID, reason: "started" });
    event("stopped", { reason: "exception" });
    expect(asked).toEqual([]);
    showFrame(1);
    expect(asked).toEqual(["gpu/focus"]);
    await answerUntil();
    expect(asked).toEqual(["gpu/focus", "gpu/why", "gpu/where", "gpu/warps", "gpu/across"]);
});

test.each([
    ["a step", ({ response, stop }) => (response("next"), stop(2))],
    [
        "a move of the focus",
        ({ event, showFrame }) => (event("invalidated", { areas: ["threads", "stacks", "variables"] }), showFrame(2)),
    ],
    ["another frame", ({ showFrame }) => showFrame(2)],
    ["an assignment", ({ response }) => response("setVariable")],
    [
        "a console command",
        ({ inspector, response }) => {
            inspector.run.hearEditor({ seq: 9, type: "request", command: "evaluate", arguments: { context: "repl" } });
            response("evaluate", { request_seq: 9 });
        },
    ],
])("an answer from before %s is never shown", async (_, happen) => {
    const debug = session();
    debug.stop(1);
    await debug.answerUntil("gpu/across");
    happen(debug);
    await debug.answer("stale");
    expect(debug.state().watches[0].reading).toEqual({ state: "pending" });
    await debug.answerUntil("gpu/across");
    await debug.answer("fresh");
    expect(debug.state().watches[0].reading).toEqual({ state: "ready", value: "fresh" });
});

test("a resume drops all readings, and a refused one drops none", async () => {
    const { stop, answerUntil, response, state, event } = session();
    stop(1);
    await answerUntil();
    response("continue", { success: false });
    expect(state()).toMatchObject({ phase: "stopped", block: { state: "ready" } });
    response("continue");
    expect(state()).toMatchObject({
        phase: "running",
        focus: null,
        kernels: null,
        block: null,
        watches: [{ reading: null }],
    });
    event("exited");
    expect(state().phase).toBe("idle");
});

test("a move of the focus does not count the threads again, or use the old frame", async () => {
    const { stop, answerUntil, event, asked } = session();
    stop(1);
    await answerUntil();
    asked.length = 0;
    event("invalidated", { areas: ["threads", "stacks", "variables"] });
    await answerUntil();
    expect(asked).toEqual(["gpu/focus", "gpu/warps"]);
});

test("a change of variables reads the values again, in the same frame", async () => {
    const { stop, answerUntil, event, asked } = session();
    stop(1);
    await answerUntil();
    asked.length = 0;
    event("invalidated", { areas: ["variables"] });
    await answerUntil();
    expect(asked).toEqual(["gpu/across"]);
});

test("a stop on the host does not ask for the focus, which would create one", async () => {
    const { event, showFrame, answerUntil, asked } = session();
    event("stopped", { reason: "breakpoint" });
    showFrame(1, 1);
    await answerUntil();
    expect(asked).toEqual(["gpu/where"]);
});

test("the frame of another thread is not used for the focused warp", async () => {
    const { stop, showFrame, answerUntil, state } = session();
    stop(1);
    await answerUntil();
    expect(state().watches[0].reading.value.given.frameId).toBe(1);
    showFrame(2, FOCUS_THREAD_ID + 1);
    await answerUntil();
    expect(state().watches[0].reading.value.given).toEqual({ expression: "x", unit: "warp" });
    expect(state().showsOtherThread).toBe(true);
});

test("with the panel hidden and the counts off, only the focus is read", async () => {
    const { stop, answerUntil, asked } = session({ showsPanel: false, showsThreadCounts: false });
    stop(1, "exception");
    await answerUntil();
    expect(asked).toEqual(["gpu/focus"]);
});

test("a refusal to move is shown until the next stop", async () => {
    const { inspector, stop, answer, answerUntil, state } = session();
    stop(1);
    await answerUntil();
    inspector.moveFocus({ block: [9] });
    await answer(new Error("Not resident."));
    expect(state().refusal).toBe("Not resident.");
    stop(2);
    expect(state().refusal).toBeNull();
});

test("a large buffer is read only on request, and leaves no file", async () => {
    const { inspector, interest, stop, answer, answerUntil, waiting, state } = session();
    interest.choices.buffer = { expression: "p", count: 1 << 20 };
    stop(1);
    await answerUntil();
    expect(state().buffer).toBeNull();
    inspector.requestBuffer(interest);
    state();
    await expect.poll(() => waiting[0]?.name).toBe("gpu/dump");
    const { path } = waiting[0].given;
    writeFileSync(path, "\x01\x02");
    await answer({ type: "char", count: 1 << 20 });
    await expect.poll(() => state().buffer.value?.npy).toEqual(new Uint8Array([1, 2]));
    expect(existsSync(dirname(path))).toBe(false);
    stop(2);
    expect(state().buffer).toBeNull();
});

test("an array's size is not known beforehand, so the adapter is told how much it may read", async () => {
    const { inspector, interest, stop, answer, answerUntil, waiting, state } = session({
        choices: { colourBy: "", watches: [], buffer: { expression: "matrix" } },
    });
    const answerDump = async (limit, count) => {
        await expect.poll(() => waiting[0]?.given).toMatchObject({ expression: "matrix", count: undefined, limit });
        await answer({ type: "float", count });
        await expect.poll(() => state().buffer.state).not.toBe("pending");
        return state().buffer;
    };
    stop(1);
    await answerUntil("gpu/dump");
    expect((await answerDump(1 << 16, 1e9)).message).toContain("It has 1,000,000,000 elements. Give a count");
    stop(2);
    await answerUntil("gpu/dump");
    expect((await answerDump(1 << 16, 1e6)).value).toEqual({ expression: "matrix", type: "float", count: 1e6 });
    inspector.requestBuffer(interest);
    state();
    expect((await answerDump(1 << 22, 1e6)).message).toContain("wrote no file");
});

describe("after a move of the focus", () => {
    const source = { path: "/src/k.cu" };
    let nextId = 10;
    const stackOf = (...names) =>
        names.map((name) => ({ id: nextId++, name, source: name.startsWith("__") ? undefined : source }));

    /** Does what VS Code does, which is to select the first frame with a source. Returns the function that is read. */
    async function arrive(debug, event, stack) {
        debug.event(event, { reason: "breakpoint", areas: ["threads", "stacks", "variables"] });
        debug.showStack(stack.slice(0, 1));
        debug.showStack(stack.slice(1), FOCUS_THREAD_ID, 1);
        debug.select(stack.find((frame) => frame.source).id);
        return functionRead(debug, stack);
    }

    async function functionRead(debug, stack) {
        await debug.answerUntil("stackTrace");
        if (debug.waiting.length > 0) await debug.answer({ stackFrames: stack });
        await debug.answerUntil();
        return stack.find(({ id }) => id === debug.state().watches[0].reading.value.given.frameId).name;
    }

    async function stopInCaller() {
        const debug = session();
        const stack = stackOf("put", "scatter");
        debug.event("thread", { threadId: FOCUS_THREAD_ID, reason: "started" });
        await arrive(debug, "stopped", stack);
        debug.select(stack[1].id);
        return debug;
    }

    test("expressions stay in their function, at whatever depth, even past a thread that is not in it", async () => {
        const debug = await stopInCaller();
        expect(await arrive(debug, "invalidated", stackOf("__fence", "put", "scatter"))).toBe("scatter");
        expect(debug.state().keptFunction).toEqual({ name: "scatter", selected: "put" });
        expect(await arrive(debug, "invalidated", stackOf("other"))).toBe("other");
        expect(debug.state().keptFunction).toBeNull();
        expect(await arrive(debug, "invalidated", stackOf("put", "scatter"))).toBe("scatter");
    });

    test("a click in Call Stack, the panel's button and a new stop each choose anew", async () => {
        const debug = await stopInCaller();
        const stack = stackOf("put", "helper", "scatter");
        await arrive(debug, "invalidated", stack);
        for (const frame of [stack[1], stack[0]]) {
            debug.select(frame.id);
            expect(await functionRead(debug, stack)).toBe(frame.name);
        }
        debug.select(stack[2].id);
        const next = stackOf("put", "scatter");
        expect(await arrive(debug, "invalidated", next)).toBe("scatter");
        debug.inspector.useSelectedFrame();
        expect(await functionRead(debug, next)).toBe("put");
        debug.select(next[1].id);
        expect(await arrive(debug, "stopped", stackOf("put", "scatter"))).toBe("put");
    });
});

test.each([true, false])("a write that may be past (%s) is looked for from the start", async (needsRestart) => {
    const buffer = { expression: "out", count: 64 };
    const { inspector, stop, waiting, asked } = session({ choices: { colourBy: "", watches: [], buffer } });
    let restarts = 0;
    const restart = async () => ++restarts;
    await expect(inspector.stopAtWrite(5, restart)).rejects.toThrow("Stop the program");
    stop(7);
    void inspector.stopAtWrite(5, restart);
    expect(waiting.at(-1)).toMatchObject({ name: "gpu/watch", given: { ...buffer, index: 5, frameId: 7 } });
    waiting.at(-1).resolve({ needsRestart });
    await new Promise(setImmediate);
    expect([restarts, asked.includes("gpu/continue")]).toEqual(needsRestart ? [1, false] : [0, true]);
});
