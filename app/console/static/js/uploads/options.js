// Every setting for reading a file, so that no refusal can ask for one that isn't on screen.
import { html } from "../core/html.js";
import { Checkbox, ListField, NumberField, SelectField, TextField, ZoneField } from "../ui/fields.js";

/** @import {Bound} from "../ui/form.js" */
/** @typedef {Omit<ParametersOf<"post", "/bridges/{bridge}/datasets">, "bridge" | "dry_run">} Options */
/** @typedef {{options: Options, onChange: (changes: Options) => void}} Props */

/** @satisfies {Record<keyof Options, string>} */
export const OPTION_LABELS = {
  encoding: "Text encoding",
  delimiter: "Between columns",
  decimal: "Decimal mark",
  header_line: "Line with the names",
  sheet: "Sheet, or file in the zip",
  missing: "Means no value",
  skip_invalid: "Skip what can't be read",
  timezone: "The logger's time zone",
  time_column: "Time column",
  time_format: "Time format",
  ambiguous_time: "Autumn's repeated hour",
  start: "Time of the first sample",
  sample_rate: "Sample rate",
  channel_column: "Column that names the sensor",
  ignore: "Columns to leave out",
  keep_sentinels: "Keep numbers like −9999",
  repeated_times: "Where a time repeats",
};

export const DELIMITERS = { ",": "Comma", ";": "Semicolon", "|": "Bar", tab: "Tab", space: "Spaces" };
export const DECIMALS = { ".": "Point", ",": "Comma" };
const ENCODINGS = ["utf-8", "utf-16", "cp1252", "gb18030", "shift_jis"];
const TIME_FORMATS = ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%d.%m.%Y %H:%M:%S", "excel", "epoch_s", "elapsed"];
const HOURS = { earlier: "The earlier one", later: "The later one" };
const AUTOMATIC = { placeholder: "Automatic" };

/** @param {Props} props */
const binder =
  ({ options, onChange }) =>
  /** @type {<Name extends keyof Options>(name: Name) => {label: string} & Bound<Options[Name]>} */
  (name) => ({
    name,
    label: OPTION_LABELS[name],
    value: options[name],
    onChange: (value) => onChange({ [name]: value }),
  });

/**
 * Those that any table has. Put them in an element of the class `fields`.
 * @param {Props} props
 */
export function FileOptions(props) {
  const bind = binder(props);
  return html`
    <${TextField} ...${bind("encoding")} ...${AUTOMATIC} suggestions=${ENCODINGS} />
    <${SelectField} ...${bind("delimiter")} blank="Automatic" options=${DELIMITERS} />
    <${SelectField} ...${bind("decimal")} blank="Automatic" options=${DECIMALS} />
    <${NumberField} ...${bind("header_line")} ...${AUTOMATIC} whole min=${0} hint="0 if there is none" />
    <${TextField} ...${bind("sheet")} ...${AUTOMATIC} />
    <${ListField} ...${bind("missing")} hint="Such as ERR, -1000000" />
    <${Checkbox} ...${bind("skip_invalid")} hint="It is listed, and the rest is stored" />`;
}

/**
 * Those of a logger's file. With `forOneFile`, also those that can't be a bridge's default.
 * @param {Props & {forOneFile?: boolean}} props
 */
export function LoggerOptions({ forOneFile, ...props }) {
  const bind = binder(props);
  return html`
    <h3>Times</h3>
    <div class="fields">
      ${forOneFile && html`<${ZoneField} ...${bind("timezone")} placeholder="The file's or the bridge's" />`}
      <${TextField} ...${bind("time_column")} ...${AUTOMATIC} hint="For two columns: Date,Time" />
      <${TextField} ...${bind("time_format")} ...${AUTOMATIC} suggestions=${TIME_FORMATS} />
      <${SelectField} ...${bind("ambiguous_time")} blank="By the order of rows" options=${HOURS} />
      <${SelectField} ...${bind("repeated_times")} blank="Automatic" options=${{ last: "Keep the last" }} />
      ${forOneFile && html`<${TextField} ...${bind("start")} hint="Like 2026-05-04 10:00" />`}
      <${NumberField} ...${bind("sample_rate")} unit="Hz" min=${0} hint="For a file without times" />
    </div>
    <h3>Layout and values</h3>
    <div class="fields">
      <${TextField} ...${bind("channel_column")} ...${AUTOMATIC} />
      <${ListField} ...${bind("ignore")} placeholder="None" />
      <${FileOptions} ...${props} />
      <${Checkbox} ...${bind("keep_sentinels")} hint="Otherwise they mean no value" />
    </div>`;
}
