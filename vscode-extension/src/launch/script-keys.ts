// The launch keys that run a Python script under a chosen interpreter.
import { dirname } from "node:path";
import { asKeys, findKey, type Keys } from "./keys";

export interface Interpreter {
    path: string;
    /** It belongs to a virtual or a conda environment. */
    isInEnvironment: boolean;
}

function withScriptFirst(script: string, args: unknown = []): unknown {
    if (typeof args === "string") return `'${script.replaceAll("'", "'\\''")}' ${args}`;
    return [script, args].flat();
}

/** PyTorch looks for ninja and nvcc on PATH, where an environment's own are only once it has been activated. */
function withFolderOnPath(folder: string, env: unknown): unknown {
    const PATH = `${folder}:${process.env.PATH}`;
    return Array.isArray(env) ? [`PATH=${PATH}`, ...(env as unknown[])] : { PATH, ...asKeys(env) };
}

/** These replace the same keys of `defaults`, whose values they hold too. */
export function keysForScript(script: string, interpreter: Interpreter | undefined, defaults: Keys): Keys {
    if (!interpreter) return { program: script };
    const [args, env] = [findKey(defaults, "args"), findKey(defaults, "env")];
    const keys: Keys = { program: interpreter.path, [args?.spelling ?? "args"]: withScriptFirst(script, args?.value) };
    if (interpreter.isInEnvironment)
        keys[env?.spelling ?? "env"] = withFolderOnPath(dirname(interpreter.path), env?.value);
    // A key in the `linux` block would replace ours.
    return defaults.linux ? { ...keys, linux: { ...asKeys(defaults.linux), ...keys } } : keys;
}
