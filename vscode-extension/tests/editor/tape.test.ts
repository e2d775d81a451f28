// The panel on a program that moves. It has a VS Code of its own, since its adapter is not the extension's.
import { expect, test } from "vitest";
import { useEditor } from "../support/editor";
import { loadTape } from "../support/tape";

const editor = useEditor({ tools: ["adapter"], prepare: (editor) => editor.write("notes.txt", "") });

test("the panel follows steps, an assignment and a run on to a later block", async () => {
    const { panel } = editor;
    loadTape(editor, "panel", "search.cu");
    await editor.startConfiguration("Tape");
    await expect.poll(panel.headline).toBe("Focus: block (0,0,0) thread (0,0,0)");
    await expect.poll(() => panel.laneLabel(1)).toContain("search.cu:7");
    await panel.addWatch("i");

    await editor.press("step-over");
    await expect.poll(() => panel.laneLabel(1)).toContain("search.cu:8");
    await expect.poll(() => panel.watchRow(0)).toEqual(["0"]);
    await editor.typeInConsole("i = 77");
    await expect.poll(async () => (await panel.watchRow(0)).join()).toContain("77");
    expect(await panel.watchRow(1)).toEqual(["1"]);
    await editor.press("step-over");
    await expect.poll(() => panel.laneLabel(1)).toContain("search.cu:9");

    await editor.command("GPU Debug: Move GPU Focus");
    await editor.waitForPicker("Move the GPU focus");
    await editor.pick("block 280 thread 1", "Run on to");
    await expect.poll(panel.headline).toBe("Focus: block (280,0,0) thread (1,0,0)");
    await expect.poll(() => panel.watchRow(1)).toEqual(["561"]);
});
