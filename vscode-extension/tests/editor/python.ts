import { execFileSync } from "node:child_process";
import { beforeEach, expect, test } from "vitest";
import { needs } from "../support/needs";

const SCRIPT = `import os, shutil, sys
def give_up():
    print("in", os.path.basename(sys.prefix), "with", shutil.which("python").split("/")[-3], flush=True)
    os.abort()
give_up()
`;

export function testPython(editor) {
    needs("python3", "gdb");
    beforeEach(() => editor.stopDebugging());

    test("F5 on a script runs it in the selected environment, and a stop shows its lines", async () => {
        const { page } = editor;
        editor.write("my script.py", SCRIPT);
        await editor.openFile("my script.py");
        await page.keyboard.press("F5");
        await expect.poll(editor.notifications).toContain("Use Python: Select Interpreter.");
        await editor.command("Notifications: Clear All Notifications");

        execFileSync("python3", ["-m", "venv", "--without-pip", ".venv"], { cwd: editor.folder });
        await page.locator(".view-line", { hasText: "import os" }).click();
        await page.keyboard.press("F5");
        await expect.poll(editor.stack).toContainEqual(expect.stringMatching(/give_up.* my script.py 4/));
        await editor.command("Terminal: Focus on Terminal View");
        await expect.poll(editor.terminal).toContain("in .venv with .venv");
        await editor.stopDebugging();
    });
}
