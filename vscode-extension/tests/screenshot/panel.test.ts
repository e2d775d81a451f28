// Takes the picture in the README.
import { join } from "node:path";
import { expect, test } from "vitest";
import { useEditor } from "../support/editor";
import { repository } from "../support/needs";

const editor = useEditor({
    tools: ["cuda-gdb", "xz"],
    viewport: { width: 1600, height: 900 },
    settings: {
        "workbench.colorTheme": process.env.GPU_DAP_THEME ?? "Default Dark Modern",
        "breadcrumbs.enabled": false,
        "editor.fontSize": 12,
    },
    prepare: (editor) => {
        editor.copyFixture("samples/crowd.cu");
        editor.unpackCore("crowd");
    },
});

test("the panel beside the source", async () => {
    const { page, panel } = editor;
    await editor.openCore("crowd");
    await expect.poll(panel.headline).toContain("thread (45,0,0)");
    await editor.selectFrame("scatter");
    await panel.addWatch("i");
    await panel.addWatch("slot");
    await panel.readBuffer("in", 512, 32);
    await expect.poll(() => panel.text("Buffer")).toContain("no NaNs");
    await expect.poll(() => panel.watchRow(13)).toEqual(["301", "! 68719476736"]);
    await expect.poll(editor.variables).toContain("slot = 68719476736");
    await panel.frame.locator("h1").click();
    await page.screenshot({ path: process.env.GPU_DAP_SCREENSHOT ?? join(repository, "docs/images/panel.png") });
});
