import { execFileSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { needs } from "../support/needs";

// Host code in files with the GPU's endings, so that gcc can build it.
const SOURCES = {
    "twice.cuh": "static int twice(int number) {\n    return 2 * number;\n}\n",
    "thrice.hip": "static int thrice(int number) {\n    return 3 * number;\n}\n",
    "sums.cu": `#include "twice.cuh"
#include "thrice.hip"
int main(void) {
    int squares[4] = {0, 1, 4, 9};
    int doubled = twice(squares[2]);
    int tripled = thrice(doubled);
    __builtin_printf("How many? ");
    __builtin_scanf("%d", &squares[0]);
    return __builtin_printf("That makes %d.\\n", tripled * squares[0]) < 0;
}
`,
    "waiter.c": `#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>
int main(void) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    puts("ready");
    fflush(stdout);
    return pause();
}
`,
};

const CPPDBG = `{
    // Mine.
    "configurations": [
        {
            "name": "Old", /* since the start */
            "type": "cppdbg",
            "request": "launch",
            "program": "\${workspaceFolder}/build/sums",
            "MIMode": "gdb",
            "miDebuggerPath": "gdb",
            "stopAtEntry": true,
            "visualizerFile": "my.natvis"
        },
        { "name": "Attach", "type": "gpu-dap", "request": "attach", "pid": "\${command:pickProcess}", "stopOnEntry": true },
        { "name": "Wrong", "type": "gpu-dap", "request": "launch", "sanitizer": "leakcheck" }
    ]
}
`;

export function testLaunching(editor) {
    if (needs("gcc", "gdb") && editor.canStart) {
        beforeAll(() => {
            for (const [name, text] of Object.entries(SOURCES)) editor.write(name, text);
            editor.write("build/notes", "Not a program.");
            execFileSync("gcc", ["-g", "-x", "c", "sums.cu", "-o", "build/sums"], { cwd: editor.folder });
            execFileSync("gcc", ["-g", "waiter.c", "-o", "build/waiter"], { cwd: editor.folder });
        });
    }
    beforeEach(() => editor.stopDebugging());

    test("F5 with no launch.json stops at breakpoints in .cu, .cuh and .hip, and its input is typed", async () => {
        const { page, panel } = editor;
        for (const [file, text] of [
            ["twice.cuh", "2 * number"],
            ["thrice.hip", "3 * number"],
            ["sums.cu", "int doubled"],
        ]) {
            await editor.openFile(file);
            await page.locator(".view-line", { hasText: text }).click();
            await page.keyboard.press("F9");
            await page.locator(".debug-breakpoints .breakpoint", { hasText: file }).waitFor();
        }
        await page.keyboard.press("F5");
        await editor.waitForPicker("Which program?");
        await expect.poll(() => editor.texts(".quick-input-list .label-name")).toEqual(["sums", "waiter", "Browse..."]);
        await page.keyboard.press("Enter");
        await editor.expectLine("main sums.cu 5");

        await editor.command("GPU Debug: Show GPU Panel");
        await expect.poll(() => panel.text("Grid")).toContain("plain gdb");
        await panel.readBuffer("squares", 4);
        await expect.poll(() => panel.text("Buffer")).toContain("0 9 no NaNs 4 × int");
        await editor.typeInConsole("squares[3] = 50");
        await expect.poll(() => panel.text("Buffer")).toContain("0 50 no NaNs");
        await editor.press("continue");
        await editor.expectLine("twice twice.cuh 2");
        await expect.poll(() => panel.text("Buffer")).toContain('No symbol "squares"');
        await editor.press("continue");
        await editor.expectLine("thrice thrice.hip 2");
        await expect.poll(editor.variables).toContain("number = 8");

        await editor.press("continue");
        await editor.command("Terminal: Focus on Terminal View");
        await expect.poll(editor.terminal).toContain("How many?");
        await page.keyboard.type("5\n");
        await expect.poll(editor.terminal).toContain("That makes 120.");
    });

    test("a host core dump asks for its program", async () => {
        const dump = ["-nx", "-batch", "-ex", "break thrice", "-ex", "run", "-ex", "gcore host.core", "build/sums"];
        execFileSync("gdb", dump, { cwd: editor.folder, stdio: "pipe" });
        await editor.command("GPU Debug: Open Core Dump");
        await editor.browseTo("Open a core dump", "host.core");
        await editor.waitForPicker("This is a dump of the host");
        await editor.pick("sums");
        await editor.expectLine("thrice thrice.hip 2");
    });

    describe("with a launch.json", () => {
        test("a cppdbg configuration is converted beside its original, checked by the schema, and run", async () => {
            editor.write(".vscode/launch.json", CPPDBG);
            await editor.command("GPU Debug: Convert");
            await editor.waitForPicker("Add a gpu-dap copy");
            await editor.pick("Old");
            await expect.poll(editor.notifications).toContain('Added "Old (gpu-dap)", and kept the original.');
            expect(await editor.notifications()).toContain("no effect in gpu-dap: visualizerFile.");
            expect(await editor.notifications()).toContain("miDebuggerPath names plain gdb");
            const end = CPPDBG.indexOf("        },") + "        }".length;
            const converted = readFileSync(join(editor.folder, ".vscode/launch.json"), "utf8");
            expect([converted.slice(0, end), converted.slice(end - CPPDBG.length)]).toEqual([
                CPPDBG.slice(0, end),
                CPPDBG.slice(end),
            ]);

            await editor.command("Notifications: Clear All Notifications");
            await editor.command("Problems: Focus on Problems View");
            const problems = async () =>
                (await editor.texts(".markers-panel .marker-message-details-container")).join("\n");
            await expect.poll(problems).toContain('Valid values: "memcheck", "racecheck", "initcheck", "synccheck"');
            expect(await problems()).toContain("visualizerFile");
            expect(await problems()).not.toMatch(/stopAtEntry|MIMode|program/);

            await editor.startConfiguration("Old (gpu-dap)");
            await editor.expectLine("main sums.cu 4");
        });

        test("doctor checks the debugger and the program of a configuration, and starts no session", async () => {
            await editor.command("GPU Debug: Run Doctor");
            await editor.waitForPicker("What should doctor check?");
            await editor.pick("Old (gpu-dap)");
            await expect.poll(editor.output).toMatch(/Doctor found \d+ problems? and \d+ warnings?/);
            expect(await editor.output()).toMatch(/It would use \S*gdb, because 'debuggerPath' names it/);
            expect(await editor.output()).toContain("sources: They are where the program says.");
            expect(await editor.output()).toContain('those of "Old (gpu-dap)" in launch.json');
            expect(await editor.isDebugging()).toBe(false);
        });

        test("the process picker attaches", async () => {
            const waiter = spawn(join(editor.folder, "build/waiter"));
            onTestFinished(() => waiter.kill("SIGKILL"));
            await new Promise((resolve) => waiter.stdout.once("data", resolve));
            await editor.startConfiguration("Attach");
            await editor.waitForPicker("Attach to which process?");
            await editor.pick(String(waiter.pid), "build/waiter");
            await expect.poll(editor.stack).toContainEqual(expect.stringContaining("main waiter.c 8"));
        });

        test("a snippet adds a configuration, with its variables intact", async () => {
            await editor.command("Debug: Add Configuration");
            await editor.page.locator(".suggest-widget .monaco-list-row", { hasText: "gpu-dap: Core dump" }).click();
            await expect
                .poll(() => editor.texts(".view-line"))
                .toContain('"coreFile": "${workspaceFolder}/core.cudacore"');
        });
    });
}
