import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { amount } from "../core/format.js";
import { html } from "../core/html.js";
import { useStore } from "../core/store.js";
import { theme } from "../core/theme.js";
import { axesOf, RIGHT_MARGIN } from "./axes.js";
import { paint } from "./painting.js";
import { peaksOf } from "./peaks.js";
import { Legend, Readout } from "./readout.js";

/**
 * @typedef {object} Content
 * @property {import("./series.js").Series[]} series
 * @property {import("./axes.js").Axis} [x]
 * @property {import("./axes.js").Axis} [y]
 * @property {import("./series.js").Mark[]} [marks]
 * @property {import("./series.js").Level[]} [levels]
 */

/**
 * @typedef {object} Frame
 * @property {string} label what a screen reader says
 * @property {number} [height]
 * @property {boolean} [legend]
 * @property {string} [group] charts of one group share a cursor
 * @property {string} [empty] what it says if no series has a point
 * @property {(period: Period) => void} [onZoom] allows dragging across it
 */

const LEAST_DRAG_PIXELS = 6;
const SHARED_EVENTS = ["mousemove", "mouseleave"];
// uPlot needs some data to draw its axes. The series are painted separately.
const PLACEHOLDER = [1, 2];

/** @type {(a: any, b: any) => boolean} */
function looksSame(a, b) {
  if (Object.is(a, b) || typeof a === "function") return true;
  if (!a || !b || typeof a !== "object") return false;
  if (Array.isArray(a)) return a.length === b.length && a.every((each, i) => looksSame(each, b[i]));
  return Object.keys({ ...a, ...b }).every((name) => looksSame(a[name], b[name]));
}

/**
 * The content as it was when it last changed, so that a refresh with no news draws nothing.
 * @param {Content} content
 */
function useUnchanged(content) {
  const last = useRef(content);
  if (!looksSame(last.current, content)) last.current = content;
  return last.current;
}

/** @param {Content & Frame} props */
export function Chart({ label, height = 260, legend = true, group, empty, onZoom, ...given }) {
  const [from, to] = given.x?.range ?? [-Infinity, Infinity];
  const marks = given.marks?.filter(({ start, end = start }) => end >= from && start <= to);
  const content = useUnchanged({ ...given, marks });
  const peaks = useMemo(() => (content.y?.withoutPeaks ? peaksOf(content.series) : null), [content]);
  const place = useRef(/** @type {HTMLDivElement | null} */ (null));
  const zoom = useRef(onZoom);
  zoom.current = onZoom;
  const [pointed, setPointed] = useState(/** @type {{plot: uPlot} | null} */ (null));

  /** @param {uPlot} plot */
  function select(plot) {
    const { left, width } = plot.select;
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    if (width < LEAST_DRAG_PIXELS) return;
    zoom.current?.({ start: plot.posToVal(left, "x"), end: plot.posToVal(left + width, "x") });
  }

  /** @param {uPlot} plot */
  function point(plot) {
    setPointed(Number(plot.cursor.left) >= 0 && plot.root.matches(":hover") ? { plot } : null);
  }

  /** @type {(width: number) => uPlot.Options} */
  const optionsFor = (width) => ({
    ...axesOf(content, !!group, peaks?.rest),
    width,
    height,
    padding: [8, RIGHT_MARGIN, 0, 0],
    series: [{}, { paths: () => null, points: { show: false } }],
    legend: { show: false },
    cursor: {
      y: false,
      points: { show: false },
      drag: { x: !!onZoom, setScale: false },
      ...(group && { sync: { key: group, filters: { pub: (type) => SHARED_EVENTS.includes(type) } } }),
    },
    hooks: { draw: [(plot) => paint(plot, content)], setSelect: [select], setCursor: [point] },
  });

  useLayoutEffect(() => {
    const element = /** @type {HTMLDivElement} */ (place.current);
    /** @type {uPlot | undefined} */
    let plot;
    // It is first drawn when its width is reported, so that fifty charts cost one layout.
    const observer = new ResizeObserver(([{ contentRect }]) => {
      const width = Math.floor(contentRect.width);
      if (!plot) plot = new uPlot(optionsFor(width), [PLACEHOLDER, PLACEHOLDER], element);
      else if (width !== plot.width) plot.setSize({ width, height });
    });
    observer.observe(element);
    return () => {
      observer.disconnect();
      plot?.destroy();
      setPointed(null);
    };
  }, [content, height, group, useStore(theme)]);

  const reach = peaks ? `${amount(peaks.all[0])} to ${amount(peaks.all[1])}` : null;
  const isEmpty = content.series.every((each) => !each.x.length);
  return html`
    <figure class="chart">
      <div class="plot" ref=${place} role="img" aria-label=${label} style=${{ height: `${height}px` }} />
      ${isEmpty && html`<p class="chart-empty">${empty ?? "No readings in this period"}</p>`}
      ${pointed && html`<${Readout} plot=${pointed.plot} content=${content} />`}
      ${reach && html`<small>Brief peaks lie off the scale. Values range from ${reach}.</small>`}
      ${legend && html`<${Legend} content=${content} />`}
    </figure>`;
}
