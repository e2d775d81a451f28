import * as vscode from "vscode";

/** The source stays the subject of a command while the keyboard is in the GPU panel or the Output view. */
export function editedFile(): vscode.Uri | undefined {
    return [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors]
        .map((editor) => editor?.document.uri)
        .find((uri) => uri?.scheme === "file");
}

/** The folder that holds a file, if any does. */
export function folderOf(file: vscode.Uri | undefined): vscode.WorkspaceFolder | undefined {
    return file && vscode.workspace.getWorkspaceFolder(file);
}

/** The folder of the file being edited, or else the first. */
export function currentFolder(): vscode.WorkspaceFolder | undefined {
    return folderOf(editedFile()) ?? vscode.workspace.workspaceFolders?.[0];
}

/** As `currentFolder`, but asks which of several if no open file tells. Null means that the user has cancelled. */
export async function chooseFolder(): Promise<vscode.WorkspaceFolder | undefined | null> {
    const isClear = folderOf(editedFile()) !== undefined || (vscode.workspace.workspaceFolders ?? []).length < 2;
    if (isClear) return currentFolder();
    return (await vscode.window.showWorkspaceFolderPick({ placeHolder: "Which folder?" })) ?? null;
}

export async function browseForFile(title: string, folder = currentFolder()): Promise<string | undefined> {
    const files = await vscode.window.showOpenDialog({ title, defaultUri: folder?.uri });
    return files?.[0]?.fsPath;
}
