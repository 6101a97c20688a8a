import { html } from "../core/html.js";
import { useQuery } from "../core/router.js";
import { may, session } from "../core/session.js";
import { Store, useStore } from "../core/store.js";
import { Button, Segmented } from "../ui/buttons.js";
import { SelectField } from "../ui/fields.js";
import { FileDrop } from "../ui/file-drop.js";
import { Badge, Card, Page } from "../ui/layout.js";
import { IMPORTS, Review } from "./import-file.js";
import { Outcome } from "./import-findings.js";

/** @typedef {keyof typeof IMPORTS} Kind */
/** @typedef {{id: number, file: File, kind: Kind, outcome?: Api<"Imported">}} Dropped */

// They outlast the page, so that a look at another one loses no file and no outcome.
const dropped = new Store(/** @type {Dropped[]} */ ([]));
session.listen(() => dropped.set([]));
let lastId = 0;

/** @param {{own: Dropped, kinds: Record<string, string>}} props */
function FileCard({ own: { id, file, kind, outcome }, kinds }) {
  const { title, row, place } = IMPORTS[kind];
  /** @param {Partial<Dropped>} changes */
  const update = (changes) =>
    dropped.set(dropped.value.map((each) => (each.id === id ? { ...each, ...changes } : each)));
  const close = () => dropped.set(dropped.value.filter((each) => each.id !== id));
  const waiting = html`
    <${Badge} tone="warning">Not stored yet<//>
    <div class="toolbar">
      <${SelectField}
        label="This file holds" options=${kinds} value=${kind}
        onChange=${(choice) => update({ kind: /** @type {Kind} */ (choice) })}
      />
    </div>`;
  const actions = html`
    ${outcome ? may("read") && html`<${Button} href=${place}>See the ${title.toLowerCase()}<//>` : waiting}
    <${Button} kind="quiet" icon="close" label=${`Close ${file.name}`} onClick=${close} />`;
  return html`
    <${Card} title=${file.name} actions=${actions}>
      ${
        outcome
          ? html`<${Outcome} found=${outcome} row=${row} />`
          : html`
            <${Review} key=${kind} file=${file} kind=${kind} onStored=${(outcome) => update({ outcome })} />`
      }
    <//>`;
}

export function ImportPage() {
  const [query, setQuery] = useQuery();
  const files = useStore(dropped);
  const allowed = /** @type {Kind[]} */ (Object.keys(IMPORTS)).filter((each) => may(IMPORTS[each].needs));
  const kind = allowed.find((each) => each === query.get("kind")) ?? allowed[0];
  const kinds = Object.fromEntries(allowed.map((each) => [each, IMPORTS[each].title]));
  /** @param {File[]} added */
  const add = (added) => dropped.set([...added.map((file) => ({ id: ++lastId, file, kind })), ...files]);
  return html`
    <${Page} title="Import" about="You see how a file is understood before anything is stored.">
      <${Card}>
        <${Segmented}
          label="The files hold" options=${kinds} value=${kind} onChange=${(kind) => setQuery({ kind })}
        />
        <${FileDrop}
          label=${`Drop files of ${IMPORTS[kind].title.toLowerCase()} here, or choose them`}
          about=${IMPORTS[kind].about} onFiles=${add}
        />
      <//>
      ${files.map((own) => html`<${FileCard} key=${own.id} own=${own} kinds=${kinds} />`)}
    <//>`;
}
