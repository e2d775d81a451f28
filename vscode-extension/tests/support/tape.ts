import { chmodSync, copyFileSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { adapter, repository } from "./needs";

/**
 * Has the configuration "Tape" run the whole adapter on a tape, which holds a GPU's side of one scenario.
 * The sample is put where it was on the GPU's machine, and the result is that path.
 */
export function loadTape(editor, name, sample) {
    const tape = join(repository, `fixtures/tapes/${name}.tape`);
    const folder = /"cwd":"([^"]+)"/.exec(readFileSync(tape, "utf8"))[1];
    mkdirSync(folder, { recursive: true });
    copyFileSync(join(repository, "fixtures/samples", sample), join(folder, sample));
    const player = join(editor.folder, "play-tape");
    editor.write("play-tape", `#!/bin/sh\nexec '${dirname(adapter)}/gpu-dap-tape' play '${tape}'\n`);
    chmodSync(player, 0o755);
    editor.write(".vscode/settings.json", JSON.stringify({ "gpu-dap.adapterPath": player }));
    const configuration = { name: "Tape", type: "gpu-dap", request: "launch", program: join(folder, "program") };
    editor.write(".vscode/launch.json", JSON.stringify({ configurations: [configuration] }));
    onTestFinished(async () => {
        // Stop would ask the program to end, which no tape holds.
        await editor.disconnect();
        rmSync(folder, { recursive: true });
    });
    return join(folder, sample);
}
