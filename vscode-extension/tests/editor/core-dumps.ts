import { beforeAll, expect, test } from "vitest";
import { needs } from "../support/needs";

export function testCoreDumps(editor) {
    if (needs("cuda-gdb", "xz") && editor.canStart) {
        beforeAll(() => {
            for (const name of ["crowd", "faults"]) editor.copyFixture(`samples/${name}.cu`);
            for (const name of ["crowd", "hang"]) editor.unpackCore(name);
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
        await expect
            .poll(editor.threadCounts)
            .toEqual([[expect.stringContaining("while (*go == 0)"), "480 GPU threads"]]);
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

    test("the heat map shows a buffer, and finds its NaN", async () => {
        const { page, panel } = editor;
        await openCrowd();
        await editor.selectFrame("scatter");
        await panel.readBuffer("in", 512, 32);
        await expect.poll(() => panel.text("Buffer")).toMatch(/0 255.5 no NaNs 512 × float/);
        await panel.section("Buffer").getByRole("application").focus();
        for (const key of ["ArrowDown", "ArrowRight"]) await page.keyboard.press(key);
        await expect.poll(() => panel.text("Buffer")).toContain("in[33] = 16.5");

        // Read a byte early, the last element, 255.5 or 0x437f8000, gives 0x7f800043.
        await panel.readBuffer("(float*)((long)in + 3)", 511, 32);
        await panel.section("Buffer").getByRole("button", { name: "1 NaN" }).click();
        await expect.poll(() => panel.text("Buffer")).toContain("[510] = NaN");
        await panel.readBuffer("nothing", 4);
        await expect.poll(() => panel.text("Buffer")).toContain('No symbol "nothing"');
        expect(await panel.section("Buffer").locator("canvas").count()).toBe(0);
        await panel.readBuffer("", 4);
    });

    test("the end of the session clears the panel, the status bar and the counts", async () => {
        await openCrowd();
        await editor.stopDebugging();
        await expect.poll(editor.panel.headline).toBe("No gpu-dap session is active.");
        await expect.poll(editor.focusInStatusBar).toBe("");
        await expect.poll(editor.threadCounts).toEqual([]);
    });

    test("a hang shows who keeps whom waiting", async () => {
        const { panel } = editor;
        await editor.stopDebugging();
        await editor.openCore("hang");
        await panel.frame.getByRole("button", { name: "Go to block (0,0,0) thread (33,0,0)" }).click();
        await expect.poll(() => panel.laneLabel(33)).toMatch(/faults.cu:37; polling memory/);
        await expect.poll(editor.threadCounts).toContainEqual([expect.any(String), "2 GPU threads"]);
    });
}
