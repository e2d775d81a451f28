// Each process of a job that uses a GPU is a child session. These commands act on all of them at once.
import type { DebugProtocol } from "@vscode/debugprotocol";
import * as vscode from "vscode";
import type { Sessions } from "./gpu/sessions";

function topOf(session: vscode.DebugSession): vscode.DebugSession {
    return session.parentSession?.type === session.type ? topOf(session.parentSession) : session;
}

function sessionsOfActiveJob(sessions: Sessions): vscode.DebugSession[] {
    const active = vscode.debug.activeDebugSession;
    if (!active) throw new Error("No job is being debugged.");
    return sessions.all().filter((session) => topOf(session).id === topOf(active).id);
}

/** A process that ends meanwhile has nothing left to move, and must not keep the others from it. */
async function moveEach(chosen: vscode.DebugSession[], command: "pause" | "continue"): Promise<void> {
    await Promise.allSettled(
        chosen.map(async (session) => {
            const { threads } = (await session.customRequest("threads")) as DebugProtocol.ThreadsResponse["body"];
            await session.customRequest(command, { threadId: threads[0]?.id ?? 1 });
        }),
    );
}

export async function pauseAll(sessions: Sessions): Promise<void> {
    const running = sessionsOfActiveJob(sessions).filter((session) => !sessions.isStopped(session));
    await moveEach(running, "pause");
}

export async function continueAll(sessions: Sessions): Promise<void> {
    const stopped = sessionsOfActiveJob(sessions).filter((session) => sessions.isStopped(session));
    await moveEach(stopped, "continue");
}
