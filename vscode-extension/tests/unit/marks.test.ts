import { expect, test } from "vitest";
import { countThreadsByLine } from "../../src/gpu/line-counts";
import { gridCells, suspectCells } from "../../src/webview/model/grid-cells";
import { tagPlaces } from "../../src/webview/model/places";
import { suspectsIn } from "../../src/webview/model/suspects";
import { showValues } from "../../src/webview/model/values";
import { acrossOf, at, kernelOf, stopIn } from "../support/constructed";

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
    expect(suspectsIn(kernel, { ...fault, confidence: "certain" })).toEqual([
        { blocks: [[5, 5]], threads: [[70, 71]], label: "at fault" },
    ]);
    expect(suspectsIn(kernel, { ...fault, confidence: "guess" })[0].label).toBe("at fault, as a guess");
    expect(suspectsIn(kernel, { ...fault, confidence: "unknown" })).toMatchObject([
        { threads: [[64, 127]], label: "in the warp that faulted" },
    ]);
    expect(suspectsIn({ device: 0, kernel: 1 }, fault)).toEqual([]);
    expect(suspectsIn(kernel, { ...fault, warpExited: true })).toEqual([]);
});

test("every block with a cause of the wait, or with another fault, is marked", () => {
    const thread = { device: 0, kernel: 0, block: [1, 1, 0], thread: [64, 0, 0] };
    const groups = [
        { blocks: [[1, 2]], threads: [[0, 0]] },
        { blocks: [[7, 7]], threads: [[64, 95]] },
    ];
    const marked = (diagnosis) => [
        ...suspectCells(
            gridCells(stopIn(kernel).kernels.value[0]),
            suspectsIn(kernel, { kernel, thread, ...diagnosis }),
        ),
    ];
    const waits = [
        { kind: "poll", groups },
        { kind: "blockBarrier", groups: [{ blocks: [[0, 0]], threads: [[0, 0]] }] },
    ];
    expect(marked({ waits })).toEqual([1, 2, 7].map((block) => [block, "polling memory"]));
    expect(marked({ culprits: [[64, 64]], otherFaults: [{ ...at(9), groups }] })).toEqual([
        [5, "at fault"],
        ...[1, 2, 7].map((block) => [block, "in another warp that faulted at k.cu:9"]),
    ]);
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
