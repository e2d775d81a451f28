import { randomUUID } from "node:crypto";
import * as vscode from "vscode";

/**
 * The configuration as F5 would give it to the adapter, or undefined if the user cancels one of its questions. VS Code
 * expands variables only for a launch, so this begins one, and calls it off before any task or adapter has started.
 */
export async function expandVariables(
    folder: vscode.WorkspaceFolder | undefined,
    configuration: vscode.DebugConfiguration,
): Promise<vscode.DebugConfiguration | undefined> {
    const mark = randomUUID();
    let expanded: vscode.DebugConfiguration | undefined;
    const interception = vscode.debug.registerDebugConfigurationProvider("gpu-dap", {
        resolveDebugConfigurationWithSubstitutedVariables(_, given) {
            if (given.__onlyExpand !== mark) return given;
            expanded = given;
            return undefined;
        },
    });
    try {
        const options = { suppressSaveBeforeStart: true, suppressDebugView: true };
        await vscode.debug.startDebugging(folder, { ...configuration, __onlyExpand: mark }, options);
    } finally {
        interception.dispose();
    }
    return expanded;
}
