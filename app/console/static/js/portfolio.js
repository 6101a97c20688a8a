import { get, path, send } from "./api.js";
import { number } from "./charts.js";
import { badge, button, card, el, field, form, link, panel, row, table } from "./dom.js";

const PAGE = 100;

function bridgeRow(item) {
  const work = item.planned_work;
  return [
    link(item.name ?? item.bridge, path`#/bridges/${item.bridge}`),
    badge(item.behaviour),
    item.open_alarm_count || "–",
    work ? `${work.year}: ${work.currency} ${number(work.cost)}` : "–",
    el("span", { className: "quiet" }, item.reason),
  ];
}

async function addBridge({ id, ...facts }) {
  const known = await get("/portfolio", { search: id, limit: 100000 });
  if (known.items.some((item) => item.bridge === id)) throw new Error(`There is already a bridge "${id}".`);
  await send("PUT", path`/bridges/${id}`, facts);
  location.hash = path`#/bridges/${id}/upload`;
}

export function portfolioPage() {
  const search = field("Search", "search", { type: "search", oninput: () => list.reload() });
  const list = panel(async (limit = PAGE) => {
    const text = search.lastChild.value;
    const page = await get("/portfolio", { search: text || null, limit });
    const ifEmpty = text ? "No bridge matches." : "There are no bridges yet. Add one below.";
    return [
      table(["Bridge", "Behaviour", "Open alarms", "Next work", "Why"], page.items.map(bridgeRow), ifEmpty),
      page.next && button("Show more", () => list.reload(limit + 5 * PAGE)),
    ];
  });
  const fields = [
    field("Id", "id", { required: true }),
    field("Name", "name"),
    field("Time zone", "timezone", { value: Intl.DateTimeFormat().resolvedOptions().timeZone }),
  ];
  return [el("h1", {}, "Portfolio"), card("Bridges, by need", row(search), list), card("Add a bridge", form("Add", fields, addBridge))];
}
