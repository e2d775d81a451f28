// On constructed stacks.
import { expect, test } from "vitest";
import { missingSourceIn, pathAsBuilt, ruleBetween, withRule } from "../../src/launch/missing-source";

const frame = (path, more = {}) => ({ source: path && { path, ...more } });

test("only the innermost of the user's own files is asked for", () => {
    const system = [undefined, "./nptl/pthread_kill.c", "/build/glibc-Ab1/stdlib/abort.c", "/usr/include/none.h"];
    const missingUnder = (...frames) => missingSourceIn([...system.map((path) => frame(path)), ...frames]);
    expect(missingUnder(frame("/no/such/k.cu"), frame("/no/such/main.cu"))).toBe("/no/such/k.cu");
    expect(missingUnder(frame(import.meta.filename), frame("/no/such/main.cu"))).toBeUndefined();
    expect(missingUnder(frame("/no/such/k.cu", { sourceReference: 1 }))).toBeUndefined();
    expect(missingUnder()).toBeUndefined();
});

test("a rule is as wide as the two paths allow, short of the root", () => {
    expect(ruleBetween("/ci/job/src/k.cu", "/home/me/app/src/k.cu")).toEqual(["/ci/job", "/home/me/app"]);
    expect(ruleBetween("/src/k.cu", "/home/me/src/k.cu")).toEqual(["/src", "/home/me/src"]);
    expect(ruleBetween("/src/k.cu", "/home/me/renamed.cu")).toEqual(["/src/k.cu", "/home/me/renamed.cu"]);
});

test("a path that a rule has already moved is taken back to where it was built", () => {
    const sourceMap = { "/ci": "/home/me", "/ci/lib/": "/home/me/third/" };
    expect(pathAsBuilt("/home/me/third/k.cu", sourceMap)).toBe("/ci/lib/k.cu");
    expect(pathAsBuilt("/home/me/third-try/k.cu", Object.entries(sourceMap))).toBe("/ci/third-try/k.cu");
    expect(pathAsBuilt("/other/k.cu", sourceMap)).toBe("/other/k.cu");
});

test("a rule joins the user's own, and replaces one for the same folder", () => {
    expect(withRule(undefined, ["/a", "/x"])).toEqual({ "/a": "/x" });
    expect(withRule({ "/a": "/old", "/b": "/y" }, ["/a", "/x"])).toEqual({ "/a": "/x", "/b": "/y" });
    const list = Object.entries({ "/a": "/old", "/b": "/y" });
    expect(withRule(list, ["/a", "/x"])).toEqual(Object.entries({ "/b": "/y", "/a": "/x" }));
});
