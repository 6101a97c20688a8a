import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { isOffline, whoIs } from "../core/api.js";
import { html } from "../core/html.js";
import { useLoad } from "../core/loading.js";
import { address, match, pathOf } from "../core/router.js";
import { caller, may, session } from "../core/session.js";
import { useStore } from "../core/store.js";
import { useJobWatch } from "../jobs/active.js";
import { ROUTES } from "../routes.js";
import { Button } from "../ui/buttons.js";
import { closeDialog, Dialogs } from "../ui/dialogs.js";
import { Empty, Notice, Pending } from "../ui/states.js";
import { Toasts } from "../ui/toasts.js";
import { Sidebar } from "./sidebar.js";
import { SignIn } from "./sign-in.js";

const OFFLINE = "The server can't be reached, so this may be out of date. Trying again…";

/** @param {{path: string}} props */
function View({ path }) {
  const [error, forgetError] = useErrorBoundary((caught) => reportError(caught));
  useEffect(() => void (error && forgetError()), [path]);
  if (error) return html`<${Notice} tone="danger">This page failed to draw. Reload to try again.<//>`;
  const known = ROUTES.filter((route) => match(route.path, path));
  const route = known.find((each) => may(...each.needs));
  if (!route) {
    const title = known.length ? "Your key doesn't allow this page" : "There is no such page";
    const home = html`<${Button} href="#/">Go to the start<//>`;
    return html`<${Empty} icon=${known.length ? "key" : "info"} title=${title} action=${home} />`;
  }
  const ids = match(route.path, path);
  if (route.frame) return html`<${route.frame} ...${ids} key=${ids?.bridge} view=${route.view} />`;
  return html`<${route.view} ...${ids} key=${path} />`;
}

function JobWatch() {
  useJobWatch();
  return null;
}

function Shell() {
  const path = pathOf(useStore(address));
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  const focusMain = () => main.current?.focus({ preventScroll: true });
  useEffect(() => {
    scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) focusMain();
  }, [path]);
  useEffect(() => closeDialog, []);
  return html`
    <button type="button" class="button skip" onClick=${focusMain}>Skip to the content</button>
    <${Sidebar} />
    <main class="content" tabindex=${-1} ref=${main}>
      ${useStore(isOffline) && html`<${Notice} tone="warning">${OFFLINE}<//>`}
      <${View} path=${path} />
    </main>
    <${Dialogs} />
    <${Toasts} />
    ${may("read") && html`<${JobWatch} />`}`;
}

/** @param {{apiKey: string}} props */
function SignedIn({ apiKey }) {
  // Asked again and again, so that a revoked key is noticed on any page.
  const me = useLoad(async () => {
    const found = await whoIs(apiKey);
    if (session.value.key === apiKey) caller.set(found);
    return found;
  }, []);
  return caller.value ? html`<${Shell} />` : html`<main class="sign-in"><${Pending} from=${me} /></main>`;
}

export function App() {
  const { key } = useStore(session);
  return key ? html`<${SignedIn} key=${key} apiKey=${key} />` : html`<${SignIn} />`;
}
