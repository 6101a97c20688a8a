import { ApiError, whoIs } from "../core/api.js";
import { html } from "../core/html.js";
import { session, signIn } from "../core/session.js";
import { Checkbox, TextField } from "../ui/fields.js";
import { Form, useForm } from "../ui/form.js";
import { Notice } from "../ui/states.js";

const UNKNOWN = "This key is unknown or revoked. Check that you copied all of it, or ask an admin for one.";

export function SignIn() {
  const form = useForm({ key: "", isRemembered: false });
  const { wasRefused } = session.value;

  async function submit() {
    const key = form.values.key ?? "";
    // A header can't hold anything else.
    if (!/^[ -~]+$/.test(key)) throw new Error(UNKNOWN);
    await whoIs(key).catch((error) => {
      throw error instanceof ApiError && error.status === 401 ? new Error(UNKNOWN) : error;
    });
    signIn(key, form.values.isRemembered);
  }

  return html`
    <main class="sign-in">
      <div class="card">
        <div class="brand"><img src="static/icon.svg" alt="" />Spanwatch</div>
        <h1>Sign in</h1>
        ${wasRefused && html`<${Notice} tone="warning">Your key no longer works. Use another.<//>`}
        <${Form} submit="Sign in" onSubmit=${submit}>
          <${TextField}
            label="API key" type="password" required ...${form.bind("key")}
            hint="The server prints an admin key at its first start."
          />
          <${Checkbox} label="Stay signed in on this device" ...${form.bind("isRemembered")} />
        <//>
      </div>
    </main>`;
}
