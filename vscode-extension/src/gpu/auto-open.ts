import * as vscode from "vscode";
import type { Inspector } from "./inspector";
import type { Panel } from "./panel";
import type { Sessions } from "./sessions";

/** A stop in code with no source opens no editor. */
const WAIT_FOR_SOURCE_MS = 2000;

/** With no tab to go beside, the panel would take the place in which the source is about to open. */
function whenSourceIsOpen(then: () => void): void {
    const hasTab = (): boolean => vscode.window.tabGroups.all.some((group) => group.tabs.length > 0);
    if (hasTab()) return then();
    const finish = (): void => {
        clearTimeout(timer);
        listener.dispose();
        then();
    };
    const timer = setTimeout(finish, WAIT_FOR_SOURCE_MS);
    const listener = vscode.window.tabGroups.onDidChangeTabs(finish);
}

/** Once for each session, so that a panel that the user has closed stays closed. */
export function openPanelAtFirstGpuStop(sessions: Sessions, panel: Panel): vscode.Disposable {
    const served = new WeakSet<Inspector>();
    return sessions.onChange(({ focus }) => {
        const { active } = sessions;
        if (focus?.state !== "ready" || !active || served.has(active)) return;
        served.add(active);
        if (vscode.workspace.getConfiguration("gpu-dap").get("openPanel"))
            whenSourceIsOpen(() => panel.show({ preserveFocus: true }));
    });
}
