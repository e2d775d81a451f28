// Reads launch keys as the adapter does, under any of their names.
import launchKeys from "../../packaging/launch-keys.json";

export type Keys = Record<string, unknown>;
export type KeyName = keyof typeof launchKeys;

export const KEY_NAMES = Object.keys(launchKeys) as KeyName[];

/** Our name comes first. */
export function spellingsOf(name: KeyName): string[] {
    const key = launchKeys[name];
    return [name, ...("aliases" in key ? key.aliases : [])];
}

export function asKeys(value: unknown): Keys {
    return typeof value === "object" && value !== null ? (value as Keys) : {};
}

/** A key in the `linux` block replaces the same key outside it. */
export function findKey(keys: Keys, name: KeyName): { spelling: string; value: unknown } | undefined {
    for (const block of [asKeys(keys.linux), keys]) {
        const spelling = spellingsOf(name).find((each) => block[each] !== undefined);
        if (spelling) return { spelling, value: block[spelling] };
    }
    return undefined;
}

export function valueOfKey(keys: Keys, name: KeyName): unknown {
    return findKey(keys, name)?.value;
}

/** The launch keys that a message of the adapter names, which it does in quotes. */
export function keysNamedIn(message: string): KeyName[] {
    return KEY_NAMES.filter((name) => message.includes(`'${name}'`) || message.includes(`"${name}":`));
}
