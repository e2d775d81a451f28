import { expect, test } from "vitest";
import { parseCoordinates } from "../../src/gpu/coordinates";
import { asPlainText } from "../../src/shared/wording";
import { moveCursor } from "../../src/webview/model/cursor";

test("coordinates are read as the gpu commands take them", () => {
    expect(parseCoordinates(" Block 2, 1 thread (37,0,0) ")).toEqual({ block: [2, 1], thread: [37, 0, 0] });
    expect(parseCoordinates("device 1 kernel 4 warp 0 lane 63")).toEqual({ device: 1, kernel: 4, warp: 0, lane: 63 });
});

test.each([
    "",
    "5",
    "block",
    "block -1",
    "block (1",
    "block 1,2,3,4",
    "lane 1,2",
    "block 1 block 2",
    "thread 1 warp 0",
    "block 1 x",
])("%j is not coordinates", (text) => expect(parseCoordinates(text)).toBeUndefined());

test.each([
    ["ArrowRight", 3, 4],
    ["ArrowLeft", 0, 0],
    ["ArrowUp", 2, 2],
    ["ArrowDown", 7, 9],
    ["ArrowDown", 8, 8],
    ["Home", 6, 4],
    ["End", 8, 9],
    ["PageUp", 9, 1],
    ["PageDown", 2, 6],
    ["Tab", 2, undefined],
])("among ten cells in rows of four, %s goes from %i to %s", (key, from, to) => {
    expect(moveCursor(key, from, 4, 10)).toBe(to);
});

test("a name that looks like an icon or a link reads the same, and is neither", () => {
    const name = "$(bug) [here](command:quit)";
    expect(asPlainText(name)).not.toMatch(/\$\(|\]\(/);
    expect(asPlainText(name).replaceAll("\u200b", "")).toBe(name);
});
