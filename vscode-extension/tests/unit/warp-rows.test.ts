// The warps table, on constructed grids.
import { expect, test } from "vitest";
import { COLUMNS, filterRows, sortRows } from "../../src/webview/model/warp-columns";
import { MOST_WARP_ROWS, warpRows } from "../../src/webview/model/warp-rows";
import { at, kernelOf, stopIn } from "../support/constructed";

const group = (blocks, ...threads) => ({ blocks: [blocks], threads });
const census = {
    ...kernelOf([2, 2, 1], [72, 1, 1]),
    residentBlocks: [[1, 2]],
    places: [
        { ...at(16), groups: [group([1, 1], [0, 71]), group([2, 2], [0, 32], [34, 59])] },
        { ...at(160), groups: [group([2, 2], [33, 33])] },
    ],
};
const thread = { device: 0, kernel: 0, block: [0, 1, 0], thread: [33, 0, 0] };
const waits = [
    { kind: "poll", kernel: 0, groups: [group([2, 2], [33, 33])] },
    { kind: "blockBarrier", kernel: 0, groups: [group([2, 2], [0, 32])] },
];
const { rows } = warpRows([census], { kind: "barrier", kernel: census, thread, waits });
const names = (chosen) => chosen.map(({ block, warp }) => `${block}.${warp}`).join(" ");

test("each resident warp has its lanes, lines and state, and one that has exited has no row", () => {
    expect(rows.map((row) => Object.values(COLUMNS).map(({ text }) => text(row)))).toEqual([
        ["k", "(1,0,0)", "0", "32", "k.cu:16", ""],
        ["k", "(1,0,0)", "1", "32", "k.cu:16", ""],
        ["k", "(1,0,0)", "2", "8", "k.cu:16", ""],
        ["k", "(0,1,0)", "0", "32", "k.cu:16", "waiting at a barrier"],
        ["k", "(0,1,0)", "1", "28", "k.cu:16 (27), k.cu:160 (1)", "polling memory"],
    ]);
    expect(rows.map((row) => row.thread)).toEqual([0, 32, 64, 0, 33]);
    expect(warpRows([census], undefined).rows[4]).toMatchObject({ state: "divergent", thread: 32, isSuspect: false });
});

test.each([
    ["", "1.0 1.1 1.2 2.0 2.1"],
    ["block 0,1", "2.0 2.1"],
    ["Block (1,0,0) warp 0,2", "1.0 1.2"],
    ["-lanes 32", "1.2 2.1"],
    ["k.cu:160", "2.1"],
    ["-k.cu:16", ""],
    ["60", ""],
    ["16 -barrier -poll", "1.0 1.1 1.2"],
    ["k.(", ""],
])("the filter %j keeps %j", (filter, kept) => {
    expect(names(filterRows(rows, filter))).toBe(kept);
});

test("a sort goes by number, puts suspects first, and keeps the grid's order among equals", () => {
    expect(names(sortRows(rows, { column: "Lanes", isDescending: false }))).toBe("1.2 2.1 1.0 1.1 2.0");
    expect(names(sortRows(rows, { column: "Warp", isDescending: true }))).toBe("1.2 1.1 2.1 1.0 2.0");
    expect(names(sortRows(rows, { column: "State", isDescending: false }))).toBe("2.1 2.0 1.0 1.1 1.2");
});

test("the work does not grow with the grid", () => {
    const huge = warpRows(stopIn(kernelOf([1024, 1024, 1], [1024, 1, 1])).kernels.value, undefined);
    expect([huge.rows.length, huge.isWhole]).toEqual([MOST_WARP_ROWS, false]);
});
