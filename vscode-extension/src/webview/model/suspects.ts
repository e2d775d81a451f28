import { contains, flatten, sameKernel } from "../../shared/geometry";
import type { Diagnosis, KernelId, ThreadGroup, Wait } from "../../shared/protocol";
import { formatPlace } from "../../shared/wording";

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

/** Threads that a diagnosis points at, in words no surer than its own. */
export interface Suspects extends ThreadGroup {
    label: string;
}

function culpritsOf({ kernel, thread, culprits, confidence, warpExited }: Diagnosis): Suspects[] {
    if (!kernel || !thread || warpExited) return [];
    const block = flatten(thread.block, kernel.gridDim);
    if (confidence !== "unknown" && culprits?.length) {
        const label = confidence === "guess" ? "at fault, as a guess" : "at fault";
        return [{ blocks: [[block, block]], threads: culprits, label }];
    }
    const index = flatten(thread.thread, kernel.blockDim);
    const first = index - (index % kernel.warpSize);
    const label = "in the warp that faulted";
    return [{ blocks: [[block, block]], threads: [[first, first + kernel.warpSize - 1]], label }];
}

/** The suspects in all the blocks of a kernel. The diagnosis's own thread is in the first. */
export function suspectsIn(kernel: KernelId, diagnosis: Diagnosis | undefined): Suspects[] {
    if (!diagnosis?.thread || !sameKernel(kernel, diagnosis.thread)) return [];
    const cause = diagnosis.waits?.[0];
    if (cause) return cause.groups.map((group) => ({ ...group, label: WAIT_LABELS[cause.kind] }));
    const others = (diagnosis.otherFaults ?? []).flatMap((place) =>
        place.groups.map((group) => ({ ...group, label: `in another warp that faulted at ${formatPlace(place)}` })),
    );
    return [...culpritsOf(diagnosis), ...others];
}

/** All the threads of a kernel that a hang's diagnosis describes, whether or not they are its cause. */
export function waitersIn(kernel: KernelId, diagnosis: Diagnosis | undefined): Suspects[] {
    if (diagnosis?.thread?.device !== kernel.device) return [];
    return (diagnosis.waits ?? [])
        .filter((wait) => wait.kernel === kernel.kernel)
        .flatMap(({ groups, kind }) => groups.map((group) => ({ ...group, label: WAIT_LABELS[kind] })));
}

export function suspectsOfBlock(suspects: Suspects[], block: number): Suspects[] {
    return suspects.filter(({ blocks }) => contains(blocks, block));
}

export function labelsOf(suspects: Suspects[]): string[] {
    return [...new Set(suspects.map(({ label }) => label))];
}
