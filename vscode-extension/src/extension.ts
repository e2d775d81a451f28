import * as vscode from "vscode";
import { findAdapter } from "./adapter";
import { runDoctor } from "./doctor/command";
import { openPanelAtFirstGpuStop } from "./gpu/auto-open";
import { pickFocus } from "./gpu/focus-picker";
import { showThreadCounts } from "./gpu/line-decorations";
import { Panel } from "./gpu/panel";
import { Sessions } from "./gpu/sessions";
import { showFocusInStatusBar } from "./gpu/status-bar";
import { continueAll, pauseAll } from "./job-commands";
import { convertConfiguration } from "./launch/convert-command";
import { pickProcess, pickProgram } from "./launch/pickers";
import { pointAtDefaultsSetting } from "./launch/setting-hint";
import { askForMissingSources } from "./launch/source-prompt";
import { launchWithoutConfiguration, openCoreDump, openRecording } from "./launch/start";
import { currentFolder } from "./launch/workspace";
import { asPlainText, messageOf } from "./shared/wording";

function command(name: string, run: (file?: vscode.Uri) => unknown): vscode.Disposable {
    return vscode.commands.registerCommand(`gpu-dap.${name}`, async (argument: unknown) => {
        try {
            return await run(argument instanceof vscode.Uri ? argument : undefined);
        } catch (error) {
            void vscode.window.showErrorMessage(asPlainText(messageOf(error)));
            return undefined;
        }
    });
}

export function activate(context: vscode.ExtensionContext): void {
    const sessions = new Sessions(context);
    const panel = new Panel(context, sessions);
    const doctorOutput = vscode.window.createOutputChannel("gpu-dap doctor");
    context.subscriptions.push(
        doctorOutput,
        vscode.debug.registerDebugConfigurationProvider("gpu-dap", launchWithoutConfiguration),
        vscode.debug.registerDebugAdapterDescriptorFactory("gpu-dap", {
            createDebugAdapterDescriptor: async (session) =>
                new vscode.DebugAdapterExecutable(await findAdapter(context), [], {
                    cwd: session.workspaceFolder?.uri.fsPath,
                }),
        }),
        askForMissingSources(context.workspaceState),
        pointAtDefaultsSetting(),
        openPanelAtFirstGpuStop(sessions, panel),
        showFocusInStatusBar(sessions),
        showThreadCounts(sessions),
        command("showPanel", () => panel.show({ preserveFocus: false })),
        command("pickFocus", () => pickFocus(sessions)),
        command("pauseAll", () => pauseAll(sessions)),
        command("continueAll", () => continueAll(sessions)),
        command("openCoreDump", openCoreDump),
        command("openRecording", openRecording),
        command("doctor", async () => runDoctor(await findAdapter(context), doctorOutput)),
        command("convertConfiguration", convertConfiguration),
        command("pickProcess", pickProcess),
        command("pickProgram", () => pickProgram(currentFolder())),
    );
}
