import { useEffect, useState } from "preact/hooks";
import { words } from "../core/format.js";
import { classes, html } from "../core/html.js";
import { address, pathOf } from "../core/router.js";
import { caller, may, ROLE_NAMES, signOut } from "../core/session.js";
import { useStore } from "../core/store.js";
import { switchTheme, theme } from "../core/theme.js";
import { MENU } from "../routes.js";
import { Button } from "../ui/buttons.js";
import { Icon } from "../ui/icon.js";
import { useCurrent } from "../ui/layout.js";

/** @param {{useCount: () => string | number}} props */
function Count({ useCount }) {
  const count = useCount();
  return count ? html`<span class="count">${count}</span>` : null;
}

export function Sidebar() {
  const [isOpen, setOpen] = useState(false);
  const path = pathOf(useStore(address));
  useEffect(() => setOpen(false), [path]);
  const entries = MENU.filter((entry) => may(...entry.needs));
  const current = useCurrent(entries);
  const other = useStore(theme) === "dark" ? "light" : "dark";
  const me = caller.value;
  const toggle = () => setOpen(!isOpen);

  /** @param {(typeof entries)[number]} entry */
  const item = (entry) => html`
    <a href=${entry.href} aria-current=${entry === current ? "page" : undefined}>
      <${Icon} name=${entry.icon} />${entry.label}
      ${entry.useCount && html`<${Count} useCount=${entry.useCount} />`}
    </a>`;

  return html`
    <aside class=${classes("sidebar", isOpen && "open")}>
      <header>
        <a class="brand" href="#/"><img src="static/icon.svg" alt="" />Spanwatch</a>
        <${Button} kind="quiet" icon=${isOpen ? "close" : "menu"} label="Menu" onClick=${toggle} />
      </header>
      <nav aria-label="Main">
        ${[...Map.groupBy(entries, (entry) => entry.group)].map(
          ([group, own]) => html`<div><p>${group}</p>${own.map(item)}</div>`,
        )}
      </nav>
      <footer>
        <p><strong title=${me?.name}>${me?.name}</strong>${me && ROLE_NAMES[me.role]}</p>
        <div class="row">
          <${Button}
            kind="quiet" icon=${other === "dark" ? "moon" : "sun"} label=${`${words(other)} theme`}
            onClick=${switchTheme}
          />
          <${Button} kind="quiet" icon="book" label="API reference" href="docs" />
          <${Button} kind="quiet" icon="signOut" label="Sign out" onClick=${() => signOut()} />
        </div>
      </footer>
    </aside>`;
}
