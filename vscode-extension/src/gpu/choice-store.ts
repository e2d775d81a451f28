import type { Memento } from "vscode";
import { type Choices, NO_CHOICES, type PanelState, type Reading } from "../shared/panel-state";
import type { Across } from "../shared/protocol";
import { isNotRecorded } from "../shared/wording";

const STORAGE_KEY = "choicesByProgram";
const MOST_PROGRAMS = 20;

interface Entry {
    program: string;
    choices: Choices;
    /** The expressions that came from another program, and have not yet been read in this one. */
    untried: string[];
}

function isUnknownName(reading: Reading<unknown>): boolean {
    return reading.state === "failed" && (reading.message.startsWith("No symbol") || isNotRecorded(reading.message));
}

function isOutOfScopeEverywhere({ values }: Across): boolean {
    return values.every(({ problem }) => problem) && values.some(({ problem }) => problem === "out of scope");
}

/** Each expression that has an answer in this state, and whether the answer is that the program lacks it. */
function verdictsIn({ choices, colouring, watches, buffer }: PanelState): Map<string, boolean> {
    const verdicts = new Map<string, boolean>();
    if (choices.buffer && buffer && buffer.state !== "pending")
        verdicts.set(choices.buffer.expression, isUnknownName(buffer));
    for (const { expression, reading } of [{ expression: choices.colourBy, reading: colouring }, ...watches]) {
        if (reading?.state === "ready") verdicts.set(expression, isOutOfScopeEverywhere(reading.value));
        else if (reading?.state === "failed") verdicts.set(expression, isUnknownName(reading));
    }
    return verdicts;
}

function expressionsIn({ colourBy, watches = [], buffer }: Partial<Choices>): string[] {
    return [colourBy ?? "", ...watches, buffer?.expression ?? ""].filter(Boolean);
}

/** Remembers the panel's expressions for each program. A new program starts with those of the last. */
export class ChoiceStore {
    /** The one that was used last comes first. */
    private entries: Entry[];

    constructor(private readonly storage: Memento) {
        this.entries = storage.get(STORAGE_KEY, []);
    }

    choicesFor(program: string): Choices {
        return this.entryFor(program).choices;
    }

    choose(program: string, changed: Partial<Choices>): void {
        const { choices, untried } = this.entryFor(program);
        // What the user types is for this program, and its errors are to be shown.
        const typed = expressionsIn({
            ...changed,
            watches: changed.watches?.filter((watch) => !choices.watches.includes(watch)),
        });
        const stillUntried = untried.filter((expression) => !typed.includes(expression));
        this.store({ program, choices: { ...choices, ...changed }, untried: stillUntried });
    }

    /** Drops the inherited expressions that this state shows the program to lack. Returns whether there were any. */
    dropLacking(program: string, state: PanelState): boolean {
        const { choices, untried } = this.entryFor(program);
        if (untried.length === 0) return false;
        const verdicts = verdictsIn(state);
        if (!untried.some((expression) => verdicts.has(expression))) return false;
        const lacking = untried.filter((expression) => verdicts.get(expression));
        const kept = {
            colourBy: lacking.includes(choices.colourBy) ? "" : choices.colourBy,
            watches: choices.watches.filter((watch) => !lacking.includes(watch)),
            buffer: choices.buffer && lacking.includes(choices.buffer.expression) ? null : choices.buffer,
        };
        this.store({ program, choices: kept, untried: untried.filter((expression) => !verdicts.has(expression)) });
        return lacking.length > 0;
    }

    private entryFor(program: string): Entry {
        const [last] = this.entries;
        if (last?.program === program) return last;
        const choices = last?.choices ?? NO_CHOICES;
        const known = this.entries.find((entry) => entry.program === program);
        return this.store(known ?? { program, choices, untried: expressionsIn(choices) });
    }

    private store(entry: Entry): Entry {
        const others = this.entries.filter(({ program }) => program !== entry.program);
        this.entries = [entry, ...others].slice(0, MOST_PROGRAMS);
        void this.storage.update(STORAGE_KEY, this.entries);
        return entry;
    }
}
