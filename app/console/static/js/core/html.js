import htm from "htm";
import { h } from "preact";

export const html = htm.bind(h);

/** @param {(string | false | null | undefined)[]} names */
export const classes = (...names) => names.filter(Boolean).join(" ");
