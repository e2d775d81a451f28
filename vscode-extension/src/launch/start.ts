// The ways to start a session with no launch.json.
import { basename } from "node:path";
import * as vscode from "vscode";
import { isHostCoreDump } from "./elf";
import { pickProgram } from "./pickers";
import { browseForFile, currentFolder, defaultsFor } from "./workspace";

function configurationFor(
    folder: vscode.WorkspaceFolder | undefined,
    file: string,
    keys: object,
): vscode.DebugConfiguration {
    return { ...defaultsFor(folder), ...keys, type: "gpu-dap", request: "launch", name: basename(file) };
}

/** F5 with no launch.json arrives as a configuration with no request. */
export const launchWithoutConfiguration: vscode.DebugConfigurationProvider = {
    async resolveDebugConfiguration(folder, configuration) {
        if (configuration.request) return configuration;
        const program = await pickProgram();
        return program === undefined ? undefined : configurationFor(folder, program, { ...configuration, program });
    },
};

export async function openCoreDump(file?: vscode.Uri): Promise<void> {
    const coreFile = file?.fsPath ?? (await browseForFile("Open a core dump"));
    if (!coreFile) return;
    let program: string | undefined;
    if (await isHostCoreDump(coreFile)) {
        program = await pickProgram("This is a dump of the host. Which program left it?");
        if (!program) return;
    }
    const folder = currentFolder();
    await vscode.debug.startDebugging(folder, configurationFor(folder, coreFile, { coreFile, program }));
}

export async function openRecording(file?: vscode.Uri): Promise<void> {
    const replay = file?.fsPath ?? (await browseForFile("Open a recording"));
    if (!replay) return;
    const folder = currentFolder();
    // A default `record` is for live runs, and might name the very file that is being opened.
    await vscode.debug.startDebugging(folder, configurationFor(folder, replay, { replay, record: undefined }));
}
