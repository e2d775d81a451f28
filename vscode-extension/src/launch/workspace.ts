import * as vscode from "vscode";

/** The folder of the file being edited, or else the first. */
export function currentFolder(): vscode.WorkspaceFolder | undefined {
    const file = vscode.window.activeTextEditor?.document.uri;
    return (file && vscode.workspace.getWorkspaceFolder(file)) ?? vscode.workspace.workspaceFolders?.[0];
}

/** The launch keys for a session that no launch.json describes. */
export function defaultsFor(folder: vscode.WorkspaceFolder | undefined): Record<string, unknown> {
    return vscode.workspace.getConfiguration("gpu-dap", folder).get("defaults", {});
}

export async function browseForFile(title: string): Promise<string | undefined> {
    const files = await vscode.window.showOpenDialog({ title, defaultUri: currentFolder()?.uri });
    return files?.[0]?.fsPath;
}
