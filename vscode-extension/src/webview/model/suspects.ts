import { contains, flatten, sameKernel } from "../../shared/geometry";
import type { Diagnosis, IndexSet, KernelId, Wait } from "../../shared/protocol";

const WAIT_LABELS: Record<Wait["kind"], string> = {
    atWork: "at work while others wait",
    endlessLoop: "in a loop with no end",
    poll: "polling memory",
    mbarrier: "waiting at an mbarrier",
    warpMask: "waiting for other lanes",
    blockBarrier: "waiting at a barrier",
    clusterBarrier: "waiting at a cluster's barrier",
    gridBarrier: "waiting at a grid's barrier",
    branchEnd: "waiting for other lanes",
};

/** The threads of one block that a diagnosis points at, in words no surer than its own. */
export interface Suspects {
    block: number;
    threads: IndexSet;
    label: string;
}

export function suspectsIn(kernel: KernelId, diagnosis: Diagnosis | undefined): Suspects | undefined {
    if (!diagnosis?.kernel || !diagnosis.thread || !sameKernel(kernel, diagnosis.thread)) return undefined;
    const { gridDim, blockDim, warpSize } = diagnosis.kernel;
    const block = flatten(diagnosis.thread.block, gridDim);
    const thread = flatten(diagnosis.thread.thread, blockDim);
    const cause = diagnosis.waits?.[0];
    if (cause) {
        const threads = cause.groups.find(({ blocks }) => contains(blocks, block))?.threads ?? [];
        return { block, threads, label: WAIT_LABELS[cause.kind] };
    }
    if (diagnosis.warpExited) return undefined;
    if (diagnosis.confidence === "unknown" || !diagnosis.culprits?.length) {
        const first = thread - (thread % warpSize);
        return { block, threads: [[first, first + warpSize - 1]], label: "in the warp that faulted" };
    }
    return {
        block,
        threads: diagnosis.culprits,
        label: diagnosis.confidence === "guess" ? "at fault, as a guess" : "at fault",
    };
}
