import { useState } from "preact/hooks";
import { Chart } from "../charts/chart.js";
import { getAll, put, remove } from "../core/api.js";
import { asBody, asJsonFile } from "../core/files.js";
import { plural } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { may } from "../core/session.js";
import { Button, Segmented } from "../ui/buttons.js";
import { confirmFirst, FormDialog, openDialog } from "../ui/dialogs.js";
import { SelectField, TextField } from "../ui/fields.js";
import { FileDrop } from "../ui/file-drop.js";
import { useForm } from "../ui/form.js";
import { Card } from "../ui/layout.js";
import { Empty, Loaded, Notice } from "../ui/states.js";
import { toast } from "../ui/toasts.js";
import { RecordsFrame } from "./records.js";

/** @typedef {Api<"SeriesOut">} EconomicSeries */

const UNITS = { percent: "Per cent a year", index: "An index" };

export const useEconomicSeries = () => useLoad(() => getAll("/economic-series", {}), []);

/** @param {string} text a year and its value on each line */
function valuesIn(text) {
  const values = /** @type {Record<string, number>} */ ({});
  for (const line of text.split("\n").filter((each) => each.trim())) {
    const [, year, figure] = line.match(/^\s*(\d{4})[\s;:,]+([-−+]?\d+(?:[.,]\d+)?)\s*%?\s*$/) ?? [];
    if (!year) throw new Error(`“${line.trim()}” should be a year and its value, such as 2027 2.5.`);
    if (/^[1-9]\d{0,2},\d{3}$/.test(figure))
      throw new Error(`The comma in “${figure}” is unclear. Use a point, or none.`);
    if (year in values) throw new Error(`${year} is there twice.`);
    values[year] = Number(figure.replace("−", "-").replace(",", "."));
  }
  return values;
}

/** @param {{series?: EconomicSeries, taken: string[]}} props without a `series`, it adds one */
function SeriesForm({ series, taken }) {
  const lines = Object.entries(series?.values ?? {}).map(([year, value]) => `${year}  ${value}`);
  const { values, bind } = useForm({
    name: series?.name ?? null,
    unit: series?.unit ?? null,
    values: lines.reverse().join("\n") || null,
    country: /** @type {string | null} */ (null),
  });
  const [source, setSource] = useState(series ? "typed" : "file");
  const [files, setFiles] = useState(/** @type {File[]} */ ([]));
  const { name, unit, country } = values;

  async function save() {
    if (source === "file" && files.length !== 1) throw new Error("Choose one file. Each makes one series.");
    const body = source === "file" ? asBody(files[0]) : asJsonFile({ values: valuesIn(values.values ?? "") });
    const saved = await put("/economic-series/{name}", { name: String(name), unit, country }, body);
    toast(
      `Saved ${plural(Object.keys(saved.values).length, "year")}, as ${UNITS[saved.unit].toLowerCase()}.`,
    );
  }

  const fromFile = html`
    <${FileDrop}
      label=${files.map((file) => file.name).join(", ") || "Drop a file here, or choose one"}
      about="A World Bank download, or a table of years and values" onFiles=${setFiles}
    />
    <${TextField}
      label="Country" hint="Its name or code, if the file holds several" ...${bind("country")}
    />`;
  const typed = html`
    <${TextField}
      label="Years and values" required lines=${9} placeholder=${"2028  2.1\n2027  2.5"}
      hint="One year on each line, in any order. Future years count as a forecast." ...${bind("values")}
    />`;
  const nameHint = "Models take one named “inflation” by default";
  const isReplaced = name && taken.includes(name) && (!series || source === "file");
  return html`
    <${FormDialog}
      title=${series ? `Edit ${series.name}` : "New economic series"} submit="Save" onSubmit=${save}
    >
      <div class="fields">
        ${!series && html`<${TextField} label="Name" required hint=${nameHint} ...${bind("name")} />`}
        <${SelectField}
          label="The values are" blank="Find out from them" options=${UNITS} ...${bind("unit")}
        />
      </div>
      <${Segmented}
        label="Source" options=${{ file: "From a file", typed: "Typed or pasted" }} value=${source}
        onChange=${setSource}
      />
      ${source === "file" ? fromFile : typed}
      ${isReplaced && html`<${Notice} tone="warning">This replaces every stored year of ${name}.<//>`}
    <//>`;
}

/** @param {string} name */
function deleteSeries(name) {
  confirmFirst({
    title: `Delete ${name}?`,
    consequences: `Versions keep the years that they learned from, but lose its later ones.
      So their estimates and forecasts may change at once.`,
    action: "Delete the series",
    onConfirm: () => remove("/economic-series/{name}", { name }),
  });
}

export function SeriesPage() {
  const all = useEconomicSeries();
  const taken = all.data?.map((each) => each.name) ?? [];
  /** @param {EconomicSeries} [series] */
  const open = (series) => openDialog(html`<${SeriesForm} series=${series} taken=${taken} />`);

  /** @param {EconomicSeries} series */
  function card(series) {
    const { name, unit, values } = series;
    const x = Object.keys(values).map(Number);
    const actions = html`
      <${Button} small icon="edit" label=${`Edit ${name}`} onClick=${() => open(series)} />
      <${Button} small icon="trash" label=${`Delete ${name}`} onClick=${() => deleteSeries(name)} />`;
    return html`
      <${Card}
        title=${name} about=${`${UNITS[unit]}, ${x[0]} to ${x.at(-1)}`} actions=${may("edit") && actions}
      >
        <${Chart}
          label=${name} legend=${false} height=${200} series=${[{ label: name, x, y: Object.values(values) }]}
          x=${{ whole: true }} y=${{ label: unit === "index" ? "Index" : "% a year", zero: unit !== "index" }}
        />
      <//>`;
  }

  const add = html`<${Button} kind="primary" icon="plus" onClick=${() => open()}>Add a series<//>`;
  const empty = html`
    <${Card}>
      <${Empty} icon="chart" title="There are no economic series yet">
        With inflation or a price index, a model compares costs of different years fairly. GDP growth can be a
        factor.
      <//>
    <//>`;
  return html`
    <${RecordsFrame} actions=${add}>
      <${Loaded} from=${all}>
        ${(series) => (series.length ? html`<div class="columns">${series.map(card)}</div>` : empty)}
      <//>
    <//>`;
}
