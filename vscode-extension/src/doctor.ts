import { execFile } from "node:child_process";
import * as vscode from "vscode";
import { currentFolder, defaultsFor } from "./launch/workspace";
import { counted } from "./shared/wording";

interface Check {
    topic: string;
    level: "ok" | "warning" | "problem";
    finding: string;
    fix: string;
}

function examine(adapter: string, words: string[], cwd: string | undefined): Promise<Check[]> {
    return new Promise((resolve, reject) => {
        // It exits with 1 when it finds a problem, so the report decides and not the exit code.
        execFile(adapter, ["doctor", "--json", ...words], { cwd }, (error, stdout, stderr) => {
            try {
                resolve([...(JSON.parse(stdout) as { checks: Check[] }).checks]);
            } catch {
                reject(new Error(`Doctor gave no report: ${stderr.trim() || error?.message || stdout}`));
            }
        });
    });
}

export async function runDoctor(adapter: string, output: vscode.OutputChannel): Promise<void> {
    const subjects = ["This machine", "This machine and a program"];
    const subject = await vscode.window.showQuickPick(subjects, { title: "What should doctor check?" });
    if (!subject) return;
    const folder = currentFolder();
    const { debuggerPath } = defaultsFor(folder);
    const words = typeof debuggerPath === "string" ? ["--debugger-path", debuggerPath] : [];
    if (subject !== subjects[0]) {
        const program = await vscode.commands.executeCommand<string | undefined>("gpu-dap.pickProgram");
        if (!program) return;
        words.push(program);
    }
    const progress = { location: vscode.ProgressLocation.Window, title: "gpu-dap doctor" };
    const checks = await vscode.window.withProgress(progress, () => examine(adapter, words, folder?.uri.fsPath));

    output.clear();
    for (const { level, topic, finding, fix } of checks) {
        output.appendLine(`${level.padEnd(8)} ${topic}: ${finding}`);
        if (fix) output.appendLine(`${"".padEnd(8)} Fix: ${fix}`);
    }
    const tally = (level: Check["level"]): string =>
        counted(checks.filter((check) => check.level === level).length, level);
    output.appendLine(`\nDoctor found ${tally("problem")} and ${tally("warning")}.`);
    output.show(true);
}
