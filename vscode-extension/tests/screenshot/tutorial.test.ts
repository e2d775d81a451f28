// Takes the tutorial's pictures, by following it on the tapes of its two runs.
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { useEditor } from "../support/editor";
import { repository } from "../support/needs";
import { loadTape } from "../support/tape";

const editor = useEditor({
    tools: ["adapter"],
    viewport: { width: 1500, height: 860 },
    settings: { "workbench.colorTheme": "Default Dark Modern", "breadcrumbs.enabled": false, "editor.fontSize": 12 },
    prepare: (editor) => editor.write("notes.txt", ""),
});

const takePicture = (name) => editor.page.screenshot({ path: join(repository, `docs/images/tutorial-${name}.png`) });

test("the stop at the NaN", async () => {
    loadTape(editor, "tutorial-nan", "softmax.cu");
    await editor.startConfiguration("Tape");
    await expect.poll(editor.variables).toContain("power = inf");
    await expect.poll(() => editor.panel.text("Grid")).toContain("softmax");
    await takePicture("nan");
});

test("the stop at the second write", async () => {
    const { page, panel } = editor;
    const source = loadTape(editor, "tutorial-watch", "softmax.cu");
    await editor.openFile(relative(editor.folder, source), "softmax.cu");
    await editor.openPalette();
    await editor.pick(":33", "33");
    await page.keyboard.press("F9");
    await editor.startConfiguration("Tape");
    await editor.expectLine("main softmax.cu 33");
    await editor.typeInConsole("gpu watch out[64]");
    await page.getByText("Watching out[64]").first().waitFor();
    // The tape has the host's stack only at this stop.
    await page
        .locator(".debug-call-stack .monaco-list-row", { hasText: "Host thread 1" })
        .locator(".monaco-tl-twistie")
        .click();
    await editor.press("continue");
    await editor.expectLine("softmax softmax.cu 15");
    await editor.press("continue");
    await expect.poll(editor.variables).toContain("column = 64");
    await expect.poll(() => panel.text("Grid")).toContain("clear_padding");
    await takePicture("watch");
});
