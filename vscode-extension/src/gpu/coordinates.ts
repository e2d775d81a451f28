import type { Coordinates } from "../shared/protocol";

const PART = /\s*(device|kernel|block|thread|warp|lane)\s*(?:\(\s*(\d+(?:\s*,\s*\d+)*)\s*\)|(\d+(?:\s*,\s*\d+)*))\s*/gy;

/** Reads what `gpu focus` takes, such as "block 2,1 thread (37,0,0)". */
export function parseCoordinates(text: string): Coordinates | undefined {
    const coordinates: Coordinates = {};
    let length = 0;
    for (const [whole, word, bracketed, bare] of text.toLowerCase().matchAll(PART)) {
        const name = word as keyof Coordinates;
        const numbers = (bracketed ?? bare ?? "").split(",").map(Number);
        const hasAxes = name === "block" || name === "thread";
        if (name in coordinates || numbers.length > (hasAxes ? 3 : 1)) return undefined;
        if (hasAxes) coordinates[name] = numbers;
        else coordinates[name] = numbers[0];
        length += whole.length;
    }
    const namesThreadTwice = coordinates.thread && (coordinates.warp ?? coordinates.lane) !== undefined;
    return length > 0 && length === text.length && !namesThreadTwice ? coordinates : undefined;
}
