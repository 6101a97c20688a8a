// The works that are priced are kept in the address, so that a reload or a colleague sees the same.
import { BridgeField } from "../bridges/choosing.js";
import { ask } from "../core/api.js";
import { amount, money, plural } from "../core/format.js";
import { html } from "../core/html.js";
import { SELDOM, useLoad } from "../core/loading.js";
import { useQuery } from "../core/router.js";
import { Button } from "../ui/buttons.js";
import { Form, useForm, withoutNulls } from "../ui/form.js";
import { Card, Disclosure, Page } from "../ui/layout.js";
import { Empty, Loaded } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { Estimate, workName } from "./estimate.js";
import { FactorField, ScaleField } from "./fields.js";
import { labelOf, shownAs } from "./labels.js";
import { sum } from "./money.js";
import { NoModel, PricingFields, usePricing } from "./versions.js";

/** @typedef {Record<string, any>} Work */

/** @type {Record<string, string[]>} The fields that a factor is worked out from. */
const GIVEN_AS = { age: ["year_built"], condition_class: ["condition"], size_grade: ["length_m", "span_m"] };
const MAIN = ["bridge", "year", "work_type", "deck_area_m2", "condition", "condition_scale"];

/** @type {(version: Api<"CostVersion">, items: Work[]) => Promise<Api<"Estimates">>} */
const price = ({ model, version }, items) =>
  ask("/models/{model}/cost-estimates", { model, version }, { items });

/**
 * @param {{version: Api<"CostVersion">, first: Work, onAsked(work: Work): void, children: Children}} props
 */
function WorkForm({ version, first, onAsked, children }) {
  const { values, bind } = useForm(first);
  const fields = new Set(version.factors.flatMap((name) => GIVEN_AS[name] ?? name));
  const others = [...fields].filter((name) => !MAIN.includes(name));
  const types = version.work_types ?? [];

  async function submit() {
    // What was typed for another version may be no factor of this one.
    const shown = [...MAIN.filter((name) => name !== "work_type" || types.length), ...others];
    const work = withoutNulls(Object.fromEntries(shown.map((name) => [name, values[name]])));
    await price(version, [work]).catch((error) => {
      error.message = error.message.replace(/^items\.0 /, "This work ");
      throw error;
    });
    onAsked(work);
  }

  /** @param {string} name */
  function field(name) {
    const sample = version.exploration.columns[name]?.filter((value) => value != null) ?? [];
    const categories = [...new Set(sample.filter((value) => typeof value === "string"))].sort();
    const isNumber = sample.length > 0 && !categories.length;
    const placeholder = values.bridge && name !== "gdp_growth" ? "As stored" : undefined;
    return html`
      <${FactorField}
        ...${bind(name)} name=${name} isNumber=${isNumber} suggestions=${categories}
        placeholder=${placeholder}
        required=${name === "deck_area_m2" && !values.bridge}
      />`;
  }

  const isRated = Object.entries(values).some(
    ([name, value]) => value != null && /^condition$|_rating$/.test(name),
  );
  return html`
    <${Form} submit="Estimate" onSubmit=${submit}>
      <div class="fields filters">
        <${BridgeField} label="Bridge" placeholder="Or type its factors" ...${bind("bridge")} />
        <${FactorField} required ...${bind("year")} name="year" />
        ${
          types.length > 0 &&
          html`<${FactorField} suggestions=${types} ...${bind("work_type")} name="work_type" />`
        }
        ${field("deck_area_m2")}
        ${field("condition")}
        ${isRated && html`<${ScaleField} blank="Choose one" required ...${bind("condition_scale")} />`}
      </div>
      <${Disclosure} title="Other factors, and the model">
        <div class="fields filters">${others.map(field)}${children}</div>
      <//>
    <//>`;
}

