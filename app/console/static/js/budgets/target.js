import { Chart } from "../charts/chart.js";
import { money, percent } from "../core/format.js";
import { html } from "../core/html.js";
import { moneyUnit } from "../costs/money.js";
import { Card, Tile } from "../ui/layout.js";
import { MEASURES, measureAxis } from "./measures.js";

/**
 * The budget that a scenario's target needs, on the curve of condition against budget.
 * @param {{name: string, target: Api<"TargetOut">, currency: string}} props
 */
export function Target({ name, target, currency }) {
  const { measure, value, by_year, annual_budget: budget, curve } = target;
  const { label, scale, show } = MEASURES[measure];
  const budgets = curve.map((point) => point.annual_budget);
  const { size, axis } = moneyUnit([budgets], currency);
  const series = [
    {
      label: `Expected in ${by_year}`,
      x: budgets.map((each) => each / size),
      y: curve.map((point) => Number(point[measure]) * scale),
    },
  ];
  /** @type {import("../charts/series.js").Mark[]} */
  const marks =
    budget == null ? [] : [{ start: budget / size, label: "The budget that it needs", tone: "good" }];
  const about = `${label}: ${show(value)} or better by the end of ${by_year}.`;
  return html`
    <${Card} title=${`What “${name}” needs`} about=${about}>
      <div class="with-aside">
        <${Chart}
          label="Condition against the yearly budget" series=${series} marks=${marks}
          x=${{ ...axis, label: `Yearly budget (${axis.label})` }} y=${measureAxis(measure)}
          levels=${[{ value: value * scale, label: "Target", tone: "warning" }]}
        />
        <div class="stack">
          ${
            budget == null
              ? html`
                <${Tile}
                  label="Yearly budget" value="None is enough" tone="danger"
                  about="Allow more time, or treat earlier"
                />`
              : html`
                <${Tile}
                  label="Yearly budget" value=${money(budget, currency)}
                  about="The least that reaches it on average"
                />`
          }
          <${Tile}
            label="Chance of reaching it" value=${percent(target.chance)} about="Of the simulated futures"
          />
        </div>
      </div>
    <//>`;
}
