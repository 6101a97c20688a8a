import { get, orNull, put } from "../core/api.js";
import { LOCAL_ZONE } from "../core/clock.js";
import { html } from "../core/html.js";
import { go, link } from "../core/router.js";
import { TextField, ZoneField } from "../ui/fields.js";
import { Form, useForm } from "../ui/form.js";
import { Card, Page } from "../ui/layout.js";
import { Steps } from "./steps.js";

export function NewBridgePage() {
  const form = useForm({ id: "", name: /** @type {string | null} */ (null), timezone: LOCAL_ZONE });

  async function add() {
    const { id, ...facts } = form.values;
    if (!id || /^\.+$/.test(id)) throw new Error("id: it needs a letter or a digit.");
    // The same call would replace the description of one that exists.
    if (await orNull(get("/bridges/{bridge}", { bridge: id }))) throw new Error(`id: '${id}' is taken.`);
    await put("/bridges/{bridge}", { bridge: id }, facts);
    go(link`/bridges/${id}/setup`);
  }

  return html`
    <${Page} title="Add a bridge" back=${{ href: "#/", label: "Portfolio" }}>
      <${Steps} current="bridge" />
      <${Card} title="Which bridge is it?" about="Its dimensions, owner and traffic can follow later.">
        <${Form} submit="Continue" onSubmit=${add}>
          <div class="fields">
            <${TextField} label="Id" required hint="Your own; it can't be changed" ...${form.bind("id")} />
            <${TextField} label="Name" ...${form.bind("name")} />
            <${ZoneField} label="Time zone" required hint="Where the bridge is" ...${form.bind("timezone")} />
          </div>
        <//>
      <//>
    <//>`;
}
