import type { DebugProtocol } from "@vscode/debugprotocol";
import * as vscode from "vscode";
import { type Choices, IDLE, type PanelState } from "../shared/panel-state";
import type { Ask } from "../shared/protocol";
import { ChoiceStore } from "./choice-store";
import { Inspector, type Interest } from "./inspector";
import { topSessionOf } from "./top-session";

/** Names what a session debugs. The processes of a job share their expressions. */
function programOf(session: vscode.DebugSession): string {
    const { program, coreFile, replay, name } = topSessionOf(session).configuration;
    return String(replay ?? program ?? coreFile ?? name);
}

/** Gives each session an inspector, and publishes the state of the one that is active in the editor. */
export class Sessions implements vscode.DebugAdapterTrackerFactory {
    state: PanelState = IDLE;
    private readonly inspectors = new Map<string, Inspector>();
    private readonly open = new Set<vscode.DebugSession>();
    private readonly changes = new vscode.EventEmitter<PanelState>();
    readonly onChange = this.changes.event;
    private showsPanel = false;
    private readonly store: ChoiceStore;

    constructor(context: vscode.ExtensionContext) {
        this.store = new ChoiceStore(context.workspaceState);
        context.subscriptions.push(
            this.changes,
            vscode.debug.registerDebugAdapterTrackerFactory("gpu-dap", this),
            vscode.debug.onDidChangeActiveDebugSession(() => this.publish()),
            vscode.debug.onDidChangeActiveStackItem(() => this.publish()),
            vscode.workspace.onDidChangeConfiguration(() => this.publish()),
            vscode.debug.onDidTerminateDebugSession((session) => {
                this.inspectors.delete(session.id);
                this.open.delete(session);
                this.publish();
            }),
        );
    }

    get active(): Inspector | undefined {
        return this.inspectors.get(vscode.debug.activeDebugSession?.id ?? "");
    }

    all(): vscode.DebugSession[] {
        return [...this.open];
    }

    isStopped(session: vscode.DebugSession): boolean {
        return this.inspectors.get(session.id)?.run.stopReason !== undefined;
    }

    createDebugAdapterTracker(session: vscode.DebugSession): vscode.DebugAdapterTracker {
        const ask: Ask = (name, given) => Promise.resolve(session.customRequest(name, given));
        const inspector = new Inspector(ask, () => this.publish());
        this.inspectors.set(session.id, inspector);
        this.open.add(session);
        return {
            onWillReceiveMessage: (message: DebugProtocol.ProtocolMessage) => inspector.run.hearEditor(message),
            onDidSendMessage: (message: DebugProtocol.ProtocolMessage) => {
                if (inspector.run.hearAdapter(message)) this.publish();
            },
        };
    }

    setPanelVisible(visible: boolean): void {
        this.showsPanel = visible;
        this.publish();
    }

    choose(changed: Partial<Choices>): void {
        const session = vscode.debug.activeDebugSession;
        if (!session || !this.active) return;
        this.store.choose(programOf(session), changed);
        if (changed.buffer) this.active.requestBuffer(this.interestIn(session));
        this.publish();
    }

    private interestIn(session: vscode.DebugSession): Interest {
        const item = vscode.debug.activeStackItem;
        const isActiveFrame = item instanceof vscode.DebugStackFrame && item.session.id === session.id;
        return {
            choices: this.store.choicesFor(programOf(session)),
            showsPanel: this.showsPanel,
            showsThreadCounts: vscode.workspace.getConfiguration("gpu-dap").get("threadCounts", true),
            selectedFrame: isActiveFrame ? item : undefined,
        };
    }

    private inspectActive(): PanelState {
        const session = vscode.debug.activeDebugSession;
        if (!session || !this.active) return IDLE;
        const state = this.active.inspect(this.interestIn(session));
        return this.store.dropLacking(programOf(session), state) ? this.inspectActive() : state;
    }

    private publish(): void {
        this.state = this.inspectActive();
        this.changes.fire(this.state);
    }
}
