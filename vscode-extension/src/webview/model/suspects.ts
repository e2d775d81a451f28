import { flatten, sameKernel } from "../../shared/geometry";
import type { Diagnosis, IndexSet, KernelId } from "../../shared/protocol";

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
    if (diagnosis.kind === "barrier")
        return { block, threads: [[thread, thread]], label: "the first that is not at the barrier" };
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
