import { isWatched, onBridgeClock, Standing, standingOf } from "../bridges/bridge.js";
import { get } from "../core/api.js";
import { ago, dateTime } from "../core/clock.js";
import { money, number, plural } from "../core/format.js";
import { classes, html } from "../core/html.js";
import { usePages, useSettled } from "../core/loading.js";
import { link, useQuery } from "../core/router.js";
import { may } from "../core/session.js";
import { Button, Segmented } from "../ui/buttons.js";
import { Search } from "../ui/fields.js";
import { Card, Page, Tile } from "../ui/layout.js";
import { Empty, Loaded } from "../ui/states.js";
import { PagedTable } from "../ui/table.js";
import { useMeasuredBridges } from "./measured.js";

/** @typedef {Api<"BridgeSummary">} Summary */

const MOST_CARDS = 9;
const LISTS = { measured: "With readings", all: "All" };

/** @param {Summary} bridge */
function needCard(bridge) {
  const { size, tolerance } = bridge.worst_change ?? {};
  const facts = [
    size && tolerance && `${number(Math.abs(size) / tolerance, 2)} × the tolerance`,
    bridge.open_alarm_count && plural(bridge.open_alarm_count, "open alarm"),
    !bridge.worst_change && bridge.latest_reading && `last read ${ago(bridge.latest_reading)}`,
  ];
  const why = bridge.behaviour === "normal" ? "A sensor has failed." : bridge.reason;
  return html`
    <a class=${classes("need", standingOf(bridge).tone)} href=${link`/bridges/${bridge.bridge}`}>
      <header><strong>${bridge.name ?? bridge.bridge}</strong><${Standing} status=${bridge} /></header>
      <p>${onBridgeClock(why, bridge.timezone)}</p>
      <small>${facts.filter(Boolean).join(" · ")}</small>
    </a>`;
}

/** @param {{bridges: Summary[]}} props */
function Attention({ bridges }) {
  const watched = bridges.filter(isWatched);
  const needy = bridges.filter((bridge) => bridge.need > 0);
  const alarms = bridges.reduce((sum, bridge) => sum + bridge.open_alarm_count, 0);
  const unshown = needy.length - MOST_CARDS;

  /** @type {(label: string, behaviour: Summary["behaviour"], tone: Tone, about: string) => Children} */
  function tile(label, behaviour, tone, about) {
    const count = watched.filter((bridge) => bridge.behaviour === behaviour).length;
    return html`<${Tile} label=${label} value=${count} tone=${count ? tone : "neutral"} about=${about} />`;
  }

  if (!watched.length) return null;
  return html`
    <div class="tiles">
      ${tile("Abnormal", "abnormal", "danger", "Changed, or past a limit")}
      ${tile("Can't tell", "unknown", "warning", "Silent, or in doubt")}
      ${tile("Normal", "normal", "good", `Of ${plural(watched.length, "watched bridge")}`)}
      <${Tile} label="Open alarms" value=${number(alarms)} about="Go to the incidents" href="#/incidents" />
    </div>
    ${
      needy.length > 0 &&
      html`
        <h2>Needs attention</h2>
        <div class="needs">${needy.slice(0, MOST_CARDS).map(needCard)}</div>
        ${unshown > 0 && html`<p class="muted">And ${unshown} more, below.</p>`}`
    }`;
}

/** @type {import("../ui/table.js").Column<Summary>[]} */
const COLUMNS = [
  {
    title: "Bridge",
    wide: true,
    cell: ({ bridge, name, latest_reading }) => html`
      <a href=${link`/bridges/${bridge}` + (latest_reading ? "" : "/record")}>${name ?? bridge}</a>
      ${name && html` <span class="muted">· ${bridge}</span>`}`,
  },
  { title: "State", cell: (bridge) => html`<${Standing} status=${bridge} />` },
  { title: "Open alarms", numeric: true, cell: (bridge) => bridge.open_alarm_count || null },
  {
    title: "Latest reading",
    cell: ({ latest_reading: time, timezone }) =>
      time && html`<time title=${dateTime(time, timezone ?? "UTC")}>${ago(time)}</time>`,
  },
  {
    title: "Next planned work",
    cell: ({ planned_work: work }) => work && `${work.year} · ${money(work.cost, work.currency)}`,
  },
];

/** @param {{isAnyMeasured: boolean, add: Children}} props */
function BridgeList({ isAnyMeasured, add }) {
  const [query, setQuery] = useQuery();
  const typed = (/** @type {string} */ name) => query.get(name) ?? "";
  const [search, owner] = useSettled([typed("search").trim() || null, typed("owner").trim() || null]);
  // Among thousands of others, a bridge with sensors and no trouble would be lost.
  const show = query.get("show") ?? (isAnyMeasured && !search && !owner ? "measured" : "all");
  const filter = { search, owner, measured: show === "measured" };
  const list = usePages((cursor) => get("/portfolio", { ...filter, cursor, limit: 50 }), [filter]);

  /** @type {(name: string, label: string) => Children} */
  const box = (name, label) => html`
    <${Search}
      label=${label} value=${typed(name)} onChange=${(text) => setQuery({ [name]: text || null })}
    />`;
  const filters = html`
    <${Segmented} label="Show" options=${LISTS} value=${show} onChange=${(show) => setQuery({ show })} />
    ${box("search", "Search by name or id")}${box("owner", "Only this owner")}`;
  const first = html`
    <${Empty} icon="bridge" title="There are no bridges yet" action=${add}>
      Start from a logger's files. It takes a few minutes to have a bridge watched.
    <//>`;
  const empty = search || owner || filter.measured ? "No bridge matches" : first;
  return html`
    <${Card} title="Bridges" about="Those in most need come first." actions=${filters}>
      <${PagedTable} label="Bridges" from=${list} columns=${COLUMNS} empty=${empty} />
    <//>`;
}

export function PortfolioPage() {
  const add =
    may("edit", "network") && html`<${Button} kind="primary" icon="plus" href="#/setup">Add a bridge<//>`;
  return html`
    <${Page} title="Portfolio" actions=${add}>
      <${Loaded} from=${useMeasuredBridges()} height=${400}>
        ${(bridges) => html`
          <${Attention} bridges=${bridges} />
          <${BridgeList} isAnyMeasured=${bridges.length > 0} add=${add} />`}
      <//>
    <//>`;
}
