// The panel's page on constructed data.
import { expect, test } from "vitest";
import { NO_CHOICES } from "../../src/shared/panel-state";
import { useBarePanel } from "../support/bare-panel";
import { acrossOf, at, blockOf, kernelOf, npyOf, ready, stopIn, withBuffer } from "../support/constructed";

const panel = useBarePanel();
const small = kernelOf([4, 1, 1], [32, 1, 1]);
const PENDING = { state: "pending" };

function withValues(across, expression = "x") {
    return {
        choices: { colourBy: expression, watches: [expression], buffer: null },
        colouring: across,
        watches: [{ expression, reading: across }],
    };
}

test("a warp of 64 is one row, and a click names its thread in three dimensions", async () => {
    const kernel = kernelOf([1, 1, 1], [10, 5, 2], { warpSize: 64 });
    const laneAt = (index) =>
        index === 99
            ? { state: "exited" }
            : index % 2
              ? { state: "divergent", ...at(2) }
              : { state: "active", ...at(1) };
    await panel.show(stopIn(kernel, { block: ready(blockOf(kernel, laneAt)) }));
    expect(await panel.laneMarks(0)).toBe("AB".repeat(32));
    expect(await panel.laneMarks(1)).toBe(`${"AB".repeat(17)}A·`);
    expect(await panel.laneLabel(73)).toBe("Warp 1 lane 9, thread (3,2,1): divergent at k.cu:2");
    expect(await panel.text("Focused block")).toContain("B k.cu:2");
    await panel.lane(3).hover();
    await panel.lane(73).click();
    expect(await panel.frame.locator(".lane.cursor").evaluateAll((lanes) => lanes.map(({ id }) => id))).toEqual([
        "lane-73",
    ]);
    expect((await panel.lastAction()).target).toEqual({ device: 0, kernel: 0, block: [0, 0, 0], thread: [3, 2, 1] });
});

test("text from the program stays text", async () => {
    const markup = "<b id=injected>x</b>";
    const kernel = { ...small, name: markup, shortName: markup };
    await panel.show({
        ...stopIn(kernel, withValues(ready(acrossOf(kernel, [markup], { text: markup })), markup)),
        block: ready(blockOf(kernel, () => ({ state: "active", ...at(1, markup) }))),
        diagnosis: ready({ kind: "fault", name: markup, text: markup, function: markup }),
        buffer: { state: "failed", message: markup },
        refusal: markup,
    });
    expect(await panel.watchRow(0)).toEqual([markup]);
    expect(await panel.text("Grid")).toContain(`${markup}<<<`);
    expect(await panel.frame.locator("#injected").count()).toBe(0);
});

test("NaNs, infinities, outliers and missing values each have a mark", async () => {
    const across = acrossOf(small, [1, NaN, Infinity, 900, { problem: "optimised out" }], {
        nans: [[1, 1]],
        infinities: [[2, 2]],
        outliers: [[3, 3]],
    });
    await panel.show(stopIn(small, withValues(ready(across))));
    expect((await panel.laneMarks(0)).slice(0, 5)).toBe(" N∞!–");
    expect(await panel.watchRow(4)).toEqual(["optimised out"]);
});

test("once the program runs, values are gone and the maps are called out of date", async () => {
    await panel.show(stopIn(small, withValues(ready(acrossOf(small, [4242])))));
    expect(await panel.text()).toContain("4242");
    expect(await panel.text()).not.toContain("out of date");
    for (const [phase, reading] of [
        ["running", null],
        ["stopped", PENDING],
    ]) {
        await panel.show({ phase, focus: reading, kernels: reading, block: reading, ...withValues(reading) });
        expect(await panel.frame.locator("main").innerHTML()).not.toContain("4242");
        expect(await panel.text("Grid")).toContain("out of date");
        expect(await panel.text("Focused block")).toContain("out of date");
    }
});

test("what a recording lacks replaces the last picture", async () => {
    const lacking = { state: "failed", message: "not recorded: -cuda-info-warps" };
    await panel.show(stopIn(small));
    await panel.show({ kernels: lacking, block: lacking });
    expect(await panel.text("Grid")).toContain("Not recorded");
    expect(await panel.text("Focused block")).toContain("Not recorded");
    expect(await panel.frame.locator(".lane, canvas").count()).toBe(0);
});

test("at a stop on the host, a block of either kernel can be picked", async () => {
    const censusOf = (kernel) => stopIn(kernel).kernels.value[0];
    const other = kernelOf([3, 2, 1], [8, 1, 1], { kernel: 7, name: "other", shortName: "other" });
    await panel.show(stopIn(small, { focus: null, block: null, kernels: ready([censusOf(small), censusOf(other)]) }));
    expect(await panel.headline()).toContain("Stopped on the host. Pick a block");
    await panel
        .section("Grid of other")
        .locator("canvas")
        .click({ position: await panel.middleOf("Grid of other", 2, 1) });
    expect((await panel.lastAction()).target).toEqual({ device: 0, kernel: 7, block: [2, 1, 0], thread: [0, 0, 0] });
});

