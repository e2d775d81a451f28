// The panel's page alone, on constructed grids that are larger than any GPU holds at once.
import { expect, test } from "vitest";
import { useBarePanel } from "../support/bare-panel";
import { acrossOf, at, kernelOf, npyOf, ready, stopIn, withBuffer } from "../support/constructed";
import { framesWhileKeyRepeats, report } from "./timing";

const panel = useBarePanel();
const LINES = 40;

/** The worst case for the ranges: each block's halves are at two lines, and no neighbour shares them. */
function scattered(kernel) {
    const [blockCount] = kernel.gridDim;
    const blocksAt = (line) =>
        Array.from({ length: Math.ceil((blockCount - line) / LINES) }, (_, turn) => [
            line + turn * LINES,
            line + turn * LINES,
        ]);
    const places = Array.from({ length: LINES }, (_, line) => {
        const groups = [
            { blocks: blocksAt(line), threads: [[0, 63]] },
            { blocks: blocksAt((line + 1) % LINES), threads: [[64, 127]] },
        ];
        return { ...at(line + 1), threadCount: 64 * (groups[0].blocks.length + groups[1].blocks.length), groups };
    });
    return ready([{ ...kernel, residentBlocks: [[0, blockCount - 1]], threadCount: blockCount * 128, places }]);
}

/** From a new state to the frame after the one that shows it. */
function timeDrawing(state, npy = undefined) {
    return panel.frame.evaluate(
        async ([json, base64]) => {
            const bytes = base64 && Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
            const times = [];
            for (let run = 0; run < 9; run++) {
                const data = JSON.parse(json);
                if (bytes) data.buffer.value.npy = bytes;
                await new Promise(requestAnimationFrame);
                const start = performance.now();
                window.dispatchEvent(new MessageEvent("message", { data }));
                await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
                times.push(performance.now() - start);
            }
            return times;
        },
        [JSON.stringify(state), npy && Buffer.from(npy).toString("base64")],
    );
}

test("a million threads at 40 lines", async () => {
    const kernel = kernelOf([8192, 1, 1], [128, 1, 1]);
    report("Draw", await timeDrawing(stopIn(kernel, { kernels: scattered(kernel) })));
    expect(await panel.text("Grid")).toContain("1,048,576 threads");
    report("Frames, moving over blocks", await framesWhileKeyRepeats(panel.section("Grid").getByRole("application")));
});

test("a billion threads, and a block of 1,024 coloured by value", async () => {
    const kernel = kernelOf([1024, 1024, 1], [1024, 1, 1]);
    const colouring = ready(
        acrossOf(
            kernel,
            Array.from({ length: 1024 }, (_, thread) => Math.sin(thread / 20)),
        ),
    );
    report(
        "Draw",
        await timeDrawing(stopIn(kernel, { colouring, choices: { colourBy: "x", watches: [], buffer: null } })),
    );
    expect(await panel.text("Grid")).toContain("1,073,741,824 threads");
    report("Frames, moving over lanes", await framesWhileKeyRepeats(panel.frame.locator(".lanes")));
});

test("a buffer of four million floats", async () => {
    const count = 1 << 22;
    const npy = npyOf(
        Float32Array.from({ length: count }, (_, index) =>
            index === 1_234_567 ? NaN : Math.sin((index % 2048) / 200) * (index >> 11),
        ),
    );
    report(
        "Draw",
        await timeDrawing(
            stopIn(kernelOf([1, 1, 1], [32, 1, 1]), withBuffer({ expression: "p", count, type: "float" })),
            npy,
        ),
    );
    expect(await panel.text("Buffer")).toContain("1 NaN");
    report(
        "Frames, moving over the buffer",
        await framesWhileKeyRepeats(panel.section("Buffer").getByRole("application")),
    );
});
