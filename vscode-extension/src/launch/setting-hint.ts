// The adapter's advice names launch keys. With no launch.json, a user must be told where those go.
import type { DebugProtocol } from "@vscode/debugprotocol";
import * as vscode from "vscode";
import { DEFAULTS_SETTING, isFromDefaults } from "./defaults";
import { type KeyName, keysNamedIn } from "./keys";

/** The commands give these themselves, so the setting cannot. */
const GIVEN_BY_COMMANDS = new Set<KeyName>(["program", "coreFile", "replay"]);

/** A failed launch, or a breakpoint that cannot be set. Other output may be the program's own. */
function adviceIn(message: DebugProtocol.ProtocolMessage): string {
    const { type, command, success, message: refusal = "" } = message as DebugProtocol.Response;
    if (type === "response" && !success && (command === "launch" || command === "configurationDone")) return refusal;
    if (type === "response" && success && command === "setBreakpoints") {
        const { breakpoints } = (message as DebugProtocol.SetBreakpointsResponse).body;
        return breakpoints.map((breakpoint) => breakpoint.message ?? "").join();
    }
    const { event, body } = message as DebugProtocol.BreakpointEvent;
    return event === "breakpoint" ? (body.breakpoint.message ?? "") : "";
}

async function offerSetting(keys: KeyName[]): Promise<void> {
    const names = keys.map((name) => `'${name}'`).join(" and ");
    const hint = `This session reads ${names} from the setting ${DEFAULTS_SETTING}, and not from launch.json.`;
    if (await vscode.window.showInformationMessage(hint, "Open Setting"))
        await vscode.commands.executeCommand("workbench.action.openSettings", DEFAULTS_SETTING);
}

export function pointAtDefaultsSetting(): vscode.Disposable {
    return vscode.debug.registerDebugAdapterTrackerFactory("gpu-dap", {
        createDebugAdapterTracker({ configuration }) {
            if (!isFromDefaults(configuration)) return undefined;
            const passedOver = new Set(GIVEN_BY_COMMANDS);
            return {
                onDidSendMessage(message: DebugProtocol.ProtocolMessage) {
                    const keys = keysNamedIn(adviceIn(message)).filter((name) => !passedOver.has(name));
                    for (const name of keys) passedOver.add(name);
                    if (keys.length > 0) void offerSetting(keys);
                },
            };
        },
    });
}
