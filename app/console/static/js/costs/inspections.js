// One bridge's inspections.
import { Chart } from "../charts/chart.js";
import { getAll, post, remove } from "../core/api.js";
import { asJsonFile } from "../core/files.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { may } from "../core/session.js";
import { Button } from "../ui/buttons.js";
import { confirmFirst, FormDialog, openDialog } from "../ui/dialogs.js";
import { NumberField } from "../ui/fields.js";
import { useForm, withoutNulls } from "../ui/form.js";
import { Card } from "../ui/layout.js";
import { Loaded, Notice } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { toast } from "../ui/toasts.js";
import { ScaleField } from "./fields.js";
import { COMPONENTS, labelOf, pointsOf, scaleInWords } from "./labels.js";

/** @typedef {Api<"InspectionOut">} Inspection */

/** @param {{bridge: string, all: Inspection[]}} props */
function InspectionForm({ bridge, all }) {
  const first = { year: new Date().getFullYear(), condition_scale: all.at(-1)?.condition_scale };
  const { values, bind } = useForm(
    /** @type {{[Name in keyof Inspection]?: Inspection[Name] | null}} */ (first),
  );
  const replaced = all.find((each) => each.year === values.year);
  async function save() {
    await post("/inspections", {}, asJsonFile([{ bridge, ...withoutNulls(values) }]));
    toast("The inspection is saved.");
  }
  const isByComponents = COMPONENTS.some((name) => values[name] != null);
  return html`
    <${FormDialog} title="Add an inspection" submit="Save" onSubmit=${save}>
      <div class="fields">
        <${NumberField} label="Year" required whole ...${bind("year")} />
        <${ScaleField} blank="Choose one" required ...${bind("condition_scale")} />
        <${NumberField}
          label="Condition" required=${!isByComponents} hint="If empty, that of the worst component" wide
          ...${bind("condition")}
        />
        ${COMPONENTS.map((name) => html`<${NumberField} label=${labelOf(name)} ...${bind(name)} />`)}
      </div>
      ${
        replaced &&
        html`
          <${Notice} tone="warning">
            This replaces the rating of ${replaced.condition} in ${replaced.year}.
          <//>`
      }
    <//>`;
}

/** @param {{all: Inspection[]}} props */
function History({ all }) {
  const scale = all[all.length - 1].condition_scale;
  const own = all.filter((each) => each.condition_scale === scale);
  const [best, poor, worst] = pointsOf(scale);
  const room = Math.abs(best - worst) / 20;
  const series = [
    { label: "Condition", x: own.map((each) => each.year), y: own.map((each) => each.condition) },
  ];
  return html`
    <${Chart}
      label="Condition by year" series=${series} x=${{ whole: true }} height=${240}
      y=${{ label: scaleInWords(scale), range: [Math.min(best, worst) - room, Math.max(best, worst) + room] }}
      levels=${[{ value: poor, label: "Poor from here", tone: "warning" }]}
    />`;
}

/** @param {{bridge: string}} props */
export function Inspections({ bridge }) {
  const inspections = useLoad(() => getAll("/bridges/{bridge}/inspections", { bridge }), [bridge]);
  const all = inspections.data ?? [];
  /** @param {Inspection} inspection */
  const erase = ({ year, condition }) =>
    confirmFirst({
      title: `Delete the inspection of ${year}?`,
      consequences: `Its rating of ${condition} won't count in later estimates and forecasts.`,
      action: "Delete the inspection",
      onConfirm: () => remove("/bridges/{bridge}/inspections/{year}", { bridge, year }),
    });
  const isMixed = new Set(all.map((each) => each.condition_scale)).size > 1;
  const rated = COMPONENTS.filter((name) => all.some((each) => each[name] != null));
  /** @type {(import("../ui/table.js").Column<Inspection> | false)[]} */
  const columns = [
    { title: "Year", cell: (each) => each.year },
    { title: "Condition", numeric: true, cell: (each) => html`<strong>${each.condition}</strong>` },
    ...rated.map((name) => ({
      title: labelOf(name).replace(" rating", ""),
      numeric: true,
      cell: (/** @type {Inspection} */ each) => each[name],
    })),
    isMixed && { title: "Scale", cell: (each) => scaleInWords(each.condition_scale) },
    may("edit") && {
      title: "",
      cell: (each) => html`
        <${Button}
          small kind="quiet" icon="trash" label=${`Delete ${each.year}`} onClick=${() => erase(each)}
        />`,
    },
  ];
  const add = () => openDialog(html`<${InspectionForm} bridge=${bridge} all=${all} />`);
  const actions = may("edit", "network") && html`<${Button} icon="plus" onClick=${add}>Add an inspection<//>`;
  const table = html`
    <${Table}
      label="Inspections" rows=${all.toReversed()} columns=${columns} firstRows=${6}
      empty="No inspection is stored"
    />`;
  return html`
    <${Card} title="Inspections" actions=${actions}>
      <${Loaded} from=${inspections}>
        ${() =>
          all.length > 1
            ? html`<div class="columns"><${History} all=${all} /><div class="stack">${table}</div></div>`
            : table}
      <//>
    <//>`;
}
