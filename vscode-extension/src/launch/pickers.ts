import { basename, dirname, parse } from "node:path";
import * as vscode from "vscode";
import { asPlainText } from "../shared/wording";
import { listProcesses } from "./processes";
import { findPrograms } from "./programs";
import { browseForFile, editedFile } from "./workspace";

export async function pickProcess(): Promise<string | undefined> {
    const items = listProcesses().then((processes) =>
        processes.map(({ pid, name, commandLine, usesGpu }) => ({
            pid,
            label: asPlainText(name),
            description: usesGpu ? `${pid}, uses the GPU` : `${pid}`,
            detail: asPlainText(commandLine),
        })),
    );
    const options = { title: "Attach to which process?", matchOnDescription: true, matchOnDetail: true };
    return (await vscode.window.showQuickPick(items, options))?.pid.toString();
}

export async function pickProgram(
    folder: vscode.WorkspaceFolder | undefined,
    title = "Which program?",
): Promise<string | undefined> {
    const edited = editedFile();
    const root = folder?.uri.fsPath ?? (edited && dirname(edited.fsPath));
    const search = root === undefined ? Promise.resolve([]) : findPrograms(root, parse(edited?.path ?? "").name);
    const items = search.then((programs) => [
        ...programs.map((path) => ({
            path,
            label: asPlainText(basename(path)),
            description: asPlainText(vscode.workspace.asRelativePath(path)),
        })),
        {
            path: undefined,
            label: "Browse...",
            description:
                programs.length > 0 ? "" : "No program was found here. Build one with nvcc -g -G, or hipcc -g -O0.",
        },
    ]);
    const choice = await vscode.window.showQuickPick<vscode.QuickPickItem & { path?: string }>(items, {
        title,
        matchOnDescription: true,
    });
    return choice && (choice.path ?? browseForFile(title, folder));
}
