import { execFileSync } from "node:child_process";
import { beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { needs } from "../support/needs";

// The driver is constructed: an empty library with the name of NVIDIA's.
const SOURCES = {
    "job/driver.c": "int no_gpu;\n",
    "job/ranked.c": `#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>
int main(void) {
    dlopen("job/libcuda.so", RTLD_NOW);
    int rank = atoi(getenv("RANK"));
    int doubled = 2 * rank;
    return pause() + doubled;
}
`,
    "job/start.sh": `export WORLD_SIZE=2
for rank in 0 1; do RANK=$rank LOCAL_RANK=$rank job/ranked & done
wait
`,
};

const CONFIGURATION = {
    name: "Job",
    type: "gpu-dap",
    request: "launch",
    program: "sh",
    args: ["job/start.sh"],
    cwd: "${workspaceFolder}",
    debugger: "gdb",
};

export function testJobs(editor) {
    if (needs("gcc", "gdb") && editor.canStart) {
        beforeAll(() => {
            for (const [name, text] of Object.entries(SOURCES)) editor.write(name, text);
            execFileSync("gcc", ["-shared", "job/driver.c", "-o", "job/libcuda.so"], { cwd: editor.folder });
            execFileSync("gcc", ["-g", "job/ranked.c", "-o", "job/ranked"], { cwd: editor.folder });
        });
    }
    beforeEach(() => editor.stopDebugging());

    test("two workers are two sessions, which stop at the breakpoint, and continue and pause together", async () => {
        const { page } = editor;
        // Only the rows in sight are in the page, and the shell's frames can push the workers' rows below it.
        const viewport = page.viewportSize();
        onTestFinished(() => page.setViewportSize(viewport));
        await page.setViewportSize({ ...viewport, height: 2400 });
        await editor.command("File: Revert File");
        editor.write(".vscode/launch.json", JSON.stringify({ configurations: [CONFIGURATION] }));
        await editor.openFile("job/ranked.c", "ranked.c");
        await page.locator(".view-line", { hasText: "int doubled" }).click();
        await page.keyboard.press("F9");
        await editor.startConfiguration("Job");

        const rows = async () => (await editor.texts(".debug-call-stack .session")).join("\n").toLowerCase();
        const expectBoth = async (state) => {
            for (const rank of [0, 1])
                await expect.poll(rows).toMatch(new RegExp(`rank ${rank} \\(ranked, process \\d+\\) ${state}`));
        };
        await expectBoth("paused on breakpoint");
        await editor.command("GPU Debug: Continue All Processes");
        await expectBoth("running");
        await editor.command("GPU Debug: Pause All Processes");
        await expectBoth("paused");

        // The workers stand still, so their debuggers do not see that this kills them.
        const job = page.locator(".debug-call-stack .session", { hasText: "Job" });
        await job.hover();
        await job.locator(".codicon-debug-stop").click();
        await expect.poll(editor.isDebugging).toBe(false);
    });
}
