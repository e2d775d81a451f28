import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { needs, repository } from "../support/needs";

export function testCoreDumps(editor) {
    if (needs("cuda-gdb", "xz") && editor.canStart) {
        beforeAll(() => {
            for (const name of ["crowd", "faults"]) editor.copyFixture(`samples/${name}.cu`);
            for (const name of ["crowd", "hang", "gelu-tile"]) editor.unpackCore(name);
        });
    }

    /** Waits for all that follows a move of the focus, so that the next action finds the editor at rest. */
    async function expectFocus(block, thread, variable) {
        const name = `block (${block},0,0) thread (${thread},0,0)`;
        await expect.poll(editor.panel.headline).toBe(`Focus: ${name}`);
        await expect.poll(editor.focusInStatusBar).toBe(name);
        await expect.poll(editor.variables).toContain(variable);
    }

    async function openCrowd() {
        if (await editor.isDebugging()) await editor.panel.frame.getByRole("button", { name: "Go to block" }).click();
        else await editor.openCore("crowd");
        await expectFocus(2, 45, "slot = 68719476736");
    }

    test("opens with the fault marked, and threads counted at their lines", async () => {
        const { panel } = editor;
        await openCrowd();
        await expect.poll(() => panel.laneMarks(1)).toBe(`${"A".repeat(13)}✕${"A".repeat(18)}`);
        expect(await panel.laneMarks(0)).toBe("B".repeat(32));
        expect(await panel.laneLabel(45)).toContain("at fault, as a guess");
        expect(await panel.text()).toContain("Warp Illegal Address at crowd.cu:6");
        expect(await panel.text("Grid")).toMatch(/4 of 4 blocks resident, 512 threads.*B crowd.cu:16 \(480 threads\)/);
        await expect.poll(editor.threadCounts).toEqual([
            [expect.stringContaining("out[slot] = value"), "32 GPU threads"],
            [expect.stringContaining("while (*go == 0)"), "480 GPU threads"],
        ]);
    });

    test("a click on a lane or a block changes the variables", async () => {
        const { panel } = editor;
        await openCrowd();
        await panel.lane(46).click();
        await expectFocus(2, 46, "slot = 302");
        expect(await editor.variables()).toContain("value = 151");
        await panel.clickBlock(3);
        await expectFocus(3, 46, "i = 430");
        await expect.poll(() => panel.laneMarks(1)).toBe("B".repeat(32));
    });

    test("the keyboard moves the focus, and never leaves the panel", async () => {
        const { page, panel } = editor;
        await openCrowd();
        await panel.frame.locator("h1").click();
        await panel.section("Focused block").locator("input").focus();
        await panel.countKeyboardLosses();
        for (const key of ["Tab", "ArrowDown", "ArrowRight", "Enter"]) await page.keyboard.press(key);
        await expectFocus(2, 78, "i = 334");
        for (const key of ["Home", "Space"]) await page.keyboard.press(key);
        await expectFocus(2, 64, "i = 320");
        await panel.section("Grid").getByRole("application").focus();
        for (const key of ["ArrowLeft", "Enter"]) await page.keyboard.press(key);
        await expectFocus(1, 64, "i = 192");
        expect(await panel.keyboardLosses()).toBe(0);
    });

    test("quick keys lose no move, and type nothing into the source", async () => {
        const { page, panel } = editor;
        await openCrowd();
        await panel.lane(52).click();
        await expectFocus(2, 52, "slot = 308");
        await panel.countKeyboardLosses();
        // These pass through the thread at fault, and do not wait for the editor.
        for (let move = 0; move < 10; move++)
            for (const key of ["ArrowLeft", "Enter"]) await page.keyboard.press(key, { delay: move * 25 });
        await expectFocus(2, 42, "slot = 298");
        expect(await panel.keyboardLosses()).toBe(0);
        expect(await editor.texts(".tab.dirty")).toEqual([]);
    });

    test("the status bar's picker moves the focus, or says why it cannot", async () => {
        const move = async (typed, row) => {
            await editor.page.locator('[id="gpu-dap.gpu-dap.focus"]').click();
            await editor.waitForPicker("Move the GPU focus");
            await editor.pick(typed, row);
        };
        await openCrowd();
        await move("block 1 warp 2 lane 3", "Focus block 1");
        await expectFocus(1, 67, "i = 195");
        await move("Next warp");
        await expectFocus(1, 99, "i = 227");
        await move("block 9", "Focus block 9");
        await expect.poll(editor.notifications).toContain("Block (9,0,0) is not resident");
        await editor.command("Notifications: Clear All Notifications");
    });

    test("lanes are coloured by a value, in the selected frame", async () => {
        const { panel } = editor;
        await openCrowd();
        await panel.colourBy("slot == 290 ? 7 : 1");
        await expect.poll(() => panel.laneMarks(1)).toBe(`  !${" ".repeat(10)}✕${" ".repeat(18)}`);
        expect(await panel.laneLabel(0)).toContain("not in put");
        await panel.colourBy("i");
        await editor.selectFrame("scatter");
        await expect.poll(() => panel.text("Focused block")).toContain("In scatter: 256 + threadIdx.x");
        expect(await panel.laneLabel(127)).toContain("i = 383");
        await panel.frame.getByRole("button", { name: "By line" }).click();
        await expect.poll(() => panel.laneMarks(0)).toBe("B".repeat(32));
    });

    test("the watch table follows the focus", async () => {
        const { panel } = editor;
        await openCrowd();
        await panel.addWatch("slot");
        await panel.addWatch("threadIdx.x * 2");
        await expect.poll(() => panel.watchRow(13)).toEqual(["! 68719476736", "90"]);
        await panel.frame.locator("#watch-row-14").click();
        await expectFocus(2, 46, "slot = 302");
        await panel.lane(100).click();
        await expect.poll(async () => (await panel.watchRow(13))[1]).toBe("218");
        await panel.addWatch("i = 3");
        await expect.poll(() => panel.text("Watches")).toContain("may not assign or call");
        for (const watch of ["i = 3", "slot", "threadIdx.x * 2"]) await panel.removeWatch(watch);
    });

    test("the warps table finds the warp at fault, and a click on a row moves the focus", async () => {
        const { panel } = editor;
        await openCrowd();
        await panel.filterWarps("-crowd.cu:16");
        await expect.poll(panel.warpRows).toEqual(["✕ (2,0,0) 1 32 crowd.cu:6 at fault, as a guess"]);
        await panel.filterWarps("block 3 warp 2");
        await panel.section("Warps").getByText("(3,0,0)").click();
        await expectFocus(3, 64, "i = 448");
        await panel.filterWarps("");
    });

    test("the heat map shows a buffer, and finds its NaN", async () => {
        const { page, panel } = editor;
        await openCrowd();
        await editor.selectFrame("scatter");
        await panel.readBuffer("in", 512, 32);
        await expect.poll(() => panel.text("Buffer")).toMatch(/0 255.5 no NaNs 512 × float/);
        await panel.section("Buffer").getByRole("application").focus();
        for (const key of ["ArrowDown", "ArrowRight"]) await page.keyboard.press(key);
        await expect.poll(() => panel.text("Buffer")).toContain("in[33] = 16.5");
        await page.keyboard.press("Enter");
        await panel.section("Buffer").getByRole("button", { name: "Stop when in[33] is written" }).click();
        await page.getByText("Nothing changes in a core dump.").first().waitFor();
        await editor.command("Notifications: Clear All Notifications");

        // VS Code selects `put` after the move, in which there is no `in` and no `i`.
        await panel.addWatch("i");
        await panel.lane(46).click();
        await expectFocus(2, 46, "value = 151");
        await expect.poll(panel.text).toContain("Expressions are still read in scatter.");
        await expect.poll(() => panel.watchRow(14)).toEqual(["302"]);
        await expect.poll(() => panel.text("Buffer")).toContain("in[33] = 16.5");

        // Read a byte early, the last element, 255.5 or 0x437f8000, gives 0x7f800043.
        await panel.readBuffer("(float*)((long)in + 3)", 511, 32);
        await panel.section("Buffer").getByRole("button", { name: "1 NaN" }).click();
        await expect.poll(() => panel.text("Buffer")).toContain("[510] = NaN");
        await panel.frame.getByRole("button", { name: "Read them in put" }).click();
        await expect.poll(() => panel.text("Buffer")).toContain('No symbol "in"');
        expect(await panel.section("Buffer").locator("canvas").count()).toBe(0);
        await panel.removeWatch("i");
        await panel.readBuffer("");
    });

    test("closing the panel leaves no empty column, and it opens again as it was", async () => {
        const { page, panel } = editor;
        await openCrowd();
        await panel.readBuffer("out", 512, 64);
        await expect.poll(() => panel.text("Buffer")).toContain("in rows of 64");
        await page.locator(".tab", { hasText: "GPU" }).locator(".codicon-close").click();
        await expect.poll(() => page.locator(".editor-group-container").count()).toBe(1);
        await editor.command("GPU Debug: Show GPU Panel");
        await expect.poll(() => panel.text("Buffer")).toContain("in rows of 64");
        expect(await panel.bufferFields()).toEqual(["out", "512", "64"]);
    });

    test("with a second session, on a hang, the panel shows the active one, and each has its expressions", async () => {
        const { panel } = editor;
        await openCrowd();
        await panel.addWatch("slot");
        await panel.addWatch("threadIdx.x");
        await editor.openCore("hang");
        await editor.selectSession(/hang.cudacore.*paused/is);
        await panel.frame.getByRole("button", { name: "Go to block (0,0,0) thread (33,0,0)" }).click();
        await expect.poll(() => panel.laneLabel(33)).toMatch(/faults.cu:37; polling memory/);
        await expect.poll(editor.threadCounts).toContainEqual([expect.any(String), "2 GPU threads"]);
        await expect.poll(() => panel.watchRow(1)).toEqual(["33"]);
        await expect.poll(panel.bufferFields).toEqual(["", "", ""]);
        await panel.clickBlock(1);
        await expect.poll(() => panel.text("Grid")).toMatch(/Block \(1,0,0\): .*✕ polling memory/);
        await expect.poll(editor.focusInStatusBar).toBe("block (1,0,0) thread (33,0,0)");
        await expect.poll(() => panel.laneLabel(33)).toContain("polling memory");

        await editor.selectSession("crowd.cudacore");
        await expectFocus(2, 45, "slot = 68719476736");
        await expect.poll(() => panel.watchRow(13)).toEqual(["! 68719476736", "45"]);
        expect(await panel.bufferFields()).toEqual(["out", "512", "64"]);
        await editor.press("stop");
        await expect.poll(panel.headline).toBe("Focus: block (1,0,0) thread (33,0,0)");
        await panel.removeWatch("threadIdx.x");
    });

    test("the end of the session clears the panel, the status bar and the counts", async () => {
        if (!(await editor.isDebugging())) await openCrowd();
        await editor.stopDebugging();
        await expect.poll(editor.panel.headline).toBe("No gpu-dap session is active.");
        await expect.poll(editor.focusInStatusBar).toBe("");
        await expect.poll(editor.threadCounts).toEqual([]);
    });

    test("a source outside the workspace is asked for and remembered, and an array needs no count", async () => {
        const { page, panel } = editor;
        await editor.stopDebugging();
        editor.write("../elsewhere/gelu.cu", readFileSync(join(repository, "fixtures/samples/gelu.cu")));
        await editor.openCore("gelu-tile");
        await expect.poll(editor.notifications).toContain("gelu.cu, which is not in the workspace");
        await page.getByRole("button", { name: "Locate File..." }).click();
        await editor.browseTo("Where is gelu.cu?", "../elsewhere/gelu.cu");
        await page.locator(".view-line", { hasText: "__half2float(As" }).waitFor();
        const settings = JSON.parse(readFileSync(join(editor.folder, ".vscode/settings.json"), "utf8"));
        expect(settings["gpu-dap.defaults"].sourceMap).toEqual({
            "/src/samples/field": join(editor.folder, "../elsewhere"),
        });

        await panel.readBuffer("As");
        await expect.poll(() => panel.text("Buffer")).toContain("no NaNs 16 × 16 × __half, in rows of 16 As[0][0]");
        expect(await editor.notifications()).toBe("");
    });
}
