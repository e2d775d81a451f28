import { homedir } from "node:os";
import * as vscode from "vscode";
import { configurationFromDefaults, DEFAULTS_SETTING, isFromDefaults } from "../launch/defaults";
import { pickProgram } from "../launch/pickers";
import { chooseFolder } from "../launch/workspace";
import { asPlainText, counted } from "../shared/wording";
import { type Check, examine } from "./examine";
import { expandVariables } from "./expand-variables";
import { subjectOf } from "./subject";

interface Choice extends vscode.QuickPickItem {
    configuration?: vscode.DebugConfiguration;
    needsProgram?: boolean;
}

/** F5 runs one of launch.json's configurations, and VS Code tells no extension which, so the user is asked. */
async function pickConfiguration(
    folder: vscode.WorkspaceFolder | undefined,
): Promise<vscode.DebugConfiguration | undefined> {
    const listed = vscode.workspace
        .getConfiguration("launch", folder)
        .get<(vscode.DebugConfiguration | null)[]>("configurations", []);
    const description = `with the setting ${DEFAULTS_SETTING}`;
    const choices: Choice[] = [
        ...listed
            .filter((configuration) => configuration?.type === "gpu-dap")
            .map((each) => ({
                label: asPlainText(String(each!.name)),
                description: "launch.json",
                configuration: each!,
            })),
        { label: "This machine", description },
        { label: "This machine and a program", description, needsProgram: true },
    ];
    const choice = await vscode.window.showQuickPick(choices, { title: "What should doctor check?" });
    if (!choice || choice.configuration) return choice?.configuration;
    const program = choice.needsProgram ? await pickProgram(folder) : undefined;
    return choice.needsProgram && !program ? undefined : configurationFromDefaults(folder, "Doctor", { program });
}

function describeOrigin(configuration: vscode.DebugConfiguration, folder: vscode.WorkspaceFolder | undefined): string {
    const origin = isFromDefaults(configuration)
        ? `the setting ${DEFAULTS_SETTING}`
        : `"${configuration.name}" in launch.json`;
    return `The launch keys are those of ${origin}${folder ? `, in the folder ${folder.name}` : ""}.`;
}

export async function runDoctor(adapter: string, output: vscode.OutputChannel): Promise<void> {
    const folder = await chooseFolder();
    if (folder === null) return;
    const picked = await pickConfiguration(folder);
    const configuration = picked && (await expandVariables(folder, picked));
    if (!configuration) return;
    const directory = folder?.uri.fsPath ?? homedir();
    const subject = await subjectOf(configuration, directory);
    const progress = { location: vscode.ProgressLocation.Window, title: "gpu-dap doctor" };
    const checks = await vscode.window.withProgress(progress, () => examine(adapter, subject, directory));

    output.clear();
    for (const { level, topic, finding, fix } of checks) {
        output.appendLine(`${level.padEnd(8)} ${topic}: ${finding}`);
        if (fix) output.appendLine(`${"".padEnd(8)} Fix: ${fix}`);
    }
    const tally = (level: Check["level"]): string =>
        counted(checks.filter((check) => check.level === level).length, level);
    output.appendLine(`\n${describeOrigin(configuration, folder)} ${subject.note ?? ""}`);
    output.appendLine(`Doctor found ${tally("problem")} and ${tally("warning")}.`);
    output.show(true);
}
