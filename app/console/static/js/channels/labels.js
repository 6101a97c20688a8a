import { amount } from "../core/format.js";

export const ROLES = {
  response: "Response",
  temperature: "Temperature",
  traffic: "Traffic",
  input: "Other input",
  unused: "Not used",
};

/** @type {Record<Api<"ChannelOut">["health"], [string, Tone]>} */
export const HEALTH = {
  ok: ["Working", "good"],
  empty: ["No readings", "neutral"],
  silent: ["Silent", "warning"],
  stuck: ["Stuck", "warning"],
  out_of_range: ["Out of range", "danger"],
};

/** @param {Api<"Limits"> | null} limits */
export function limitsText(limits) {
  const [low, high] = [limits?.low, limits?.high].map((value) => value != null && amount(value, null, 8));
  if (low && high) return `outside ${low} to ${high}`;
  return (low && `below ${low}`) || (high && `above ${high}`);
}
