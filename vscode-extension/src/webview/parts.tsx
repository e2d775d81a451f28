// The small pieces that several sections share.
import type { ComponentChildren, InputHTMLAttributes, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Reading } from "../shared/panel-state";
import { isNotRecorded } from "../shared/wording";
import type { PlaceTag } from "./model/places";

export function Failure({ message }: { message: string }): VNode {
    if (!isNotRecorded(message)) return <p class="failure">{message}</p>;
    return (
        <p class="hint" title={message}>
            Not recorded: nobody looked at this during the recorded run.
        </p>
    );
}

export function Swatch({ tag }: { tag: PlaceTag }): VNode {
    return <span class={`swatch place-${tag.colour}`}>{tag.letter}</span>;
}

export function Scale({ least, greatest }: { least: string; greatest: string }): VNode {
    return (
        <span>
            {least} <span class="ramp" aria-label="to" /> {greatest}
        </span>
    );
}

/** Keeps the last picture while the next is read, so that the page does not jump at each step. Its Section must say so. */
export function useLastValue<Value>(
    reading: Reading<Value> | null,
    isRunning: boolean,
): { value?: Value; isOld: boolean } {
    const last = useRef<Value | undefined>(undefined);
    const isAwaited = isRunning || reading?.state === "pending";
    if (!isAwaited) last.current = reading?.state === "ready" ? reading.value : undefined;
    return { value: last.current, isOld: isAwaited && last.current !== undefined };
}

interface SectionProps {
    name: string;
    title: ComponentChildren;
    controls?: ComponentChildren;
    isOld?: boolean;
    children: ComponentChildren;
}

export function Section({ name, title, controls, isOld = false, children }: SectionProps): VNode {
    return (
        <section aria-label={name} aria-busy={isOld}>
            <header>
                <h2>{title}</h2>
                {isOld && <span class="old-label">out of date</span>}
                {controls}
            </header>
            <div class={isOld ? "old" : undefined}>{children}</div>
        </section>
    );
}

/** An input that shows `chosen` whenever that changes, and in between keeps what the user types. */
export function Field({ chosen, ...attributes }: { chosen: string | number | undefined } & InputHTMLAttributes): VNode {
    const input = useRef<HTMLInputElement>(null);
    useLayoutEffect(() => void (input.current!.value = String(chosen ?? "")), [chosen]);
    return <input ref={input} spellcheck={false} {...attributes} />;
}

export function fieldOf(form: HTMLFormElement, name: string): string {
    return (form.elements.namedItem(name) as HTMLInputElement).value.trim();
}

export function onSubmit(act: (form: HTMLFormElement) => void): (event: Event) => void {
    return (event) => {
        event.preventDefault();
        act(event.currentTarget as HTMLFormElement);
    };
}
