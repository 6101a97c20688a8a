import { html } from "../core/html.js";
import { useQuery } from "../core/router.js";
import { SelectField } from "../ui/fields.js";

/**
 * The response in the address, and a field to choose another.
 * @param {string[]} names
 */
export function useChosenTarget(names) {
  const [query, setQuery] = useQuery();
  const target = names.find((name) => name === query.get("response")) ?? names[0];
  const field = html`
    <div class="toolbar">
      <${SelectField}
        label="Response" options=${names} value=${target}
        onChange=${(response) => setQuery({ response })}
      />
    </div>`;
  return { target, field };
}
