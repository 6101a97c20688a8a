// The period that a page's plots show. It is part of the address.
import { DAY, dateTime, fromField, HOUR, isoPeriod, seconds, toField } from "../core/clock.js";
import { capitalised } from "../core/format.js";
import { html } from "../core/html.js";
import { useQuery } from "../core/router.js";
import { Button, Segmented } from "../ui/buttons.js";
import { FormDialog, openDialog } from "../ui/dialogs.js";
import { TextField } from "../ui/fields.js";
import { useForm } from "../ui/form.js";

const DAYS = { hour: 1 / 24, day: 1, week: 7, month: 30, quarter: 91, year: 365, all: Infinity };
const NAMES = Object.fromEntries(Object.keys(DAYS).map((name) => [name, capitalised(name)]));
const SHORTEST = 0.01;
const [EARLIEST, LATEST] = [seconds("1900-01-01T00:00Z"), seconds("2200-01-01T00:00Z")];

/** @typedef {keyof typeof DAYS} Preset */
/** @typedef {ReturnType<typeof usePeriod>} View */

/**
 * A preset ends at the latest reading, and so moves on as readings arrive.
 * @param {Period} extent from the first reading to the latest
 * @param {string} zone
 * @param {Preset | Period} [usual] what is shown unless the address says otherwise
 */
export function usePeriod(extent, zone, usual = "month") {
  const [query, setQuery] = useQuery();
  const [start, end] = ["start", "end"].map((name) => seconds(query.get(name) ?? ""));
  const named = query.get("range") ?? "";
  const asked = Object.hasOwn(DAYS, named) ? /** @type {Preset} */ (named) : usual;
  const chosen = start < end ? { start, end } : asked;

  /** @param {Preset} preset */
  function latest(preset) {
    const length = Math.min(DAYS[preset] * DAY, extent.end - extent.start || HOUR);
    // A little more, since a period doesn't include its end.
    return { start: extent.end - length, end: extent.end + SHORTEST / 10 };
  }

  const period = typeof chosen === "string" ? latest(chosen) : chosen;
  return {
    period,
    zone,
    preset: typeof chosen === "string" ? chosen : null,
    /** For a request. */
    query: isoPeriod(period),
    /** For a chart's `x`. */
    axis: { zone, range: /** @type {[number, number]} */ ([period.start, period.end]) },
    /** @param {string} range */
    choose: (range) => setQuery({ range, start: null, end: null }, true),
    /** @param {Period} wanted */
    show(wanted) {
      const start = Math.min(Math.max(wanted.start, EARLIEST), LATEST - DAY);
      const end = Math.max(Math.min(wanted.end, LATEST), start + SHORTEST);
      setQuery({ range: null, ...isoPeriod({ start, end }) }, true);
    },
  };
}

/** @param {{view: View}} props */
function PeriodDialog({ view: { period, zone, show } }) {
  const form = useForm({ start: toField(period.start, zone), end: toField(period.end, zone) });
  function submit() {
    const [start, end] = [fromField(form.values.start, zone), fromField(form.values.end, zone)];
    if (!(start < end)) throw new Error("The period must end after it starts.");
    show({ start, end });
  }
  return html`
    <${FormDialog} title="Choose a period" submit="Show" onSubmit=${submit}>
      <div class="fields">
        <${TextField} label="From" type="datetime-local" required ...${form.bind("start")} hint=${zone} />
        <${TextField} label="Until" type="datetime-local" required ...${form.bind("end")} hint=${zone} />
      </div>
    <//>`;
}

/**
 * Gives the keyboard and a finger all that dragging across a chart gives a mouse.
 * @param {{view: View}} props
 */
export function PeriodBar({ view }) {
  const { start, end } = view.period;
  const length = end - start;
  /** @type {(from: number, to: number) => () => void} */
  const moved = (from, to) => () => view.show({ start: start + from * length, end: end + to * length });
  const type = () => openDialog(html`<${PeriodDialog} view=${view} />`);
  const isBrief = length < 600;
  return html`
    <div class="row period">
      <${Segmented} label="Period" options=${NAMES} value=${view.preset} onChange=${view.choose} />
      <div class="joined">
        <${Button} icon="left" label="Earlier" onClick=${moved(-0.5, -0.5)} />
        <${Button} icon="minus" label="Zoom out" onClick=${moved(-0.5, 0.5)} />
        <${Button} icon="plus" label="Zoom in" onClick=${moved(0.25, -0.25)} />
        <${Button} icon="right" label="Later" onClick=${moved(0.5, 0.5)} />
      </div>
      <${Button} kind="quiet" icon="calendar" onClick=${type}>
        ${dateTime(start, view.zone, isBrief)} to ${dateTime(end, view.zone, isBrief)}
      <//>
    </div>`;
}
