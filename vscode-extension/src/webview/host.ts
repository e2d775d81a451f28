import type { Choices, PanelAction } from "../shared/panel-state";
import type { Coordinates } from "../shared/protocol";

const host = acquireVsCodeApi();

export function send(action: PanelAction): void {
    host.postMessage(action);
}

export function moveFocus(target: Coordinates, byKeyboard: boolean): void {
    send({ action: "focus", target, byKeyboard });
}

export function choose(choices: Partial<Choices>): void {
    send({ action: "choose", choices });
}

/** A button that is pressed from the keyboard gets a click with no count. */
export function isByKeyboard(click: MouseEvent): boolean {
    return click.detail === 0;
}
