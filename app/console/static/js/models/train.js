import { channelOptions } from "../channels/options.js";
import { get, getAll, post } from "../core/api.js";
import { date, fromField, seconds, toField } from "../core/clock.js";
import { listed } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { go, useQuery } from "../core/router.js";
import { inPlainWords } from "../core/wording.js";
import { startJob } from "../jobs/active.js";
import { Button } from "../ui/buttons.js";
import { Checkbox, DurationField, NumberField, SelectField, TextField } from "../ui/fields.js";
import { Form, useForm } from "../ui/form.js";
import { Card, Disclosure } from "../ui/layout.js";
import { Picker } from "../ui/picker.js";
import { Loaded, Notice } from "../ui/states.js";
import { OptionFields, optionsOf } from "./options.js";
import { loadVersion, MODEL_KINDS, methodName } from "./version.js";

/**
 * @typedef {object} Start what the form begins with
 * @property {Api<"KindOut">[]} kinds
 * @property {string[]} taken the names of the bridge's models
 * @property {Api<"ModelOut"> | undefined} model the one to train again
 * @property {Sent<"MonitorRequest">} request
 */
/** @typedef {"targets" | "temperatures" | "traffic" | "extra_inputs" | "neighbours"} Role */

/**
 * A first model's request, from the channels' likely roles.
 * @type {(bridge: Bridge) => Promise<Sent<"MonitorRequest">>}
 */
async function suggest(bridge) {
  const fit = (await get("/bridges/{bridge}/profile", { bridge: bridge.id })).channels.filter(
    (each) => each.is_fit_to_model,
  );
  const having = (/** @type {string} */ role) => fit.filter((channel) => channel.role === role);
  const names = (/** @type {typeof fit} */ channels) => channels.map(({ name }) => name);
  const movements = having("response").filter(({ quantity }) => quantity !== "frequency");
  return {
    kind: movements.length || !having("response").length ? "deflection" : "frequency",
    targets: names(movements.length ? movements : having("response")),
    temperatures: names(having("temperature")),
    traffic: names(having("traffic")),
    extra_inputs: names(having("input")),
  };
}

/** @type {(bridge: Bridge, name: string | null) => Promise<Start>} */
async function loadStart(bridge, name) {
  const [methods, models] = await Promise.all([
    get("/methods", {}),
    getAll("/models", { bridge: bridge.id }),
  ]);
  const model = models.find((each) => each.name === name);
  const like = model?.live_version ?? model?.latest_version;
  const request = model && like ? (await loadVersion(model.name, like)).request : await suggest(bridge);
  return { kinds: methods.items, taken: models.map((each) => each.name), model, request };
}

/**
 * Periods to leave out, besides those of events.
 * @param {{value: Sent<"Exclusion">[], onChange(value: Sent<"Exclusion">[]): void}} props
 */
function Exclusions({ value, onChange }) {
  /** @type {(period: Sent<"Exclusion">, index: number) => Children} */
  function row(period, index) {
    /** @param {"start" | "end" | "reason"} name */
    const bind = (name) => ({
      value: period[name],
      onChange: (/** @type {string | null} */ text) =>
        onChange(value.with(index, { ...period, [name]: text })),
    });
    return html`
      <div class="fields">
        <${TextField} label="Leave out from" type="datetime-local" required ...${bind("start")} />
        <${TextField} label="Leave out until" type="datetime-local" required ...${bind("end")} />
        <${TextField}
          label="Why" hint=${period.channels && `Of ${listed(period.channels)}`} ...${bind("reason")}
        />
        <div class="beside-field">
          <${Button}
            kind="quiet" icon="trash" label="Remove" onClick=${() => onChange(value.toSpliced(index, 1))}
          />
        </div>
      </div>`;
  }
  return html`
    ${value.map(row)}
    <div class="row">
      <${Button} small icon="plus" onClick=${() => onChange([...value, {}])}>Leave out a period<//>
      <small>Recorded events are left out already.</small>
    </div>`;
}

