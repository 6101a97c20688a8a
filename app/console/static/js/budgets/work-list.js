import { holds, listed, money, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { useQuery } from "../core/router.js";
import { sum } from "../costs/money.js";
import { Search, SelectField } from "../ui/fields.js";
import { Table } from "../ui/table.js";

/** @param {{cost: number, currency: string}[]} works */
export function totalOf(works) {
  const groups = [...Map.groupBy(works, (work) => work.currency)];
  return listed(groups.map(([currency, own]) => money(sum(own.map((work) => work.cost)), currency)));
}

/**
 * Works, with a search and a choice of year that are kept in the address.
 * @template {{bridge: string, name?: string | null, year: number, cost: number, currency: string}} Work
 * @param {{works: Work[], columns: (import("../ui/table.js").Column<Work> | false)[], empty: Children}} props
 */
export function WorkList({ works, columns, empty }) {
  const [query, setQuery] = useQuery();
  if (!works.length) return html`<${Table} label="Works" rows=${works} columns=${columns} empty=${empty} />`;
  const search = query.get("search") ?? "";
  const years = [...new Set(works.map((work) => work.year))];
  const year = years.find((each) => String(each) === query.get("year"));
  const found = works.filter(
    (work) => (!year || work.year === year) && holds(`${work.bridge} ${work.name ?? ""}`, search),
  );
  return html`
    <div class="toolbar">
      <${Search}
        label="Search by bridge" value=${search} onChange=${(text) => setQuery({ search: text || null })}
      />
      <${SelectField}
        label="Year" blank="All years"
        options=${Object.fromEntries(years.map((each) => [each, String(each)]))}
        value=${year} onChange=${(year) => setQuery({ year })}
      />
      <span class="spacer" />
      ${
        found.length > 0 &&
        html`<span class="muted" role="status">${plural(found.length, "work")} for ${totalOf(found)}</span>`
      }
    </div>
    <${Table} label="Works" rows=${found} columns=${columns} firstRows=${25} empty="No work matches" />`;
}
