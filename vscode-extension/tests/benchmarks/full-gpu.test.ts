// Real VS Code and cuda-gdb, on a launch of a million threads that fills an H100.
import { expect, test } from "vitest";
import { useEditor } from "../support/editor";
import { framesWhileKeyRepeats, report } from "./timing";

const editor = useEditor({
    tools: ["cuda-gdb", "xz"],
    prepare: (editor) => {
        editor.copyFixture("samples/crowd.cu");
        editor.unpackCore("crowd-full-gpu");
    },
});

/** From a click on a lane until the panel has the new focus, and nothing is out of date. */
function timeClick(lane) {
    return lane.evaluate(async (element) => {
        const start = performance.now();
        element.click();
        while (element.ariaSelected !== "true" || document.querySelector("[aria-busy=true]"))
            await new Promise(requestAnimationFrame);
        return performance.now() - start;
    });
}

test("the crowd-full-gpu core dump", async () => {
    const { panel } = editor;
    await editor.openCore("crowd-full-gpu");
    await expect.poll(() => panel.text("Grid")).toContain("2,112 of 8,192 blocks resident, 270,336 threads");
    const clicks = [];
    for (let thread = 64; thread < 73; thread++) {
        clicks.push(await timeClick(panel.lane(thread)));
        await expect.poll(editor.variables).toContainEqual(expect.stringMatching(/^i = /));
        await expect.poll(editor.focusInStatusBar).toContain(`thread (${thread},0,0)`);
    }
    report("Click on a lane", clicks);
    report("Frames, moving over blocks", await framesWhileKeyRepeats(panel.section("Grid").getByRole("application")));
});
