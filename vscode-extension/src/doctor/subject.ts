// Turns a launch configuration into what `gpu-dap doctor` takes.
import { parse } from "jsonc-parser";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { isProgramOrLibrary } from "../launch/elf";
import { asKeys, type KeyName, type Keys, valueOfKey } from "../launch/keys";

const KEYS_THAT_MATTER: KeyName[] = ["cwd", "debugger", "debuggerPath", "env", "envFile", "sourceMap"];

export interface Subject {
    program?: string;
    /** To be named in GPU_DAP_CONFIG, which is how doctor takes launch keys. */
    keys: Keys;
    /** What doctor cannot check of this configuration. */
    note?: string;
}

function keysThatMatter(keys: Keys): Keys {
    const entries = KEYS_THAT_MATTER.map((name) => [name, valueOfKey(keys, name)] as const);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** The user's own GPU_DAP_CONFIG, whose place ours takes. */
async function adapterDefaults(launch: Keys, directory: string): Promise<Keys> {
    const file = asKeys(launch.env).GPU_DAP_CONFIG ?? process.env.GPU_DAP_CONFIG;
    if (typeof file !== "string" || !file) return {};
    return keysThatMatter(asKeys(parse(await readFile(resolve(directory, file), "utf8"))));
}

/** The configuration has had its variables expanded. Relative paths start from `folder`. */
export async function subjectOf(configuration: Keys, folder: string): Promise<Subject> {
    const launch = keysThatMatter(configuration);
    const directory = resolve(folder, typeof launch.cwd === "string" ? launch.cwd : "");
    const { env, sourceMap, ...defaults } = await adapterDefaults(launch, directory);
    // These two add up, which under their second names they do within one file too.
    const keys = { ...defaults, ...launch, environment: env, sourceFileMap: sourceMap };
    if (valueOfKey(configuration, "pipeTransport"))
        return { keys: {}, note: "Its debugger runs elsewhere, through 'pipeTransport'. Run gpu-dap doctor there." };
    const program = valueOfKey(configuration, "program");
    if (typeof program !== "string") return { keys };
    const path = resolve(directory, program);
    if (existsSync(path) && !(await isProgramOrLibrary(path)))
        return { keys, note: `${program} is not a built program, so only the machine was checked.` };
    return { keys, program };
}
