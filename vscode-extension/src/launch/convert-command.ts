import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { asPlainText } from "../shared/wording";
import { planConversions } from "./conversion";
import { chooseFolder } from "./workspace";

export async function convertConfiguration(): Promise<void> {
    const folder = await chooseFolder();
    if (folder === null) return;
    const file = folder && vscode.Uri.joinPath(folder.uri, ".vscode", "launch.json");
    if (!file || !existsSync(file.fsPath))
        throw new Error("There is no .vscode/launch.json to convert. Open the folder that has it.");
    const document = await vscode.workspace.openTextDocument(file);
    const { version } = document;
    const items = planConversions(document.getText()).map((conversion) => ({
        label: asPlainText(conversion.name),
        description: conversion.type,
        conversion,
    }));
    if (items.length === 0)
        throw new Error(
            'launch.json has no configuration of type "cppdbg" or "cuda-gdb". Use Run > Add Configuration for a new one.',
        );
    const choice = await vscode.window.showQuickPick(items, { title: "Add a gpu-dap copy of which configuration?" });
    if (!choice) return;
    if (document.version !== version)
        throw new Error("launch.json has changed meanwhile, so it was left alone. Convert again.");

    const { insertion, newName, warnings } = choice.conversion;
    const hadUnsavedEdits = document.isDirty;
    const position = document.positionAt(insertion.offset);
    const edit = new vscode.WorkspaceEdit();
    edit.insert(file, position, insertion.content);
    if (!(await vscode.workspace.applyEdit(edit)))
        throw new Error("launch.json cannot be edited. Check that it is not read-only.");
    // Whether to save the user's own edits is for the user to say.
    const isSaved = !hadUnsavedEdits && (await document.save());
    await vscode.window.showTextDocument(document, { selection: new vscode.Range(position, position) });

    const sentences = [`Added "${newName}", and kept the original.`];
    if (!isSaved) sentences.push("Save launch.json to use it.");
    const message = asPlainText([...sentences, ...warnings].join(" "));
    // Only a notification with a button is shown whole.
    if (warnings.length > 0) void vscode.window.showWarningMessage(message, "OK");
    else void vscode.window.showInformationMessage(message);
}
