import type { Place } from "../../shared/protocol";

export const PLACE_COLOURS = 6;

/** Each place has a letter as well as a colour, for those who cannot tell the colours apart. */
export interface PlaceTag {
    letter: string;
    colour: number;
}

export type Tagger = (place: Place) => PlaceTag;

export function placeKey({ source, line, function: name }: Place): string {
    return source ? `0 ${source.path ?? source.name}:${String(line).padStart(9, "0")}` : `1 ${name}`;
}

function letterFor(index: number): string {
    return (index >= 26 ? letterFor(Math.floor(index / 26) - 1) : "") + String.fromCharCode(65 + (index % 26));
}

/** Tags the places in the order of the source, and any other place when it is first asked about. */
export function tagPlaces(places: Place[]): Tagger {
    const indices = new Map([...new Set(places.map(placeKey))].sort().map((key, index) => [key, index]));
    return (place) => {
        const key = placeKey(place);
        const index = indices.get(key) ?? indices.size;
        indices.set(key, index);
        return { letter: letterFor(index), colour: index % PLACE_COLOURS };
    };
}
