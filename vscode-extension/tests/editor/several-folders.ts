import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { needs } from "../support/needs";

export function testSeveralFolders(editor) {
    if (needs("gcc") && editor.canStart) {
        beforeAll(async () => {
            const defaults = { "gpu-dap.defaults": { debuggerPath: "${workspaceFolder}/no-gdb" } };
            editor.write("../first/notes.txt", "");
            editor.write("../second/.vscode/settings.json", JSON.stringify(defaults));
            editor.write("../second/only.cu", "int main(void) {}\n");
            execFileSync("gcc", ["-g", "-x", "c", "only.cu", "-o", "only"], { cwd: join(editor.folder, "../second") });
            const workspace = JSON.stringify({ folders: [{ path: "first" }, { path: "second" }] });
            editor.write("../both.code-workspace", workspace);
            await editor.stopDebugging();
            await editor.loadWorkspace(join(editor.folder, "../both.code-workspace"));
            await editor.openFile("../second/only.cu", "only.cu");
        });
    }

    test("F5 and doctor both use the setting of the open file's folder, and name it", async () => {
        const { page } = editor;
        const debuggerPath = join(editor.folder, "../second/no-gdb");
        // The command goes first, since F5 only opens a view until the new window's extensions have started.
        await editor.command("GPU Debug: Run Doctor");
        await editor.waitForPicker("What should doctor check?");
        await editor.pick("This machine and a program");
        await editor.waitForPicker("Which program?");
        await editor.pick("only");
        await expect.poll(editor.output).toContain("the setting gpu-dap.defaults, in the folder second.");
        expect(await editor.output()).toContain(`Cannot run the debugger ${debuggerPath}`);

        await page.locator(".view-line", { hasText: "int main" }).click();
        await page.keyboard.press("F5");
        await editor.waitForPicker("Which program?");
        await editor.pick("only");
        await expect.poll(() => editor.texts(".monaco-dialog-box")).toEqual([expect.stringContaining(debuggerPath)]);
        await page.getByRole("button", { name: "Cancel" }).click();
        await expect.poll(editor.notifications).toContain("reads 'debuggerPath' from the setting gpu-dap.defaults");
    });
}
