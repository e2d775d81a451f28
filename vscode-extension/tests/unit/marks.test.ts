import { expect, test } from "vitest";
import { countThreadsByLine } from "../../src/gpu/line-counts";
import { tagPlaces } from "../../src/webview/model/places";
import { suspectsIn } from "../../src/webview/model/suspects";
import { showValues } from "../../src/webview/model/values";
import { acrossOf, at, kernelOf } from "../support/constructed";

const kernel = kernelOf([4, 2, 1], [128, 1, 1], { warpSize: 64 });

test("an outlier does not flatten the scale", () => {
    const { byThread, ends } = showValues(acrossOf(kernel, [10, 20, 1e12, 30], { outliers: [[2, 2]] }));
    expect([...byThread.values()].map(({ level, oddity }) => oddity ?? level)).toEqual([0, 0.5, "outlier", 1]);
    expect(ends).toEqual(["10", "30"]);
});

test("letters go in the order of the source, and never run out", () => {
    const tagOf = tagPlaces([{ function: "f" }, ...Array.from({ length: 27 }, (_, index) => at(27 - index))]);
    expect([at(1), at(10), at(27), { function: "f" }, at(1, "late.cu")].map((place) => tagOf(place).letter)).toEqual([
        "A",
        "J",
        "AA",
        "AB",
        "AC",
    ]);
});

test("a thread is blamed no more surely than the diagnosis blames it", () => {
    const fault = {
        kind: "fault",
        kernel,
        thread: { device: 0, kernel: 0, block: [1, 1, 0], thread: [70, 0, 0] },
        culprits: [[70, 71]],
    };
    expect(suspectsIn(kernel, { ...fault, confidence: "certain" })).toEqual({
        block: 5,
        threads: [[70, 71]],
        label: "at fault",
    });
    expect(suspectsIn(kernel, { ...fault, confidence: "guess" }).label).toBe("at fault, as a guess");
    expect(suspectsIn(kernel, { ...fault, confidence: "unknown" })).toMatchObject({
        threads: [[64, 127]],
        label: "in the warp that faulted",
    });
    expect(suspectsIn({ device: 0, kernel: 1 }, fault)).toBeUndefined();
});

test("a wait marks all its likeliest causes in the block, and an exited warp marks nobody", () => {
    const thread = { device: 0, kernel: 0, block: [1, 1, 0], thread: [64, 0, 0] };
    const groups = [
        { blocks: [[0, 4]], threads: [[0, 0]] },
        { blocks: [[5, 5]], threads: [[64, 95]] },
    ];
    const waits = [
        { kind: "poll", groups },
        { kind: "blockBarrier", groups: [] },
    ];
    expect(suspectsIn(kernel, { kind: "barrier", kernel, thread, waits })).toEqual({
        block: 5,
        threads: [[64, 95]],
        label: "polling memory",
    });
    expect(suspectsIn(kernel, { kind: "fault", kernel, thread, warpExited: true })).toBeUndefined();
});

test("a line's count adds up the kernels, and keeps to the very file", () => {
    const kernels = [
        {
            places: [
                { ...at(3), threadCount: 5 },
                { ...at(3, "other.cu"), threadCount: 9 },
            ],
        },
        { places: [{ ...at(3), threadCount: 2 }] },
        {},
    ];
    expect([...countThreadsByLine(kernels, "/src/k.cu", false)]).toEqual([[3, 7]]);
    expect([...countThreadsByLine(kernels, "/src/k.cu", true)]).toEqual([]);
});
