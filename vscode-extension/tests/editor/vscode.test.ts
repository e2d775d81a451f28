// The packaged extension in real VS Code, which is slow to start and so is shared.
import { describe } from "vitest";
import { useEditor } from "../support/editor";
import { testCoreDumps } from "./core-dumps";
import { testJobs } from "./jobs";
import { testLaunching } from "./launching";
import { testPython } from "./python";
import { testRecordings } from "./recordings";
import { testSeveralFolders } from "./several-folders";

const editor = useEditor({ prepare: (editor) => editor.write("notes.txt", "") });

describe("a core dump, through cuda-gdb", () => testCoreDumps(editor));
describe("a recorded GPU run", () => testRecordings(editor));
describe("a Python script, with a constructed Python extension", () => testPython(editor));
describe("a host program, through gdb", () => testLaunching(editor));
describe("a job, through gdb", () => testJobs(editor));
describe("a workspace of two folders", () => testSeveralFolders(editor));
