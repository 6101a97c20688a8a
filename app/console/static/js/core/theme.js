import { Store } from "./store.js";

const KEY = "spanwatch.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const chosen = () => localStorage.getItem(KEY) ?? (systemIsDark.matches ? "dark" : "light");

export const theme = new Store(chosen());
/** @type {Map<string, string>} */
const colours = new Map();

function apply() {
  document.documentElement.style.colorScheme = chosen();
  colours.clear();
  theme.set(chosen());
}

/** Choosing the system's own theme goes back to following it. */
export function switchTheme() {
  const next = theme.value === "dark" ? "light" : "dark";
  if ((next === "dark") === systemIsDark.matches) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, next);
  apply();
}

/**
 * A colour of tokens.css in the present theme, for a canvas.
 * @param {string} token such as series-1
 */
export function colour(token) {
  if (!colours.has(token)) {
    const probe = document.body.appendChild(document.createElement("i"));
    probe.style.color = `var(--${token})`;
    colours.set(token, getComputedStyle(probe).color);
    probe.remove();
  }
  return colours.get(token) ?? "";
}

systemIsDark.addEventListener("change", apply);
apply();
