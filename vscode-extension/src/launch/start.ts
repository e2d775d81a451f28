// The ways to start a session with no launch.json.
import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import { configurationFromDefaults, defaultsFor } from "./defaults";
import { isHostCoreDump } from "./elf";
import { findKey, type Keys } from "./keys";
import { pickProgram } from "./pickers";
import { selectedInterpreter } from "./python-interpreter";
import { keysForScript } from "./script-keys";
import { browseForFile, chooseFolder, currentFolder, editedFile, folderOf } from "./workspace";

/** The debug console takes no input. It would also open over the terminal at the first launch. */
function terminalKeys(defaults: Keys): Keys {
    if (findKey(defaults, "console") ?? findKey(defaults, "pipeTransport")) return {};
    return { console: "integratedTerminal", internalConsoleOptions: "neverOpen" };
}

/** An open Python file is the program. For any other file, the user picks one. */
async function chooseProgram(
    folder: vscode.WorkspaceFolder | undefined,
): Promise<{ name: string; keys: Keys } | undefined> {
    const edited = editedFile();
    if (edited?.path.endsWith(".py")) {
        const defaults = defaultsFor(folder);
        const interpreter = findKey(defaults, "pipeTransport") ? undefined : await selectedInterpreter(edited);
        return { name: basename(edited.fsPath), keys: keysForScript(edited.fsPath, interpreter, defaults) };
    }
    const program = await pickProgram(folder);
    return program === undefined ? undefined : { name: basename(program), keys: { program } };
}

/** F5 with no launch.json arrives as a configuration with no request. */
export const launchWithoutConfiguration: vscode.DebugConfigurationProvider = {
    async resolveDebugConfiguration(given, configuration) {
        if (configuration.request) return configuration;
        const folder = folderOf(editedFile()) ?? given;
        const program = await chooseProgram(folder);
        if (!program) return undefined;
        const fixed = { ...configuration, ...program.keys };
        const launch = configurationFromDefaults(folder, program.name, fixed, terminalKeys(defaultsFor(folder)));
        if (folder?.index === given?.index) return launch;
        // Among several folders, VS Code may have offered another than the open file's, and would expand variables by it.
        setImmediate(() => void vscode.debug.startDebugging(folder, launch));
        return undefined;
    },
};

/** The adapter looks under `cwd` for the sources of a dump that was made elsewhere. */
export async function startOnDump(
    folder: vscode.WorkspaceFolder | undefined,
    coreFile: string,
    program: string | undefined,
): Promise<void> {
    const cwd = folder?.uri.fsPath ?? dirname(coreFile);
    const launch = configurationFromDefaults(folder, basename(coreFile), { coreFile, program }, { cwd });
    await vscode.debug.startDebugging(folder, launch);
}

export async function openCoreDump(file?: vscode.Uri): Promise<void> {
    const coreFile = file?.fsPath ?? (await browseForFile("Open a core dump"));
    if (!coreFile) return;
    const folder = folderOf(vscode.Uri.file(coreFile)) ?? (await chooseFolder());
    if (folder === null) return;
    let program: string | undefined;
    if (await isHostCoreDump(coreFile)) {
        program = await pickProgram(folder, "This is a dump of the host. Which program left it?");
        if (!program) return;
    }
    await startOnDump(folder, coreFile, program);
}

export async function openRecording(file?: vscode.Uri): Promise<void> {
    const replay = file?.fsPath ?? (await browseForFile("Open a recording"));
    if (!replay) return;
    const folder = folderOf(vscode.Uri.file(replay)) ?? currentFolder();
    // A default `record` is for live runs, and might name the very file that is being opened.
    const launch = configurationFromDefaults(folder, basename(replay), { replay, record: undefined });
    await vscode.debug.startDebugging(folder, launch);
}
