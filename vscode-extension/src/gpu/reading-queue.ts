import type { Reading } from "../shared/panel-state";
import { messageOf } from "../shared/wording";

export const PENDING = { state: "pending" } as const;

export interface Question<Value> {
    /** Names all that the answer depends on, so that a late answer is never taken for a newer question's. */
    key: string;
    ask: () => Promise<Value>;
}

/** Asks one question at a time: the adapter answers in order, and the user's next step would wait behind a backlog. */
export class ReadingQueue {
    private readonly answers = new Map<string, Reading<unknown>>();
    private wanted: Question<unknown>[] = [];
    private isAsking = false;

    constructor(private readonly onAnswer: () => void) {}

    /** Replaces the questions, and forgets the answers to all others. */
    want(questions: Question<unknown>[]): void {
        this.wanted = questions;
        for (const key of this.answers.keys()) {
            if (!this.isWanted(key)) this.answers.delete(key);
        }
        void this.askNext();
    }

    reading<Value>({ key }: Question<Value>): Reading<Value> {
        return (this.answers.get(key) as Reading<Value> | undefined) ?? PENDING;
    }

    private isWanted(key: string): boolean {
        return this.wanted.some((question) => question.key === key);
    }

    private async askNext(): Promise<void> {
        const question = this.wanted.find(({ key }) => !this.answers.has(key));
        if (this.isAsking || !question) return;
        this.isAsking = true;
        const answer = await question.ask().then(
            (value): Reading<unknown> => ({ state: "ready", value }),
            (error): Reading<unknown> => ({ state: "failed", message: messageOf(error) }),
        );
        this.isAsking = false;
        if (this.isWanted(question.key)) {
            this.answers.set(question.key, answer);
            this.onAnswer();
        }
        void this.askNext();
    }
}
