import type { DebugProtocol } from "@vscode/debugprotocol";
import { FOCUS_THREAD_ID } from "../shared/protocol";

const RESUMES = new Set(["continue", "next", "stepIn", "stepOut", "restart"]);
const WRITES = new Set(["setVariable", "setExpression", "writeMemory"]);

function isOnlyAboutVariables({ body }: DebugProtocol.InvalidatedEvent): boolean {
    return body.areas?.length === 1 && body.areas[0] === "variables";
}

/** Follows a session by listening to the editor and the adapter. It sends nothing. */
export class RunState {
    /** Undefined unless the program is stopped. */
    stopReason: string | undefined;
    hasEnded = false;
    hasFocus = false;
    /** The editor has had its first answer about this stop, so a slow request no longer keeps it from the line. */
    hasShownStop = false;
    /** Each counts up when what was read about its subject goes out of date. */
    readonly versions = { stop: 0, focus: 0, memory: 0 };

    private readonly liveFrames = new Set<number>();
    private readonly consoleRequests = new Set<number>();

    isLiveFrame(frameId: number): boolean {
        return this.liveFrames.has(frameId);
    }

    hearEditor(message: DebugProtocol.ProtocolMessage): void {
        const { command, arguments: given } = message as Partial<DebugProtocol.EvaluateRequest>;
        if (command === "evaluate" && given?.context === "repl") this.consoleRequests.add(message.seq);
    }

    /** Returns whether anything changed. */
    hearAdapter(message: DebugProtocol.ProtocolMessage): boolean {
        if (message.type === "event") return this.hearEvent(message as DebugProtocol.Event);
        return message.type === "response" && this.hearResponse(message as DebugProtocol.Response);
    }

    private hearEvent(event: DebugProtocol.Event): boolean {
        switch (event.event) {
            case "stopped":
                this.moveOn((event as DebugProtocol.StoppedEvent).body.reason);
                this.hasEnded = false;
                return true;
            case "continued":
                this.moveOn(undefined);
                return true;
            case "exited":
            case "terminated":
                this.moveOn(undefined);
                this.hasEnded = true;
                return true;
            case "invalidated":
                // The editor keeps its frames when only variables have changed, and does not ask for them again.
                if (isOnlyAboutVariables(event as DebugProtocol.InvalidatedEvent)) {
                    this.versions.memory++;
                    return true;
                }
                this.versions.focus++;
                this.liveFrames.clear();
                return true;
            case "thread": {
                const { threadId, reason } = (event as DebugProtocol.ThreadEvent).body;
                // The stop or the invalidation that follows announces it.
                if (threadId === FOCUS_THREAD_ID) this.hasFocus = reason === "started";
                return false;
            }
            default:
                return false;
        }
    }

    private hearResponse(response: DebugProtocol.Response): boolean {
        // Anything typed in the console may have written, even if it failed later.
        if (this.consoleRequests.delete(response.request_seq) || WRITES.has(response.command)) {
            this.versions.memory++;
            return true;
        }
        if (response.command === "stackTrace") {
            const frames = response.success ? (response as DebugProtocol.StackTraceResponse).body.stackFrames : [];
            for (const frame of frames) this.liveFrames.add(frame.id);
            this.hasShownStop = true;
            return true;
        }
        if (!response.success || !RESUMES.has(response.command)) return false;
        this.moveOn(undefined);
        return true;
    }

    private moveOn(stopReason: string | undefined): void {
        this.stopReason = stopReason;
        this.hasShownStop = false;
        this.versions.stop++;
        this.liveFrames.clear();
    }
}
