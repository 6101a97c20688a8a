export const EVENT_KINDS = {
  works: "Works",
  closure: "Closure",
  sensor_swap: "Sensor swap",
  other: "Other event",
};

/** @param {Api<"EventOut">} event */
export const eventTitle = ({ kind }) =>
  kind === "accepted_level" ? "New level accepted" : EVENT_KINDS[kind];