/** @param {{bridge: Bridge, start: Start}} props */
function TrainingForm({ bridge, start: { kinds, taken, model, request } }) {
  const { id, zone } = bridge;
  /** @param {string | null | undefined} time */
  const typed = (time) => (time ? toField(time, zone) : null);
  const own = request.exclude?.filter((each) => each.event == null) ?? [];
  /** @type {Sent<"Exclusion">[]} */
  const exclude = own.map((each) => ({
    ...each,
    start: typed(each.start) ?? "",
    end: typed(each.end) ?? "",
  }));
  const form = useForm({
    method: "auto",
    refit: true,
    options: /** @type {Sent<"Options">} */ ({}),
    ...request,
    start: typed(request.start),
    end: typed(request.end),
    exclude,
    name: model?.name ?? `${id}-model${taken.length ? `-${taken.length + 1}` : ""}`,
    against_version: model?.live_version,
  });
  const { bind, values } = form;
  const kind = kinds.find((each) => each.kind === values.kind);
  const applying = optionsOf(kind, values.method);
  const back = `${bridge.href}/models`;

  async function train() {
    const { name, seed, options, ...rest } = values;
    if (!model && taken.includes(name))
      throw new Error(`There is already a model '${name}'. Choose another name.`);
    const stated = Object.entries(options).filter(([option, value]) => option in applying && value != null);
    const body = {
      ...rest,
      bridge: id,
      timezone: zone,
      seed: seed ?? 0,
      options: Object.fromEntries(stated),
    };
    await startJob({ kind: "train", model: name }, () =>
      post("/models/{model}/versions", { model: name }, body),
    );
    go(back);
  }

  const until = values.end ? fromField(values.end, zone) : Infinity;
  const learned = bridge.status.open_alarms.find(
    ({ kind, channel, started_at }) =>
      kind === "structural" && values.targets?.includes(channel ?? "") && seconds(started_at) < until,
  );
  const warning =
    learned &&
    `${learned.channel} changed on ${date(learned.started_at, zone)}. Training past that may hide it.`;
  /** @type {(name: Role, label: string, hint?: string) => Children} */
  const picker = (name, label, hint) => html`
    <${Picker}
      ...${{ label, hint, required: name === "targets" }} options=${channelOptions(bridge)} ...${bind(name)}
    />`;
  const rival = html`<${NumberField} label="Test it against version" whole ...${bind("against_version")} />`;
  const summary = kind?.methods.find((each) => each.name === values.method)?.summary ?? "";
  const methods = Object.fromEntries(kind?.methods.map(({ name }) => [name, methodName(name)]) ?? []);

  return html`
    <${Form} submit="Train" onSubmit=${train} actions=${html`<${Button} href=${back}>Cancel<//>`}>
      <div class="fields">
        ${
          !model &&
          html`
            <${TextField} label="Name" required ...${bind("name")} />
            <${SelectField}
              label="It watches" options=${MODEL_KINDS} value=${values.kind}
              onChange=${(kind) => form.set({ kind: kind ?? undefined, method: "auto" })}
            />`
        }
        <${SelectField} label="Method" options=${methods} ...${bind("method")} />
      </div>
      <p class="muted">${inPlainWords(summary.replace("`budget_seconds`", "seconds for each network"))}.</p>
      <h3>Channels</h3>
      <div class="columns">
        ${picker("targets", "Responses to watch")}${picker("temperatures", "Thermometers")}
      </div>
      <${Disclosure} title="Other inputs" open=${!!(request.traffic?.length || request.extra_inputs?.length)}>
        <div class="small-charts">
          ${picker("traffic", "Traffic")}
          ${picker("extra_inputs", "Other causes", "Such as wind, sun or water level")}
          ${picker("neighbours", "Neighbouring responses", "A change that they share is then hidden")}
        </div>
      <//>
      <h3>A period in which the bridge was healthy</h3>
      <div class="fields">
        <${TextField}
          label="From" type="datetime-local" hint="Empty: the first reading" ...${bind("start")}
        />
        <${TextField}
          label="Until" type="datetime-local" hint="Empty: the latest reading" ...${bind("end")}
        />
      </div>
      ${warning && html`<${Notice} tone="warning">${warning}<//>`}
      <${Exclusions} ...${bind("exclude")} />
      <${Disclosure} title="Advanced settings">
        <div class="fields">
          <${DurationField} label="Judge each" unit="min" placeholder="Automatic" ...${bind("interval")} />
          <${NumberField} label="Random seed" whole min=${0} placeholder="0" ...${bind("seed")} />
          ${model && rival}
          <${OptionFields} schemas=${applying} ...${bind("options")} />
          <${Checkbox} label="Learn the final period too" ...${bind("refit")} />
        </div>
      <//>
    <//>`;
}

/** @param {{bridge: Bridge}} props */
export function TrainPage({ bridge }) {
  const model = useQuery()[0].get("model");
  const start = useLoad(() => loadStart(bridge, model), [model], { every: 0 });
  const about = model
    ? "The new version goes live only when you say so."
    : "Its first version goes live by itself.";
  return html`
    <${Card} title=${model ? `Train ${model} again` : "Train a model"} about=${about}>
      <${Loaded} from=${start} height=${500}>
        ${(loaded) => html`<${TrainingForm} bridge=${bridge} start=${loaded} />`}
      <//>
    <//>`;
}
