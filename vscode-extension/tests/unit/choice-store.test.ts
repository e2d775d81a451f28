// The panel's memory of expressions, on constructed answers.
import { expect, test } from "vitest";
import { ChoiceStore } from "../../src/gpu/choice-store";
import { IDLE } from "../../src/shared/panel-state";
import { acrossOf, kernelOf, ready } from "../support/constructed";

const kernel = kernelOf([1, 1, 1], [2, 1, 1]);
const FOUND = ready(acrossOf(kernel, [1, { problem: "out of scope" }]));
const OUT_OF_SCOPE = ready(acrossOf(kernel, [{ problem: "exited" }, { problem: "out of scope" }]));
const NO_SYMBOL = { state: "failed", message: 'No symbol "in" in current context.' };
const CHOICES = { colourBy: "slot", watches: ["i", "slot"], buffer: { expression: "in", count: 512, rowLength: 32 } };

function storeAfterFirstProgram() {
    const saved = new Map();
    const storage = {
        get: (key, otherwise) => (saved.has(key) ? JSON.parse(saved.get(key)) : otherwise),
        update: (key, value) => saved.set(key, JSON.stringify(value)),
    };
    new ChoiceStore(storage).choose("first", CHOICES);
    return new ChoiceStore(storage);
}

function read(store, program, readings) {
    const choices = store.choicesFor(program);
    const readingOf = (expression) => readings[expression] ?? { state: "pending" };
    store.dropLacking(program, {
        ...IDLE,
        choices,
        colouring: readingOf(choices.colourBy),
        watches: choices.watches.map((expression) => ({ expression, reading: readingOf(expression) })),
        buffer: readingOf(choices.buffer?.expression),
    });
    return store.choicesFor(program);
}

test("the next program keeps the expressions that it has, and the first keeps all of its own", () => {
    const store = storeAfterFirstProgram();
    const readings = { i: FOUND, slot: OUT_OF_SCOPE, in: NO_SYMBOL };
    expect(read(store, "second", {})).toEqual(CHOICES);
    expect(read(store, "second", readings)).toEqual({ colourBy: "", watches: ["i"], buffer: null });
    expect(read(store, "first", readings)).toEqual(CHOICES);
});

test("an expression that was once read, or was typed for this program, stays where it is out of scope", () => {
    const store = storeAfterFirstProgram();
    read(store, "second", { i: FOUND, slot: ready(acrossOf(kernel, [{ problem: "optimised out" }])) });
    store.choose("second", { buffer: CHOICES.buffer });
    expect(read(store, "second", { i: OUT_OF_SCOPE, slot: OUT_OF_SCOPE, in: NO_SYMBOL })).toEqual(CHOICES);
});
