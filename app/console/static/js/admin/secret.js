import { useRef, useState } from "preact/hooks";
import { html } from "../core/html.js";
import { Button } from "../ui/buttons.js";
import { closeDialog, Dialog, openDialog } from "../ui/dialogs.js";
import { Notice } from "../ui/states.js";

/** @typedef {{title: string, secret: string, use: string}} Secret `use` says what to do with it */

/** @param {Secret} props */
function SecretDialog({ title, secret, use }) {
  const place = useRef(/** @type {HTMLElement | null} */ (null));
  const [isCopied, setCopied] = useState(false);
  function copy() {
    // The clipboard's newer interface is missing on a page without TLS.
    getSelection()?.selectAllChildren(/** @type {HTMLElement} */ (place.current));
    setCopied(document.execCommand("copy"));
  }
  return html`
    <${Dialog} title=${title}>
      <p>${use}</p>
      <div class="secret">
        <code ref=${place}>${secret}</code>
        <${Button} icon=${isCopied ? "check" : undefined} onClick=${copy}>${isCopied ? "Copied" : "Copy"}<//>
      </div>
      <${Notice} tone="warning">Copy it now. It can't be shown again.<//>
      <div class="row"><${Button} kind="primary" onClick=${closeDialog}>Done<//></div>
    <//>`;
}

/** @param {Secret} secret */
export const showSecret = (secret) => openDialog(html`<${SecretDialog} ...${secret} />`);
