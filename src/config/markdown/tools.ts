import { Risk } from "../../contract/agents.ts";
import { closest, type Placed, quote, type Report, suggest } from "../report.ts";
import type { Source } from "../sources.ts";
import {
  type Heading,
  type Line,
  linesUnder,
  listItemText,
  meansNone,
  outlineOf,
  stripEmphasis,
} from "../text/markdown.ts";
import { findOriginalFolder, remap } from "./original-folder.ts";

/** A path as written, and as a prefix inside the folder if it is one. */
export type ListedPath = Placed<{ written: string; prefix: string | null }>;

export interface ToolsFile {
  writePaths?: Placed<ListedPath[]>;
  readOnlyPaths?: Placed<ListedPath[]>;
  /** The parents' read-only paths, which apply whatever the agent's own file says. */
  inheritedReadOnlyPaths?: ListedPath[];
  risks: Map<string, Placed<Risk>>;
}

const SECTIONS = {
  "Read paths": /^read[ -]paths?\b/i,
  "Write paths": /^write[ -]paths?\b/i,
  "Read-only paths": /^read[ \p{Pd}]?only\b/iu,
  "Tool classification": /^tools?[ -]classifications?\b/i,
};
type Title = keyof typeof SECTIONS;

/** Strips a leading emoji or number. */
function titleOf({ text }: Heading): string {
  return text.replace(/^\P{L}+/u, "").replace(/\s+/g, " ");
}

function isSection(heading: Heading): boolean {
  return Object.values(SECTIONS).some((pattern) => pattern.test(titleOf(heading)));
}

export function readToolsFile(source: Source | undefined, agent: string, report: Report): ToolsFile {
  if (!source) return { risks: new Map() };
  const { path } = source;
  const outline = outlineOf(source.text);
  for (const { line } of outline.fences.filter((fence) => !fence.closed)) {
    report.error({ path, line }, "This fence is never closed, which hides the rest of the file; close it");
  }
  for (const heading of outline.headings.filter((heading) => !isSection(heading))) {
    const suggestion = closest(titleOf(heading).split(/ [(—]/)[0] ?? "", Object.keys(SECTIONS));
    if (suggestion)
      report.error({ path, line: heading.line }, `This section is not read; did you mean ${quote(suggestion)}?`);
  }

  function section(title: Title): Placed<Line[]> | undefined {
    const headings = outline.headings.filter((heading) => SECTIONS[title].test(titleOf(heading)));
    const value = headings.flatMap((heading) => linesUnder(outline, heading, isSection));
    return headings[0] && { value, at: { path, line: headings[0].line } };
  }

  const [read, write, readOnly] = [section("Read paths"), section("Write paths"), section("Read-only paths")];
  const title = outline.headings.find(({ level }) => level === 1)?.text.toLowerCase() ?? "";
  const names = [agent, ...title.split(/\s[\p{Pd}]\s|:\s/u).filter((part) => part !== "tools")];
  const written = (lines: Line[] = []) => itemsOf(lines).map(({ text }) => pathIn(text));
  const readable = [...(readOnly?.value ?? []), ...(read?.value ?? [])];
  const originalFolder =
    findOriginalFolder(written(write?.value), names) ?? findOriginalFolder(written(readable), names);

  function paths(found: Placed<Line[]> | undefined): Placed<ListedPath[]> | undefined {
    if (!found) return undefined;
    const value = itemsOf(found.value).map(({ text, line }) => ({
      value: { written: pathIn(text), prefix: remap(pathIn(text), originalFolder) },
      at: { path, line },
    }));
    return { value, at: found.at };
  }

  for (const { text, line } of readOnly?.value ?? []) {
    if (listItemText(text) !== undefined || !/^\|?\s*`?[^\s`]*\//.test(text)) continue;
    report.error({ path, line }, "Only list items are read here; start this line with `- `");
  }
  checkReadPaths(paths(read), report);
  const risks = readRisks(path, section("Tool classification")?.value ?? [], report);
  return { writePaths: paths(write), readOnlyPaths: paths(readOnly), risks };
}

function itemsOf(lines: Line[]): Line[] {
  return lines.flatMap(({ text, line }) => {
    const item = listItemText(text);
    return item === undefined || meansNone(item) ? [] : [{ text: item, line }];
  });
}

function pathIn(item: string): string {
  const quoted = /^\**`([^`]+)`/.exec(item)?.[1];
  const unquoted = item.replace(/^\*\*(.+?)\*\*/, "$1").split(/\s[—–(#]|\s--?\s|\s--|[,:]\s|\s,/)[0] ?? "";
  return (quoted ?? unquoted.replaceAll("`", "")).trim();
}

function checkReadPaths(paths: Placed<ListedPath[]> | undefined, report: Report): void {
  if (!paths) return;
  for (const { value, at } of paths.value.filter(({ value }) => value.prefix === null)) {
    report.warn(at, `${quote(value.written)} is outside the agent's folder and cannot be read; copy what it needs in`);
  }
  if (paths.value.some(({ value }) => value.prefix === "")) return;
  report.warn(paths.at, "An agent can read all of its own folder; to narrow that, `deny` read_file in agent.yaml");
}

function readRisks(path: string, lines: Line[], report: Report): Map<string, Placed<Risk>> {
  const risks = new Map<string, Placed<Risk>>();
  for (const { text, line } of lines) {
    const isEntry = /^(\||[\w-]+\s*:)/.test(stripEmphasis(text)) && Risk.options.some((risk) => text.includes(risk));
    if (isEntry) report.error({ path, line }, "Only list items are read here; write `- tool: class`");
  }
  for (const { text, line } of itemsOf(lines)) {
    const at = { path, line };
    const [, tool, written = "external_side_effect"] =
      /^([\w-]+)(?:\s*:\s*([\w-]+).*)?$/.exec(stripEmphasis(text)) ?? [];
    const { data: risk } = Risk.safeParse(written.toLowerCase().replaceAll("-", "_"));
    if (tool === undefined) report.error(at, "This is not a classification; write `- tool: class`");
    else if (risk === undefined) report.error(at, `Unknown class ${quote(written)}; ${suggest(written, Risk.options)}`);
    else if ((risks.get(tool)?.value ?? risk) !== risk) report.error(at, `${quote(tool)} has two classes; keep one`);
    else risks.set(tool, { value: risk, at });
  }
  return risks;
}
