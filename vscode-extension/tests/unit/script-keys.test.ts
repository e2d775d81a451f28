import { expect, test } from "vitest";
import { keysForScript } from "../../src/launch/script-keys";

const system = { path: "/usr/bin/python3.12", isInEnvironment: false };
const virtual = { path: "/w/.venv/bin/python", isInEnvironment: true };
const PATH = `/w/.venv/bin:${process.env.PATH}`;

test("with no interpreter selected, the adapter finds one", () => {
    expect(keysForScript("/w/a.py", undefined, { args: ["x"] })).toEqual({ program: "/w/a.py" });
});

test("the script goes before the default arguments, in whichever form those have", () => {
    expect(keysForScript("/w/a.py", system, {})).toEqual({ program: system.path, args: ["/w/a.py"] });
    expect(keysForScript("/w/a.py", system, { arguments: ["x y"] }).arguments).toEqual(["/w/a.py", "x y"]);
    expect(keysForScript("/w/it's a.py", system, { args: "x <in" }).args).toBe(`'/w/it'\\''s a.py' x <in`);
    const { linux } = keysForScript("/w/a.py", system, { args: ["x"], linux: { args: ["y"], cwd: "/c" } });
    expect(linux).toEqual({ program: system.path, args: ["/w/a.py", "y"], cwd: "/c" });
});

test("an environment's programs come first on PATH, unless the user sets PATH", () => {
    expect(keysForScript("/w/a.py", virtual, { env: { A: "1" } }).env).toEqual({ PATH, A: "1" });
    expect(keysForScript("/w/a.py", virtual, { env: { PATH: "/mine" } }).env).toEqual({ PATH: "/mine" });
    expect(keysForScript("/w/a.py", virtual, { environment: ["A=1"] }).environment).toEqual([`PATH=${PATH}`, "A=1"]);
});
