// The requests that the extension sends, as docs/protocol.md gives them.

export type Dim3 = [x: number, y: number, z: number];
/** Ranges of flat indices, with both ends included. */
export type IndexSet = [first: number, last: number][];
export type Unit = "thread" | "warp" | "block";

export const FOCUS_THREAD_ID = 1_000_000_000;

export interface KernelId {
    device: number;
    kernel: number;
}

export interface GpuThread extends KernelId {
    block: Dim3;
    thread: Dim3;
}

/** What is left out stays as it is. */
export interface Coordinates extends Partial<KernelId> {
    block?: number[];
    thread?: number[];
    warp?: number;
    lane?: number;
}

export interface Kernel extends KernelId {
    name: string;
    shortName: string;
    gridDim: Dim3;
    blockDim: Dim3;
    warpSize: number;
}

export interface Place {
    source?: { name?: string; path?: string; sourceReference?: number };
    line?: number;
    function?: string;
}

/** These threads of each of these blocks. */
export interface ThreadGroup {
    blocks: IndexSet;
    threads: IndexSet;
}

export interface Gathering extends Place {
    threadCount: number;
    groups: ThreadGroup[];
}

/** `gpu/kernels` gives no count and no places. */
export interface Census extends Kernel {
    residentBlocks: IndexSet;
    threadCount?: number;
    places?: Gathering[];
}

export interface Lane extends Place {
    thread: Dim3;
    state: "active" | "divergent" | "exited";
}

export interface Block {
    kernel: Kernel;
    block: Dim3;
    warps: { warp: number; lanes: Lane[] }[];
}

export interface Sample {
    thread: Dim3;
    value?: string;
    number?: number;
    problem?: string;
}

export interface Across {
    kernel: Kernel;
    block: Dim3;
    function: string;
    summary: { text: string; outliers: IndexSet; nans: IndexSet; infinities: IndexSet };
    values: Sample[];
}

export interface Wait extends Gathering {
    kernel: number;
    kind:
        | "atWork"
        | "endlessLoop"
        | "poll"
        | "mbarrier"
        | "warpMask"
        | "blockBarrier"
        | "clusterBarrier"
        | "gridBarrier"
        | "branchEnd";
}

export interface Diagnosis extends Place {
    kind: "nothing" | "fault" | "apiError" | "barrier" | "spin";
    text: string;
    name?: string;
    kernel?: Kernel;
    thread?: GpuThread;
    culprits?: IndexSet;
    confidence?: "certain" | "guess" | "unknown";
    warpExited?: boolean;
    otherFaults?: Gathering[];
    /** The likeliest cause comes first. */
    waits?: Wait[];
    stuck?: boolean;
}

export interface Frame {
    id: number;
    name: string;
    source?: Place["source"];
}

export interface Dumped {
    count: number;
    type: string;
    shape?: number[];
}

export interface Watched {
    text: string;
    /** A kernel may have written the element already, and a restart would find that write. */
    needsRestart: boolean;
}

export interface Requests {
    stackTrace: [{ threadId: number; levels: number }, { stackFrames: Frame[] }];
    "gpu/focus": [Coordinates, GpuThread];
    "gpu/goto": [Coordinates, GpuThread];
    "gpu/next": [{ unit: Unit }, GpuThread];
    "gpu/previous": [{ unit: Unit }, GpuThread];
    "gpu/kernels": [object, { kernels: Census[] }];
    "gpu/where": [object, { kernels: Census[] }];
    "gpu/warps": [object, Block];
    "gpu/why": [object, Diagnosis];
    "gpu/across": [{ expression: string; unit: Unit; frameId?: number }, Across];
    "gpu/dump": [{ expression: string; count?: number; limit: number; path: string; frameId?: number }, Dumped];
    "gpu/watch": [{ expression: string; count?: number; index: number; frameId?: number }, Watched];
    "gpu/continue": [object, unknown];
}

export type Ask = <Name extends keyof Requests>(name: Name, given: Requests[Name][0]) => Promise<Requests[Name][1]>;