/** @param {{version: Api<"CostVersion">, texts: string[]}} props each text is a work, as JSON */
function Results({ version, texts }) {
  const [query, setQuery] = useQuery();
  async function load() {
    const works = texts.map((text) => /** @type {Work} */ (JSON.parse(text)));
    const answer = await price(version, works);
    return { answer, rows: answer.items.map((estimate, index) => ({ estimate, index, work: works[index] })) };
  }
  const loading = useLoad(load, [version.model, version.version, texts], SELDOM);

  /** @param {NonNullable<typeof loading.data>} loaded */
  function content({ answer, rows }) {
    const shown = rows[Number(query.get("show") ?? rows.length)] ?? rows[rows.length - 1];
    /** @param {Work} work */
    const typed = (work) =>
      Object.keys(work)
        .filter((name) => !["bridge", "year", "condition_scale"].includes(name))
        .map((name) => `${labelOf(name)} ${shownAs(name, work[name])}`);
    /** @type {import("../ui/table.js").Column<(typeof rows)[number]>[]} */
    const columns = [
      {
        title: "Work",
        wide: true,
        cell: ({ estimate, index, work }) => html`
          <${Button} kind="link" onClick=${() => setQuery({ show: index })}>
            ${index === shown.index ? html`<strong>${workName(estimate)}</strong>` : workName(estimate)}
          <//>
          <small>${typed(work).join(" · ")}</small>`,
      },
      { title: "Deck area", numeric: true, cell: ({ estimate }) => amount(estimate.deck_area_m2, "m²") },
      {
        title: "To budget",
        numeric: true,
        cell: ({ estimate }) => money(estimate.total_cost, estimate.currency),
      },
      {
        title: "",
        cell: ({ index, estimate }) => html`
          <${Button}
            small kind="quiet" icon="close" label=${`Remove ${workName(estimate)}`}
            onClick=${() => setQuery({ work: texts.toSpliced(index, 1), show: null })}
          />`,
      },
    ];
    const total = money(sum(answer.items.map((each) => each.total_cost)), version.currency);
    return html`
      ${
        rows.length > 1 &&
        html`
          <${Card}
            title=${plural(rows.length, "work")} about=${`Together ${total}, each in its year's money.`}
          >
            <${Table} label="Works" rows=${rows} columns=${columns} />
          <//>`
      }
      <${Estimate} estimate=${shown.estimate} answer=${answer} />`;
  }
  return html`<${Loaded} from=${loading}>${content}<//>`;
}

/** @param {string | undefined} text */
function parsed(text) {
  try {
    return /** @type {Work} */ (JSON.parse(text ?? "{}"));
  } catch {
    return {};
  }
}

export function EstimatesPage() {
  const [query, setQuery] = useQuery();
  const pricing = usePricing(query.get("model"), Number(query.get("version")) || null);
  const texts = query.getAll("work");
  const first = { year: new Date().getFullYear() + 1, bridge: query.get("bridge"), ...parsed(texts.at(-1)) };
  /** @param {Work} work */
  function add(work) {
    const text = JSON.stringify(work);
    setQuery({ work: [...texts.filter((each) => each !== text), text], show: null, bridge: null }, true);
  }
  const clear = html`<${Button} onClick=${() => setQuery({ work: null, show: null }, true)}>Start again<//>`;
  const empty = html`
    <${Empty} icon="coins" title="Name a bridge, or type its factors">
      You get a price with its range, and see what it rests on. Estimate several works to compare or add them.
    <//>`;
  /** @param {import("./versions.js").Pricing} found */
  const content = (found) => html`
    <${Card}>
      <${WorkForm} version=${found.version} first=${first} onAsked=${add}>
        <${PricingFields} pricing=${found} onChange=${setQuery} />
      <//>
    <//>
    ${texts.length ? html`<${Results} version=${found.version} texts=${texts} />` : empty}`;
  const version = pricing.data?.version;
  const about = version && `What a work will cost, by version ${version.version} of ${version.model}.`;
  return html`
    <${Page} title="Estimates" about=${about} actions=${texts.length > 0 && clear}>
      <${Loaded} from=${pricing}>${(found) => (found ? content(found) : html`<${NoModel} />`)}<//>
    <//>`;
}
