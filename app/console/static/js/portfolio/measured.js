import { getAll } from "../core/api.js";
import { useLoad } from "../core/loading.js";

/** The bridges that have had readings, by need. Only these can have alarms. */
export const useMeasuredBridges = () => useLoad(() => getAll("/portfolio", { measured: true }), []);
