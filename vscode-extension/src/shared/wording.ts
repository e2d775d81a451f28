import type { Dim3, GpuThread, Place } from "./protocol";

export function formatNumber(count: number): string {
    return count.toLocaleString("en-US");
}

export function counted(count: number, noun: string): string {
    return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatDim3(value: Dim3): string {
    return `(${value.join(",")})`;
}

export function formatThread({ block, thread }: GpuThread): string {
    return `block ${formatDim3(block)} thread ${formatDim3(thread)}`;
}

export function formatPlace({ source, line, function: name }: Place): string {
    return source ? `${source.name ?? source.path}:${line}` : `${name || "unknown code"} (no source line)`;
}

export function messageOf(error: unknown): string {
    return error instanceof Error ? error.message : String(error);
}

export function isNotRecorded(message: string): boolean {
    return message.startsWith("not recorded");
}

/** VS Code reads `$(name)` in a label as an icon, and `[text](command:...)` in a notification as a link. */
export function asPlainText(text: string): string {
    return text.replace(/([$\]])\(/g, "$1\u200b(");
}
