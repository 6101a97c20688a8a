import { get, orNull, post, remove } from "../core/api.js";
import { date } from "../core/clock.js";
import { plural } from "../core/format.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { link } from "../core/router.js";
import { inPlainWords } from "../core/wording.js";
import { startJob, useActiveJobs } from "../jobs/active.js";
import { Jobs } from "../jobs/progress.js";
import { Button } from "../ui/buttons.js";
import { confirmFirst } from "../ui/dialogs.js";
import { TextField } from "../ui/fields.js";
import { Form, useForm } from "../ui/form.js";
import { Card } from "../ui/layout.js";
import { Loaded, Notice } from "../ui/states.js";
import { Table } from "../ui/table.js";
import { toast } from "../ui/toasts.js";

/** @param {{title: string, remarks: Api<"Remark">[]}} props */
function Remarks({ title, remarks }) {
  if (!remarks.length) return null;
  return html`
    <h3>${title}</h3>
    <${Table}
      label=${title} rows=${remarks}
      columns=${[
        { title: "Channel", cell: ({ channel }) => channel },
        { title: "Why", wide: true, cell: ({ reason }) => inPlainWords(reason) },
      ]}
    />`;
}

/** @param {{bridge: Bridge, outcome: Api<"WatchOut">}} props */
function Outcome({ bridge: { id, zone, href }, outcome }) {
  /** @param {Api<"WatchingModel">} model */
  const line = ({ model, version, targets, trained_from, trained_until, period }) => html`
    <p>
      <a href=${link`/bridges/${id}/models/${model}/versions/${version}`}>${model}</a>
      ${` watches ${plural(targets.length, "response")}. It learned from ${date(trained_from, zone)}
      to ${date(trained_until, zone)}. ${inPlainWords(period)}`}
    </p>`;
  const stop = () =>
    confirmFirst({
      title: "Stop training unasked?",
      consequences:
        "Live models stay live. Waiting responses aren't learned, and no better version is offered.",
      action: "Stop automatic training",
      onConfirm: () => remove("/bridges/{bridge}/watch", { bridge: id }).then(() => toast("It has stopped.")),
    });
  const actions = html`
    <${Button} onClick=${stop}>Stop automatic training…<//>
    <${Button} kind="primary" href=${href}>See the bridge<//>`;
  return html`
    <${Card}
      title=${outcome.state === "watching" ? "The bridge is watched" : "Not watched yet"} actions=${actions}
    >
      <${Notice} tone=${outcome.state === "watching" ? "good" : "info"}>${inPlainWords(outcome.summary)}<//>
      ${outcome.models.map(line)}
      <${Remarks} title="Waiting for more readings" remarks=${outcome.waiting} />
      <${Remarks} title="Left out" remarks=${outcome.left_out} />
    <//>`;
}

/** @param {{bridge: Bridge}} props */
export function Watch({ bridge }) {
  const { id, zone } = bridge;
  const like = { kind: "watch", bridge: id };
  const outcome = useLoad(() => orNull(get("/bridges/{bridge}/watch", { bridge: id })), [id]);
  const isRunning = useActiveJobs(like).length > 0;
  const form = useForm(/** @type {Sent<"WatchIn">} */ ({ timezone: zone }));
  const begin = () => startJob(like, () => post("/bridges/{bridge}/watch", { bridge: id }, form.values));

  function submit() {
    if (!outcome.data?.watched.length) return begin();
    return confirmFirst({
      title: "Set it up again?",
      consequences: `Responses that nothing watches are added. If you stated a period or changed a role, new
        versions also replace the live ones: alarms may then be withdrawn, and accepted levels are undone.`,
      action: "Set it up again",
      onConfirm: begin,
    });
  }

  return html`
    <${Jobs} ...${like} />
    <${Loaded} from=${outcome}>
      ${(found) => found && !isRunning && html`<${Outcome} bridge=${bridge} outcome=${found} />`}
    <//>
    <${Card}
      title=${outcome.data ? "Set it up again" : "Learn how the bridge behaves"}
      about="A sound period is chosen for you. If you know one in which the bridge was healthy, state it."
    >
      <${Form} submit="Start watching" disabled=${isRunning} onSubmit=${submit}>
        <div class="fields">
          <${TextField} label="Healthy from" type="date" hint="Optional" ...${form.bind("start")} />
          <${TextField} label="Healthy until" type="date" hint="Optional" ...${form.bind("end")} />
        </div>
      <//>
    <//>`;
}
