// The packaged extension in real VS Code, which is slow to start and so is shared.
import { describe } from "vitest";
import { useEditor } from "../support/editor";
import { testCoreDumps } from "./core-dumps";
import { testJobs } from "./jobs";
import { testLaunching } from "./launching";
import { testRecordings } from "./recordings";

const editor = useEditor({ prepare: (editor) => editor.write("notes.txt", "") });

describe("a core dump, through cuda-gdb", () => testCoreDumps(editor));
describe("a recorded GPU run", () => testRecordings(editor));
describe("a host program, through gdb", () => testLaunching(editor));
describe("a job, through gdb", () => testJobs(editor));
