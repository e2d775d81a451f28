import { beforeEach, expect, test } from "vitest";

export function testRecordings(editor) {
    beforeEach(() => editor.stopDebugging());

    async function moveFocus(typed, row = `Focus ${typed}`) {
        await editor.command("GPU Debug: Move GPU Focus");
        await editor.waitForPicker("Move the GPU focus");
        await editor.pick(typed, row);
    }

    test("is stepped through, and what it lacks is called not recorded", async () => {
        const { panel } = editor;
        await editor.openRecording("tour.rec");
        await editor.expectLine("weigh reduce.cu 14");
        await expect.poll(panel.headline).toBe("Focus: block (0,0,0) thread (0,0,0)");
        await moveFocus("block 2 thread 37");
        await expect.poll(editor.variables).toContain("weighted = 293");
        await panel.addWatch("weighted + 12345");
        await expect.poll(() => panel.text("Watches")).toContain("not recorded");
        await panel.removeWatch("weighted + 12345");

        await editor.press("step-out");
        await editor.expectLine("reduce reduce.cu 22");
        await editor.press("step-over");
        await editor.expectLine("reduce reduce.cu 23");
        await expect.poll(editor.variables).toContain("w = 293");
        await editor.press("step-over");
        await editor.expectLine("reduce reduce.cu 26");
        await expect.poll(editor.focusInStatusBar).toBe("block (2,0,0) thread (37,0,0)");
        await editor.press("continue");
        await expect.poll(panel.headline).toBe("No gpu-dap session is active.");
    });

    test("shows the lanes that were recorded, and refuses a thread that was not", async () => {
        const { panel } = editor;
        await editor.openRecording("lists.rec");
        await expect.poll(editor.focusInStatusBar).toBe("block (0,0,0) thread (0,0,0)");
        await moveFocus("block 2 thread 37");
        await expect.poll(() => panel.laneLabel(37)).toContain("active at reduce.cu:30");
        expect(await panel.text("Grid")).toContain("4 of 4 blocks resident");
        await panel.lane(111).click();
        await expect.poll(panel.text).toContain("The focus did not move. That thread was not recorded.");
        expect(await panel.headline()).toBe("Focus: block (2,0,0) thread (37,0,0)");
    });

    test("draws a buffer that was read while recording", async () => {
        const { panel } = editor;
        await editor.openRecording("format-2-dump.rec");
        await expect.poll(panel.headline).toContain("thread (45,0,0)");
        await editor.selectFrame("scatter");
        await panel.readBuffer("in", 4);
        await expect.poll(() => panel.text("Buffer")).toMatch(/0 1.5 no NaNs 4 × float/);
        await panel.readBuffer("");
    });

    test("goes from a stop on the host to one on the GPU, and back", async () => {
        const { panel } = editor;
        await editor.openRecording("host-view.rec");
        await editor.expectLine("shapes.cu 37");
        await editor.command("GPU Debug: Show GPU Panel");
        await expect.poll(panel.headline).toBe("Stopped on the host. No kernel is running.");
        await editor.press("continue");
        await expect.poll(editor.focusInStatusBar).toBe("block (0,0,0) thread (0,0,0)");
        await editor.expectLine("shapes.cu 27");
        await editor.press("continue");
        await expect.poll(panel.headline).toContain("Stopped on the host.");
        await expect.poll(editor.focusInStatusBar).toBe("");
        expect(await panel.section("Focused block").count()).toBe(0);
    });

    test("at a stop on the host, says that the variables are not the focus's", async () => {
        await editor.openRecording("kernel-from-host.rec");
        await editor.expectLine("spin.cu 20");
        await moveFocus("thread 9");
        await expect.poll(editor.panel.text).toMatch(/thread \(9,0,0\) Variables shows another thread/);
    });

    test("runs on to a thread that is typed in the picker", async () => {
        await editor.openRecording("goto.rec");
        await expect.poll(editor.focusInStatusBar).toContain("block");
        await moveFocus("block 280 thread 1", "Run on to");
        await expect.poll(editor.focusInStatusBar).toBe("block (280,0,0) thread (1,0,0)");
    });
}
