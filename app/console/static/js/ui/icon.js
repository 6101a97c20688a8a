import { html } from "../core/html.js";

// Strokes on a grid of 20 by 20.
const PATHS = {
  alert: "M10 3 2.5 16.5h15zM10 8.5v3.5M10 14.2v.1",
  bell: "M5 13.5V9a5 5 0 0 1 10 0v4.5l1.5 1.5h-13zM8.5 17.5h3",
  book: "M10 5.5C8 4 5 4 3 4.5v11c2-.5 5-.5 7 1 2-1.5 5-1.5 7-1v-11c-2-.5-5-.5-7 1v11",
  bridge: "M2 13h16M10 3v14M10 4.5 3.5 13M10 4.5l6.5 8.5",
  calendar: "M3.5 5h13v11.5h-13zM3.5 8.5h13M7 3v3M13 3v3",
  chart: "M3 3v14h14M6 12.5l3-4 3 2.5 4.5-6",
  check: "m4.5 10.5 3.5 3.5 7.5-8",
  clock: "M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14M10 6v4l2.5 2",
  close: "m5 5 10 10M15 5 5 15",
  coins: "M4 6c0-3 12-3 12 0s-12 3-12 0v8c0 3 12 3 12 0V6M4 10c0 3 12 3 12 0",
  document: "M5 2.5h6.5l3.5 3.5v11.5h-10zM11 2.5v4h4M7.5 10.5h5M7.5 13.5h5",
  download: "M10 3v10M6 9.5l4 4 4-4M4 16.5h12",
  edit: "m3.5 16.5.8-3.6 9.2-9.2 2.8 2.8-9.2 9.2zM11.5 5.7l2.8 2.8",
  info: "M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14M10 9.5v4M10 6.7v.1",
  key: "M6.5 10a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7M9 11l7.5-7.5M14 6l2.5 2.5",
  left: "m12 4.5-5.5 5.5 5.5 5.5",
  link: "m8 12 4-4M9 6l1.5-1.5a3.5 3.5 0 0 1 5 5L14 11M11 14l-1.5 1.5a3.5 3.5 0 0 1-5-5L6 9",
  list: "M7 5h10M7 10h10M7 15h10M3.5 5v.1M3.5 10v.1M3.5 15v.1",
  mail: "M3 5h14v10.5h-14zM3 5.5l7 5.5 7-5.5",
  menu: "M3 5h14M3 10h14M3 15h14",
  minus: "M4 10h12",
  moon: "M16.5 12A7 7 0 0 1 8 3.5a7 7 0 1 0 8.5 8.5",
  plus: "M10 4v12M4 10h12",
  right: "m8 4.5 5.5 5.5-5.5 5.5",
  signOut: "M8 3.5H4v13h4M8.5 10H17M14 6.5l3.2 3.5-3.2 3.5",
  sliders: "M3 6h14M3 14h14M7.5 3.5v5M12.5 11.5v5",
  sun: "M10 7a3 3 0 1 0 0 6 3 3 0 0 0 0-6M10 2v2M10 16v2M2 10h2M16 10h2M4 4l2 2M14 14l2 2M4 16l2-2M14 6l2-2",
  trash: "M3.5 5.5h13M8 5.5v-2h4v2M5 5.5l.8 11h8.4l.8-11",
  upload: "M10 13.5v-10M6 7l4-4 4 4M4 16.5h12",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {{name: IconName}} props */
export function Icon({ name }) {
  return html`<svg class="icon" viewBox="0 0 20 20" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
}