test("the canvas draws a NaN in the theme's colour, and follows a change of theme", async () => {
    const npy = npyOf(new Float32Array([0, NaN, 2, 3]));
    await panel.show(stopIn(small, withBuffer({ expression: "p", count: 4, type: "float", npy })));
    await expect.poll(() => panel.colourOf("Buffer", 1, 0)).toBe("248,81,73");
    expect(await panel.colourOf("Buffer", 0, 0)).not.toBe(await panel.colourOf("Buffer", 1, 1));
    await panel.setTheme({ errorForeground: "#a00000" });
    await expect.poll(() => panel.colourOf("Buffer", 1, 0)).toBe("160,0,0");
});

test("at 280 px nothing is cut off, and the focus and the fault stay in view", async () => {
    const kernel = kernelOf([64, 4, 1], [1024, 1, 1]);
    const thread = { device: 0, kernel: 0, block: [0, 0, 0], thread: [1022, 0, 0] };
    const fault = { kind: "fault", name: "Warp Illegal Address", text: "", ...at(6), kernel, thread };
    const npy = npyOf(new Float32Array(1 << 14));
    await panel.frame.setViewportSize({ width: 280, height: 800 });
    await panel.show({
        ...stopIn(kernel, withValues(ready(acrossOf(kernel, [1, 2])))),
        choices: { colourBy: "x", watches: ["x"], buffer: { expression: "p" } },
        focus: ready(thread),
        diagnosis: ready({ ...fault, culprits: [[1023, 1023]], confidence: "certain" }),
        buffer: ready({ expression: "p", count: 1 << 14, type: "float", npy }),
    });
    await expect.poll(() => panel.isInView(".lane.focused")).toBe(true);
    expect(await panel.isInView(".lane.suspect")).toBe(true);
    const cutOff = await panel.frame
        .locator("h1, h2, input, form button, .finding button, canvas, .lane, .legend > *")
        .evaluateAll((all) =>
            all
                .filter((each) => each.getBoundingClientRect().left < 0 || each.getBoundingClientRect().right > 280)
                .map((each) => each.outerHTML),
        );
    expect(cutOff).toEqual([]);

    // The warp is folded, and the arrows follow what is drawn.
    await panel.frame.locator(".lanes").press("ArrowUp");
    await panel.frame.locator(".lanes").press("Enter");
    expect((await panel.lastAction()).target.thread).toEqual([1006, 0, 0]);
    await panel.section("Warps").locator("input").scrollIntoViewIfNeeded();
    expect(await panel.isInView("canvas >> nth=0")).toBe(false);
    for (const part of ["h1", ".finding button", ".warps [aria-selected=true] th"])
        expect(await panel.isInView(part), part).toBe(true);
});

test("the warps of a full GPU are scrolled, sorted and filtered, with few of them in the page", async () => {
    await panel.show(stopIn(kernelOf([2112, 1, 1], [100, 1, 1])));
    expect(await panel.text("Warps")).toContain("8,448 warps");
    expect((await panel.warpRows()).length).toBeLessThan(40);
    await panel.frame.locator(".warps").evaluate((table) => (table.scrollTop = table.scrollHeight));
    await expect.poll(async () => (await panel.warpRows()).at(-1)).toBe("(2111,0,0) 3 4 k.cu:1");
    expect(await panel.isInView("#warp-row-8447")).toBe(true);

    await panel.section("Warps").getByRole("button", { name: "Lanes" }).click();
    await expect.poll(async () => (await panel.warpRows())[1]).toBe("(1,0,0) 3 4 k.cu:1");
    await panel.filterWarps("block 77");
    await expect.poll(() => panel.text("Warps")).toContain("4 of 8,448 warps");
    await panel.section("Warps").getByRole("grid").press("ArrowDown");
    await panel.section("Warps").getByRole("grid").press("Enter");
    expect((await panel.lastAction()).target).toMatchObject({ block: [77, 0, 0], thread: [0, 0, 0] });
});

test("the buffer's fields follow what is remembered, and an array is drawn in its own rows", async () => {
    const show = (chosen, buffer) => panel.show(stopIn(small, { choices: { ...NO_CHOICES, buffer: chosen }, buffer }));
    const matrix = { expression: "m", count: 60, shape: [6, 10], type: "float" };
    const contents = ready({ ...matrix, npy: npyOf(new Float32Array(60).fill(4242), [6, 10]) });
    await show({ expression: "m" }, contents);
    expect(await panel.text("Buffer")).toContain("6 × 10 × float, in rows of 10 m[0][0] = 4242");
    await panel.readBuffer("m", "", 20);
    expect((await panel.lastAction()).choices.buffer).toEqual({ expression: "m", rowLength: 20 });
    await show({ expression: "m", rowLength: 20 }, contents);
    expect(await panel.text("Buffer")).toContain("in rows of 20");
    await show({ expression: "m", rowLength: 20 }, PENDING);
    expect(await panel.text("Buffer")).toBe("Buffer out of date Read");
    await show(null, null);
    expect(await panel.bufferFields()).toEqual(["", "", ""]);
});
