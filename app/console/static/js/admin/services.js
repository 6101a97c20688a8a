// From what a person knows of their mail server or chat to the one address that the API takes.
import { html } from "../core/html.js";
import { NumberField, SelectField, TextField } from "../ui/fields.js";

/**
 * @typedef {{service: keyof typeof SERVICES | null, security: keyof typeof PORTS | null,
 *   port?: number | null} & Partial<Record<Text, string | null>>} Destination
 */
/** @typedef {"url" | "to" | "from" | "host" | "user" | "password" | "token" | "chat"} Text */
/** @typedef {ReturnType<typeof import("../ui/form.js").useForm<Destination>>} DestinationForm */

const SERVICES = {
  email: "Email",
  slack: "Slack",
  teams: "Microsoft Teams",
  discord: "Discord",
  google: "Google Chat",
  telegram: "Telegram",
  pagerduty: "PagerDuty",
  other: "Another service",
};
const PORTS = { starttls: 587, ssl: 465, insecure: 25 };
const SECURITIES = { starttls: "STARTTLS", ssl: "TLS from the start", insecure: "None" };
const WHERE_TO_FIND = {
  slack: "In Slack, add an incoming webhook to the channel, and paste its address.",
  teams: "In Teams, add a workflow that posts a webhook's requests to the channel, and paste its address.",
  discord: "In the channel's integrations, make a webhook, and paste its address.",
  google: "In the space's apps and integrations, add a webhook, and paste its address.",
  other: "An Apprise address, such as ntfys://ntfy.example.org/bridges. See appriseit.com/services.",
};

/** @param {Destination} destination */
export function urlOf({ service, url, to, from, host, port, security, user, password, token, chat }) {
  if (service === "telegram") return `tgram://${token}/${chat}`;
  if (service === "pagerduty") return `pagerduty://${token}@${password}`;
  if (service !== "email") return url ?? "";
  const mode = security ?? "starttls";
  const options = Object.entries({ smtp: host, mode, from, to, user, pass: password });
  const query = options.flatMap(([name, value]) => (value ? `${name}=${encodeURIComponent(value)}` : []));
  return `${mode === "insecure" ? "mailto" : "mailtos"}://${host}:${port ?? PORTS[mode]}?${query.join("&")}`;
}

/** @param {{form: DestinationForm}} props */
function ServiceFields({ form: { values, bind } }) {
  const { service, security } = values;
  if (!service) return null;
  if (service === "telegram") {
    return html`
      <${TextField} label="Bot's token" type="password" required hint="From BotFather" ...${bind("token")} />
      <${TextField} label="Chat's id" required ...${bind("chat")} />`;
  }
  if (service === "pagerduty") {
    const hint = "Of the service's Events API v2 integration";
    return html`
      <${TextField} label="Integration key" type="password" required hint=${hint} ...${bind("token")} />
      <${TextField} label="PagerDuty's API key" type="password" required ...${bind("password")} />`;
  }
  if (service !== "email") {
    return html`
      <${TextField} label="Address" required wide hint=${WHERE_TO_FIND[service]} ...${bind("url")} />`;
  }
  const port = String(PORTS[security ?? "starttls"]);
  return html`
    <${TextField} label="To" type="email" required hint="One address, or a mailing list" ...${bind("to")} />
    <${TextField} label="From" type="email" required ...${bind("from")} />
    <${TextField} label="Mail server" required placeholder="smtp.example.org" ...${bind("host")} />
    <${SelectField} label="Encryption" options=${SECURITIES} ...${bind("security")} />
    <${NumberField} label="Port" whole min=${1} max=${65535} placeholder=${port} ...${bind("port")} />
    <${TextField} label="User name" hint="If the server asks for a login" ...${bind("user")} />
    <${TextField} label="Password" type="password" ...${bind("password")} />`;
}

/** @param {{form: DestinationForm, current?: string}} props `current` is the service that is stored */
export function DestinationFields({ form, current }) {
  return html`
    <${SelectField}
      label="Send by" options=${SERVICES} blank=${current && `${current}, as before`}
      ...${form.bind("service")} name=${String(form.values.service) in WHERE_TO_FIND ? undefined : "url"}
    />
    <${ServiceFields} key=${form.values.service} form=${form} />`;
}
