import { useEffect } from "preact/hooks";
import { classes, html } from "../core/html.js";
import { address, pathOf } from "../core/router.js";
import { useStore } from "../core/store.js";
import { Icon } from "./icon.js";

/** @typedef {{href: string, label: string}} Link */

/**
 * @param {object} props
 * @param {string} props.title
 * @param {Link} [props.back] the page above this one
 * @param {Children} [props.badge]
 * @param {Children} [props.about] a line below the title
 * @param {Children} [props.actions]
 * @param {Children} [props.children]
 */
export function Page({ title, back, badge, about, actions, children }) {
  useEffect(() => {
    document.title = `${title} · Spanwatch`;
  }, [title]);
  return html`
    <header class="page-header">
      <div>
        ${back && html`<${BackLink} ...${back} />`}
        <div class="row"><h1>${title}</h1>${badge}</div>
        ${about && html`<p class="muted">${about}</p>`}
      </div>
      ${actions && html`<div class="row">${actions}</div>`}
    </header>
    ${children}`;
}

/** @param {Link} props */
export function BackLink({ href, label }) {
  return html`<a class="back" href=${href}><${Icon} name="left" />${label}</a>`;
}

/**
 * @param {object} props
 * @param {Children} [props.title]
 * @param {Children} [props.about]
 * @param {Children} [props.actions]
 * @param {Children} [props.children]
 */
export function Card({ title, about, actions, children }) {
  return html`
    <section class="card">
      ${
        (title || actions) &&
        html`
          <header>
            <div>${title && html`<h2>${title}</h2>`}${about && html`<p class="muted">${about}</p>`}</div>
            ${actions && html`<div class="row">${actions}</div>`}
          </header>`
      }
      ${children}
    </section>`;
}

/**
 * The current one is that with the longest address that the page's begins with.
 * @param {Link[]} links
 */
export function useCurrent(links) {
  const here = `${pathOf(useStore(address))}/`;
  const reached = links.filter(({ href }) => here.startsWith(`${pathOf(href)}/`.replace("//", "/")));
  return reached.sort((a, b) => pathOf(b.href).length - pathOf(a.href).length)[0];
}

/** @param {HTMLElement | null} tab */
const reveal = (tab) => tab?.parentElement?.scrollTo({ left: tab.offsetLeft - 80 });

/** @param {{label: string, links: Link[], minor?: boolean, noneCurrent?: boolean}} props */
export function Tabs({ label, links, minor, noneCurrent }) {
  const current = useCurrent(links);
  return html`
    <nav class=${minor ? "segmented" : "tabs"} aria-label=${label}>
      ${links.map((each) =>
        each === current && !noneCurrent
          ? html`<a href=${each.href} aria-current="page" ref=${reveal}>${each.label}</a>`
          : html`<a href=${each.href}>${each.label}</a>`,
      )}
    </nav>`;
}

/** @param {{tone?: Tone, title?: string, children: Children}} props */
export function Badge({ tone = "neutral", title, children }) {
  return html`<span class=${classes("badge", tone)} title=${title}>${children}</span>`;
}

/**
 * Names with their values. Those without a value are left out.
 * @param {{items: Record<string, Children>}} props
 */
export function Facts({ items }) {
  const known = Object.entries(items).filter(([, value]) => value != null && value !== false && value !== "");
  return html`
    <dl class="facts">
      ${known.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}
    </dl>`;
}

/**
 * A headline figure. Put several in an element of the class `tiles`.
 * @param {{label: string, value: Children, about?: Children, tone?: Tone, href?: string}} props
 */
export function Tile({ label, value, about, tone, href }) {
  const content = html`
    <span>${label}</span><strong>${value}</strong>${about && html`<small>${about}</small>`}`;
  const looks = classes("tile", tone);
  return href
    ? html`<a class=${looks} href=${href}>${content}</a>`
    : html`<div class=${looks}>${content}</div>`;
}

/** @param {{title: Children, open?: boolean, children: Children}} props */
export function Disclosure({ title, open, children }) {
  return html`
    <details open=${open}><summary>${title}</summary><div class="stack">${children}</div></details>`;
}
