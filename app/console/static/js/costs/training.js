import { ScopeField } from "../bridges/choosing.js";
import { get, post } from "../core/api.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { go, link } from "../core/router.js";
import { startJob } from "../jobs/active.js";
import { FormDialog } from "../ui/dialogs.js";
import { Checkbox, ListField, NumberField, SelectField, TextField } from "../ui/fields.js";
import { useForm, withoutNulls } from "../ui/form.js";
import { Disclosure } from "../ui/layout.js";
import { Picker } from "../ui/picker.js";
import { currenciesOf, useCostSummary } from "./fields.js";
import { labelOf } from "./labels.js";
import { asOption } from "./records.js";
import { useEconomicSeries } from "./series.js";
import { loadCostModels, methodName } from "./versions.js";

const SPLITS = { year: "The latest years", paper: "Part of each group, as the paper does" };
const RECIPES = { fast: "Fast", paper: "Exactly as in the paper" };

/** @param {{model?: string, like?: Api<"CostVersion">}} props without a `model`, it makes a new one */
export function TrainingForm({ model, like }) {
  const past = like?.request;
  // The years are left open, since a new version is mostly wanted for new records.
  const { values, bind, set } = useForm({
    name: /** @type {string | null} */ (model ?? null),
    method: /** @type {string | null} */ (past?.method ?? "auto"),
    start: /** @type {number | null} */ (null),
    end: /** @type {number | null} */ (null),
    gdp_series: past?.gdp_series,
    price_series: past ? (past.price_series ?? null) : undefined,
    seed: /** @type {number | null | undefined} */ (past?.seed),
    refit: past?.refit ?? true,
  });
  const filter = useForm(/** @type {Sent<"CostFilter">} */ (past?.filter ?? {}));
  const options = useForm(
    /** @type {Sent<"CostOptions">} */ (past?.options ?? { split: "year", recipe: "fast" }),
  );
  const summary = useCostSummary().data;
  const series = useEconomicSeries().data?.map((each) => each.name) ?? [];
  const kinds = useLoad(() => get("/methods", {}), [], { every: 0 }).data?.items;
  const methods = kinds?.find((each) => each.kind === "cost")?.methods ?? [];
  const currencies = currenciesOf(summary);
  const usualPrices = series.includes("inflation") ? "inflation" : null;
  const prices = values.price_series === undefined ? usualPrices : values.price_series;

  async function train() {
    const { name, end, ...rest } = values;
    const own = String(name);
    if (!model && (await loadCostModels()).some((each) => each.name === own)) {
      throw new Error("A model has this name already. Choose another, or train a version on its page.");
    }
    const parts = { ...rest, end: end && end + 1, filter: filter.values, options: options.values };
    const request = {
      ...withoutNulls(parts),
      kind: /** @type {const} */ ("cost"),
      price_series: values.price_series,
    };
    await startJob({ kind: "train", model: own }, () =>
      post("/models/{model}/versions", { model: own }, request),
    );
    go(link`/cost-models/${own}`);
  }

  /** @type {(names: string[], label?: (name: string) => string) => {value: string, label: string}[]} */
  const asChoices = (names, label = String) => names.map((value) => ({ value, label: label(value) }));
  /** @param {string[]} chosen */
  const chooseWork = (chosen) => filter.set({ work_type: chosen.length ? chosen : null });
  const workTypes = html`
    <${Picker}
      label="Only these types of work" hint="With none chosen, all count" wide name="work_type"
      options=${asChoices(summary?.work_types ?? [])}
      value=${[filter.values.work_type ?? []].flat().map(String)}
      onChange=${chooseWork}
    />`;
  const { compare, ignore } = options.values;
  const names = methods.map((each) => each.name);
  const factors = [
    ...new Set([...(like?.importances.map((each) => each.factor) ?? []), ...(past?.options.ignore ?? [])]),
  ];
  const leaveOut = {
    label: "Factors to leave out",
    hint: `${like ? "Those" : "The headings of further columns"} that aren't known before a work`,
    wide: true,
  };
  /** @param {string[] | null} chosen */
  const chooseIgnored = (chosen) => options.set({ ignore: chosen ?? [] });
  const ignored = {
    ...leaveOut,
    name: "ignore",
    value: ignore?.length ? ignore.map(String) : null,
    onChange: chooseIgnored,
  };
  return html`
    <${FormDialog}
      title=${model ? `Train a version of ${model}` : "New cost model"} wide submit="Train" onSubmit=${train}
    >
      <div class="fields">
        ${
          !model &&
          html`<${TextField} label="Name" required placeholder="Such as upkeep" ...${bind("name")} />`
        }
        <${SelectField}
          label="Method" options=${Object.fromEntries(names.map((name) => [name, methodName(name)]))}
          hint=${methods.find((each) => each.name === values.method)?.summary} ...${bind("method")}
        />
        <${SelectField}
          label="Currency" options=${currencies.map(asOption)} required=${currencies.length > 1}
          blank=${currencies.length > 1 ? "Choose one" : "That of the records"} ...${filter.bind("currency")}
        />
        <${SelectField}
          label="Prices follow" name="price_series" blank="The records' own trend"
          options=${series.map(asOption)}
          value=${prices} onChange=${(price_series) => set({ price_series })}
        />
        <${SelectField}
          label="GDP growth" blank="Not a factor" options=${series.map(asOption)} ...${bind("gdp_series")}
        />
      </div>
      <h3>Records to learn from</h3>
      <div class="fields">
        <${NumberField} label="From year" whole placeholder="The first" ...${bind("start")} />
        <${NumberField} label="To year" whole placeholder="The last" ...${bind("end")} />
        <${ScopeField} ...${filter.bind("bridges")} />
        ${!!summary?.work_types.length && workTypes}
      </div>
      <${Disclosure} title="Factors, testing and other methods">
        <div class="fields">
          ${
            like
              ? html`<${Picker} ...${ignored} options=${asChoices(factors, labelOf)} />`
              : html`<${ListField} ...${ignored} />`
          }
          <${Picker}
            label="Also score these methods" hint="On the same records. Networks take some minutes." wide
            name="compare" options=${asChoices(names, methodName)}
            value=${compare === true ? names : (compare || []).map(String)}
            onChange=${(chosen) => options.set({ compare: chosen.length ? chosen : false })}
          />
          <${SelectField} label="Test on" options=${SPLITS} ...${options.bind("split")} />
          <${NumberField}
            label="Share kept for the test" unit="%" scale=${100} min=${5} max=${50} placeholder="20"
            ...${options.bind("test_share")}
          />
          <${SelectField}
            label="Recipe" hint="For all but the automatic method" options=${RECIPES}
            ...${options.bind("recipe")}
          />
          <${NumberField} label="Random seed" whole min=${0} placeholder="0" ...${bind("seed")} />
          <${Checkbox} label="After the test, learn from its records too" wide ...${bind("refit")} />
        </div>
      <//>
      ${model && html`<small>The live version stays live until you choose another.</small>`}
    <//>`;
}
