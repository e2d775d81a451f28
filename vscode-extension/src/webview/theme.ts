import { useEffect, useState } from "preact/hooks";
import { PLACE_COLOURS } from "./model/places";

/** The colours of panel.css, for a canvas, which cannot read them itself. */
export interface Theme {
    font: string;
    background: string;
    foreground: string;
    faint: string;
    alarm: string;
    warning: string;
    scale: string;
    places: string[];
}

function readTheme(): Theme {
    const style = getComputedStyle(document.body);
    const colour = (name: string): string => style.getPropertyValue(`--${name}`);
    return {
        font: style.fontFamily,
        background: colour("background"),
        foreground: colour("foreground"),
        faint: colour("faint"),
        alarm: colour("alarm"),
        warning: colour("warning"),
        scale: colour("scale"),
        places: Array.from({ length: PLACE_COLOURS }, (_, index) => colour(`place-${index}`)),
    };
}

export function useTheme(): Theme {
    const [theme, setTheme] = useState(readTheme);
    useEffect(() => {
        const observer = new MutationObserver(() => setTheme(readTheme()));
        observer.observe(document.documentElement, { attributeFilter: ["style"] });
        return () => observer.disconnect();
    }, []);
    return theme;
}
