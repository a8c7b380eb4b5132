import * as z from "zod";
import { checkYaml, readYaml } from "../../config/checked-yaml.ts";
import { OutputSchema } from "../../config/keys/input-schema.ts";
import { closest, quote, type Report } from "../../config/report.ts";
import type { Source } from "../../config/sources.ts";
import { type FrontMatter, readFrontMatter } from "../../config/text/front-matter.ts";
import { outlineOf } from "../../config/text/markdown.ts";
import { Cap } from "../../contract/fields.ts";
import { KIB } from "../../contract/limits.ts";
import { Rules } from "../../contract/rules.ts";
import { RunOptions } from "../../contract/runs.ts";

const MAX_CASE_BYTES = 256 * KIB;

const Text = z.union([z.string().min(1), z.number().transform(String)]);
const Texts = z.union([Text.transform((item) => [item]), z.array(Text).max(100)]).default([]);

const Assertions = z.strictObject({
  contains: Texts,
  not_contains: Texts,
  equals: Text.optional(),
  schema: OutputSchema.optional(),
  tools_called: Rules,
  tools_not_called: Rules,
  max_usd: Cap.optional(),
});
export type Assertions = z.infer<typeof Assertions>;

const Stub = z.union([z.string(), z.strictObject({ error: z.string() })]);
const Stubs = z.record(z.string(), z.union([Stub.transform((item) => [item]), z.array(Stub).min(1)]));

const Scope = z.strictObject({
  trigger: z.unknown().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  session: z.string().optional(),
});

const Fields = z.object({
  test_id: Text.optional(),
  category: Text.optional(),
  judge: z.boolean().default(true),
  expected_facts: z.array(z.record(z.string(), z.unknown())).default([]),
  untrusted: z.union([z.string().min(1).max(200), z.boolean()]).optional(),
  tools: RunOptions.shape.tools,
  output_schema: OutputSchema.optional(),
});

const YAML_SECTIONS = ["assertions", "stubs", "scope"];
const EXPECTATION_SECTIONS = ["expected behavior", "expected behaviour", "pass criteria"];

/** Begins the expectation of a case that was made from a run. The run's answer follows it. */
export const EXAMPLE_PREFIX = "An answer at least as good as this one:\n\n";

export type GoldenCase = NonNullable<ReturnType<typeof readCase>>;

export const isCase = (path: string): boolean =>
  /^evals\/golden\/.+\.(md|markdown)$/i.test(path) && !/\/readme\.\w+$/i.test(path);

/** Unknown keys are ignored, since front matter imported from a vault has keys of its own. */
export function readFields<Value>({ path, text }: Source, shape: z.ZodType<Value>, report: Report) {
  const front = readFrontMatter(text);
  if (front.problem) {
    report.error({ path, line: front.problem.line }, `The front matter is broken. ${front.problem.message}`);
    return undefined;
  }
  const parsed = shape.safeParse(front.fields);
  for (const issue of parsed.error?.issues ?? [])
    report.error(
      { path, line: front.lineOf(String(issue.path[0])) },
      `${quote(issue.path.join("."))}: ${issue.message}`,
    );
  return parsed.success ? { values: parsed.data, front } : undefined;
}

export function readCase(source: Source, report: Report) {
  const { path } = source;
  if (Buffer.byteLength(source.text) > MAX_CASE_BYTES) {
    report.error({ path }, `A case takes at most ${MAX_CASE_BYTES / KIB} KiB; shorten its input or its stubs`);
    return undefined;
  }
  const read = readFields(source, Fields, report);
  if (!read) return undefined;
  const sections = sectionsOf(source, read.front, report);
  const prose = (name: string) => unquoted(sections.get(name)?.text ?? "");

  function yaml<Value>(name: string, shape: z.ZodType<Value>): Value {
    const { text = "", line = 0 } = sections.get(name) ?? {};
    const [fence, second] = outlineOf(text).fences;
    if (second) report.error({ path, line: line + second.line }, "A section has one fence of YAML; join them");
    const file = readYaml({ path, text: fence?.lines.join("\n") ?? text }, report, line + 1 + (fence?.line ?? 0));
    return (file && checkYaml(file, shape, report)) ?? shape.parse({});
  }

  if (prose("input") === "") report.error({ path }, "The case has no input; write it under `## Input`");
  const [, , ...folders] = path.replace(/\.\w+$/, "").split("/");
  const { untrusted, tools, output_schema } = read.values;
  return {
    path,
    id: read.values.test_id ?? folders.at(-1) ?? path,
    category: read.values.category ?? folders.at(-2) ?? "happy",
    judge: read.values.judge,
    facts: read.values.expected_facts,
    input: prose("input"),
    instructions: prose("instructions") || undefined,
    options: { untrusted: untrusted === true ? "outside" : untrusted || undefined, tools, output_schema },
    expected: prose("expected behavior") || prose("expected behaviour"),
    criteria: prose("pass criteria"),
    assertions: yaml("assertions", Assertions),
    stubs: yaml("stubs", Stubs),
    scope: yaml("scope", Scope),
  };
}

/** By H2 heading, in lower case and without any remark in brackets. A typo must never silently drop an assertion. */
function sectionsOf({ path, text }: Source, front: FrontMatter, report: Report) {
  for (const key of Object.keys(front.fields)) {
    const meant = closest(key, ["assertions", "assert", "stubs"]);
    const heading = meant === "stubs" ? "## Stubs" : "## Assertions";
    if (meant)
      report.error({ path, line: front.lineOf(key) }, `${quote(key)} is not read here; put it under \`${heading}\``);
    if (key !== "untrusted" && closest(key, ["untrusted"]))
      report.error({ path, line: front.lineOf(key) }, `${quote(key)} is not read; did you mean \`untrusted\`?`);
  }

  const lines = front.body.split("\n");
  const offset = text.split("\n").length - lines.length;
  const all = outlineOf(front.body).headings.map((heading) => ({
    ...heading,
    name: heading.text
      .toLowerCase()
      .replace(/[(:].*/, "")
      .trimEnd(),
  }));
  for (const { name, level, line } of all) {
    const meant =
      closest(name, ["assertions"]) ?? YAML_SECTIONS.find((other) => other === name || other === `${name}s`);
    const heading = meant ?? expectationMeantBy(name, level);
    if (heading && level > 1 && (heading !== name || level !== 2))
      report.error({ path, line: offset + line }, `This section is not read; change its heading to \`## ${heading}\``);
  }

  const headings = all.filter(({ level }) => level === 2);
  const sections = new Map<string, { text: string; line: number }>();
  for (const [index, { name, line }] of headings.entries()) {
    if (sections.has(name)) report.error({ path, line: offset + line }, `${quote(name)} appears twice; merge them`);
    const end = headings[index + 1]?.line ?? lines.length + 1;
    sections.set(name, { text: lines.slice(line, end - 1).join("\n"), line: offset + line });
  }
  return sections;
}

/** Below H2, a heading such as "Expected tone" is a part of the section above it. */
function expectationMeantBy(name: string, level: number): string | undefined {
  if (EXPECTATION_SECTIONS.includes(name)) return name;
  if (level !== 2) return undefined;
  if (name.startsWith("expect")) return "expected behavior";
  return name.endsWith("criteria") ? "pass criteria" : closest(name, EXPECTATION_SECTIONS);
}

/** A section that is one block quote can hold any text, headings included. */
function unquoted(text: string): string {
  const lines = text.trim().split("\n");
  return lines.every((line) => line.startsWith(">"))
    ? lines.map((line) => line.replace(/^> ?/, "")).join("\n")
    : text.trim();
}
