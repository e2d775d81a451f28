// Asks where a dump's sources are, when the adapter has not found them in the workspace.
import type { DebugProtocol } from "@vscode/debugprotocol";
import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import { asPlainText, messageOf } from "../shared/wording";
import { addSourceRule, DEFAULTS_SETTING, isFromDefaults } from "./defaults";
import { valueOfKey } from "./keys";
import { missingSourceIn, pathAsBuilt, ruleBetween } from "./missing-source";
import { startOnDump } from "./start";
import { browseForFile } from "./workspace";

const DECLINED_KEY = "declinedSourceFolders";
const LOCATE = "Locate File...";
const DECLINE = "Do Not Ask Again";

async function askFor(file: string, session: vscode.DebugSession, storage: vscode.Memento): Promise<void> {
    const declined = (): string[] => storage.get(DECLINED_KEY, []);
    if (declined().includes(dirname(file))) return;
    const question =
        `The dump's program was built from ${file}, which is not in the workspace. ` +
        `If you locate it, its folder is saved as 'sourceMap' in the setting ${DEFAULTS_SETTING}.`;
    const answer = await vscode.window.showWarningMessage(asPlainText(question), LOCATE, DECLINE);
    if (answer === DECLINE) await storage.update(DECLINED_KEY, [...declined(), dirname(file)]);
    if (answer !== LOCATE) return;
    const folder = session.workspaceFolder;
    const here = await browseForFile(`Where is ${basename(file)}?`, folder);
    if (!here) return;
    await addSourceRule(folder, ruleBetween(file, here));
    // The adapter reads `sourceMap` only at a launch, and a dump loses nothing by being opened again.
    await vscode.debug.stopDebugging(session);
    await startOnDump(folder, session.configuration.coreFile as string, session.configuration.program as string);
}

export function askForMissingSources(storage: vscode.Memento): vscode.Disposable {
    return vscode.debug.registerDebugAdapterTrackerFactory("gpu-dap", {
        createDebugAdapterTracker(session) {
            const { configuration } = session;
            if (!isFromDefaults(configuration) || !configuration.coreFile) return undefined;
            let hasAsked = false;
            return {
                onDidSendMessage({ command, success, body }: DebugProtocol.StackTraceResponse) {
                    if (hasAsked || command !== "stackTrace" || !success) return;
                    const file = missingSourceIn(body.stackFrames);
                    if (!file) return;
                    hasAsked = true;
                    askFor(pathAsBuilt(file, valueOfKey(configuration, "sourceMap")), session, storage).catch((error) =>
                        vscode.window.showErrorMessage(asPlainText(messageOf(error))),
                    );
                },
            };
        },
    });
}
