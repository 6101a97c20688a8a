import { useState } from "preact/hooks";
import { html } from "../core/html.js";
import { useQuery } from "../core/router.js";
import { may } from "../core/session.js";
import { Segmented } from "../ui/buttons.js";
import { FileDrop } from "../ui/file-drop.js";
import { Card, Page } from "../ui/layout.js";
import { FileImport, IMPORTS } from "./import-file.js";

/** @typedef {keyof typeof IMPORTS} Kind */

let lastId = 0;

export function ImportPage() {
  const [query, setQuery] = useQuery();
  const [files, setFiles] = useState(/** @type {{id: number, file: File, kind: Kind}[]} */ ([]));
  const kinds = /** @type {Kind[]} */ (Object.keys(IMPORTS)).filter((each) => may(IMPORTS[each].needs));
  const kind = kinds.find((each) => each === query.get("kind")) ?? kinds[0];
  const options = Object.fromEntries(kinds.map((each) => [each, IMPORTS[each].title]));
  /** @param {File[]} dropped */
  const add = (dropped) => setFiles([...dropped.map((file) => ({ id: ++lastId, file, kind })), ...files]);
  /** @param {(typeof files)[number]} own */
  const card = (own) => html`
    <${FileImport}
      key=${own.id} file=${own.file} kind=${own.kind}
      onClose=${() => setFiles(files.filter((each) => each !== own))}
    />`;
  return html`
    <${Page} title="Import" about="You see how a file is understood before anything is stored.">
      <${Card}>
        <${Segmented}
          label="The files hold" options=${options} value=${kind} onChange=${(kind) => setQuery({ kind })}
        />
        <${FileDrop}
          label=${`Drop files of ${IMPORTS[kind].title.toLowerCase()} here, or choose them`}
          about=${IMPORTS[kind].about} onFiles=${add}
        />
      <//>
      ${files.map(card)}
    <//>`;
}
