import { get, orNull, put, remove } from "../core/api.js";
import { dateTime, duration, lengthOf } from "../core/clock.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { may } from "../core/session.js";
import { inPlainWords } from "../core/wording.js";
import { Button } from "../ui/buttons.js";
import { closeDialog, FormDialog, openDialog } from "../ui/dialogs.js";
import { DurationField } from "../ui/fields.js";
import { useForm } from "../ui/form.js";
import { Notice } from "../ui/states.js";

/** @param {{model: string, schedule: Api<"ScheduleOut"> | null}} props */
function ScheduleDialog({ model, schedule }) {
  const form = useForm({ every: schedule?.every ?? "30d" });
  const save = () => put("/models/{model}/schedule", { model }, form.values);
  const stop = () => remove("/models/{model}/schedule", { model }).then(closeDialog);
  return html`
    <${FormDialog}
      title=${`Retrain ${model} regularly`} submit="Save" onSubmit=${save}
      actions=${schedule && html`<${Button} kind="danger" onClick=${stop}>Stop retraining<//>`}
    >
      <p>
        Each round trains like the live version on all readings so far, and leaves out the periods of alarms.
        The result never goes live by itself.
      </p>
      <${DurationField} label="Every" required ...${form.bind("every")} />
    <//>`;
}

/** @param {{model: string, zone: string}} props */
export function Schedule({ model, zone }) {
  const { data: schedule } = useLoad(() => orNull(get("/models/{model}/schedule", { model })), [model], {
    every: 60,
  });
  if (schedule === undefined) return null;
  const text = schedule
    ? `Retrains every ${duration(lengthOf(schedule.every))}; next on ${dateTime(schedule.next_at, zone)}.`
    : "It is not retrained on a schedule.";
  const edit = () => openDialog(html`<${ScheduleDialog} model=${model} schedule=${schedule} />`);
  const refusal =
    schedule?.last_refusal && `The last round trained nothing. ${inPlainWords(schedule.last_refusal)}`;
  return html`
    <div class="row">
      <span class="muted">${text}</span>
      ${may("edit") && html`<${Button} small icon="clock" onClick=${edit}>Schedule…<//>`}
    </div>
    ${refusal && html`<${Notice} tone="warning">${refusal}<//>`}`;
}
