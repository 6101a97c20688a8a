// Type-checks the console against the API's own description, and checks the length of its lines.
//
// TypeScript doesn't look into html`…` templates. So it is given each file with those rewritten as JSX, on the
// same lines, and then checks components' properties too.
import assert from "node:assert";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import describeAsTypes, { astToString } from "openapi-typescript";
import ts from "typescript";

const LONGEST_LINE = 110;
const VENDORED = {
  "htm.js": "htm/dist/htm.module.js",
  "preact.js": "preact/dist/preact.mjs",
  "preact-hooks.js": "preact/hooks/dist/hooks.mjs",
  "uPlot.js": "uplot/dist/uPlot.esm.js",
  "uPlot.min.css": "uplot/dist/uPlot.min.css",
};

/** `markup` has §n§ in place of the template's nth expression. */
function markupAsJsx(markup, expressions) {
  const open = [];
  const tagged = markup.replace(/<\/\/>|<§(\d+)§([^>]*)>/g, (_tag, slot, attributes) => {
    if (slot === undefined) return `</${open.pop()}>`;
    if (!attributes.endsWith("/")) open.push(expressions[slot]);
    return `<${expressions[slot]}${attributes}>`;
  });
  const filled = tagged.replace(
    /(\.\.\.)?§(\d+)§/g,
    (_all, dots = "", slot) => `{${dots}${expressions[slot]}}`,
  );
  return `<>${filled}</>`;
}

function withJsx(node, file) {
  if (ts.isTaggedTemplateExpression(node) && node.tag.getText(file) === "html") {
    const { head = node.template, templateSpans = [] } = node.template;
    const markup = head.rawText + templateSpans.map((span, i) => `§${i}§${span.literal.rawText}`).join("");
    const expressions = templateSpans.map(
      ({ expression, literal }) => withJsx(expression, file) + leadingSpace(literal, file),
    );
    if (/="[^"]*§/.test(markup.replace(/="[^"§]*"/g, ""))) {
      throw new Error(`${file.fileName}: write a quoted attribute with an expression as one expression.`);
    }
    return leadingSpace(node, file) + markupAsJsx(markup, expressions);
  }
  let [text, at] = ["", node.pos];
  node.forEachChild((child) => {
    text += file.text.slice(at, child.pos) + withJsx(child, file);
    at = child.end;
  });
  return text + file.text.slice(at, node.end);
}

function leadingSpace(node, file) {
  return file.text.slice(node.pos, node.getStart(file));
}

for (const [copy, original] of Object.entries(VENDORED)) {
  const isSame = readFileSync(`app/console/static/vendor/${copy}`).equals(
    readFileSync(`node_modules/${original}`),
  );
  assert(isSame, `vendor/${copy} is not the version whose types are checked. Copy node_modules/${original}.`);
}

const document = execFileSync("python", ["-m", "tests.console.api_document"], { maxBuffer: 2 ** 26 });
mkdirSync("build", { recursive: true });
writeFileSync("build/api-schema.d.ts", astToString(await describeAsTypes(JSON.parse(document))));

const { config } = ts.readConfigFile("jsconfig.json", ts.sys.readFile);
const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, process.cwd(), {
  allowJs: true,
});
const host = ts.createCompilerHost(options);
host.readFile = (name) => {
  const text = ts.sys.readFile(name);
  if (!text || !name.endsWith(".js")) return text;
  const file = ts.createSourceFile(name, text, ts.ScriptTarget.Latest);
  return withJsx(file, file);
};

const faults = ts.getPreEmitDiagnostics(ts.createProgram(fileNames, options, host));
const longLines = fileNames.flatMap((name) =>
  ts.sys
    .readFile(name)
    .split("\n")
    .flatMap((line, i) => (line.length > LONGEST_LINE ? [`${name}(${i + 1}): the line is too long.\n`] : [])),
);
process.stdout.write(ts.formatDiagnostics(faults, host) + longLines.join(""));
process.exitCode = faults.length || longLines.length ? 1 : 0;
