import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { classes, html } from "../core/html.js";
import { address, pathOf } from "../core/router.js";
import { Store, useStore } from "../core/store.js";
import { Button } from "./buttons.js";
import { TextField } from "./fields.js";
import { Form } from "./form.js";

const shown = new Store(/** @type {{content: Children, path: string} | null} */ (null));

/** @param {Children} content a `Dialog` or a `FormDialog`, or a component that gives one */
export const openDialog = (content) => shown.set({ content, path: pathOf(location.hash) });
export const closeDialog = () => shown.set(null);
address.listen((hash) => pathOf(hash) !== shown.value?.path && closeDialog());

/** The shell's place for the open dialog. */
export const Dialogs = () => useStore(shown)?.content;

/** @param {{title: string, wide?: boolean, children: Children}} props */
export function Dialog({ title, wide, children }) {
  const id = useId();
  const place = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => {
    const [dialog, opener] = [place.current, document.activeElement];
    dialog?.showModal();
    // So that pressing Enter twice destroys nothing.
    dialog?.querySelector(".danger:focus")?.parentElement?.querySelectorAll("button")[1]?.focus();
    return () => {
      dialog?.close();
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return html`
    <dialog class=${classes(wide && "wide")} ref=${place} aria-labelledby=${id} onCancel=${closeDialog}>
      <h2 id=${id}>${title}</h2>
      ${children}
      <${Button} kind="quiet" icon="close" label="Close" onClick=${closeDialog} />
    </dialog>`;
}

/**
 * Closes once `onSubmit` has succeeded, unless that opened another dialog.
 * @param {import("./form.js").FormProps & {title: string, wide?: boolean}} props
 */
export function FormDialog({ title, wide, onSubmit, actions, ...form }) {
  async function submit() {
    const own = shown.value;
    await onSubmit();
    if (shown.value === own) closeDialog();
  }
  const buttons = html`<${Button} onClick=${closeDialog}>Cancel<//>${actions}`;
  return html`
    <${Dialog} title=${title} wide=${wide}><${Form} ...${form} onSubmit=${submit} actions=${buttons} /><//>`;
}

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {Children} consequences what will be lost or changed
 * @property {string} action the button's words
 * @property {() => unknown} onConfirm
 * @property {boolean} [danger] true unless stated
 * @property {string} [typed] must be typed first, where much would be lost
 */

/** @param {Question} props */
function Confirmation({ title, consequences, action, onConfirm, danger = true, typed }) {
  const [text, setText] = useState(/** @type {string | null} */ (null));
  return html`
    <${FormDialog}
      title=${title} submit=${action} danger=${danger} disabled=${!!typed && text !== typed}
      onSubmit=${onConfirm}
    >
      <div class="prose">${consequences}</div>
      ${typed && html`<${TextField} label=${`Type ${typed} to confirm`} value=${text} onChange=${setText} />`}
    <//>`;
}

/**
 * Says what an action destroys, and does it only if the person agrees.
 * @param {Question} question
 */
export const confirmFirst = (question) => openDialog(html`<${Confirmation} ...${question} />`);
