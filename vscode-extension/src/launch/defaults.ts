// The setting gpu-dap.defaults, which has the launch keys for a session that no launch.json describes.
import * as vscode from "vscode";
import type { Keys } from "./keys";
import { withRule } from "./missing-source";

export const DEFAULTS_SETTING = "gpu-dap.defaults";

export function defaultsFor(folder: vscode.WorkspaceFolder | undefined): Keys {
    return vscode.workspace.getConfiguration(undefined, folder).get(DEFAULTS_SETTING, {});
}

/** `suggested` yields to the setting, and the setting to `fixed`. The adapter passes over a key that starts with __. */
export function configurationFromDefaults(
    folder: vscode.WorkspaceFolder | undefined,
    name: string,
    fixed: Keys,
    suggested: Keys = {},
): vscode.DebugConfiguration {
    const keys = { cwd: folder?.uri.fsPath, ...suggested, ...defaultsFor(folder), ...fixed };
    return { ...keys, type: "gpu-dap", request: "launch", name, __fromDefaults: true };
}

export function isFromDefaults(configuration: vscode.DebugConfiguration): boolean {
    return configuration.__fromDefaults === true;
}

/** Saves it in the folder's settings, or in the user's if there is no folder. */
export async function addSourceRule(folder: vscode.WorkspaceFolder | undefined, rule: [string, string]): Promise<void> {
    const settings = vscode.workspace.getConfiguration(undefined, folder);
    const scopes = settings.inspect<Keys>(DEFAULTS_SETTING);
    const own = (folder ? scopes?.workspaceFolderValue : scopes?.globalValue) ?? {};
    // VS Code merges the objects of wider scopes into this one, but a list would be replaced.
    const inEffect = defaultsFor(folder).sourceMap;
    const sourceMap = withRule(Array.isArray(inEffect) ? inEffect : own.sourceMap, rule);
    const target = folder ? vscode.ConfigurationTarget.WorkspaceFolder : vscode.ConfigurationTarget.Global;
    await settings.update(DEFAULTS_SETTING, { ...own, sourceMap }, target);
}
