import type { LiveFrame, RunState } from "./run-state";

/**
 * The function in which the panel reads its expressions. After a move of the focus, VS Code selects the new thread's
 * topmost frame, and an extension can select another only by giving the keyboard to the source. So the panel tells that
 * selection from the user's own, and passes over it.
 */
export class ChosenFunction {
    private chosen: { name: string; stop: number; focus: number } | undefined;

    /** Takes note of the focused thread's selected frame, and returns the function to read in. */
    follow(selected: LiveFrame, versions: RunState["versions"]): string {
        const hasMoved = this.chosen?.stop === versions.stop && this.chosen.focus !== versions.focus;
        if (!this.chosen || !hasMoved || !selected.isTopmost)
            this.chosen = { name: selected.name, stop: versions.stop, focus: versions.focus };
        return this.chosen.name;
    }

    /** The selected frame then counts as the user's own choice. */
    forget(): void {
        this.chosen = undefined;
    }
}
