import { AgentName } from "../../contract/fields.ts";
import { type Placed, quote, type Report } from "../report.ts";
import type { Source } from "../sources.ts";
import { linesUnder, listItemText, meansNone, outlineOf, stripEmphasis } from "../text/markdown.ts";

export function readRoster(source: Source | undefined, report: Report): Placed<string[]> | undefined {
  if (!source) return undefined;
  const { path } = source;
  const outline = outlineOf(source.text);
  const headings = outline.headings.filter(({ text }) => /^delegates?\s+to\b/i.test(text));
  if (!headings[0]) {
    report.warn({ path }, "This roster names no agent; list them under `## Delegate to`");
    return undefined;
  }
  const lines = headings.flatMap((heading) => linesUnder(outline, heading));
  const indent = (text: string) => text.search(/\S/);
  const items = lines.filter(({ text }) => listItemText(text) !== undefined);
  // An item under an item describes that agent; its first word must not become a delegate.
  const outermost = items.filter(({ text }) => indent(text) < indent(items[0]?.text ?? "") + 2);
  const value = outermost.flatMap(({ text, line }) => {
    const item = stripEmphasis(listItemText(text) ?? "");
    const name = /^[^\s,;:.—–]*/.exec(item)?.[0].toLowerCase() ?? "";
    if (meansNone(item)) return [];
    if (AgentName.safeParse(name).success) return [name];
    report.warn({ path, line }, `${quote(name)} is not an agent's name and is left out; use a-z, 0-9, - and _`);
    return [];
  });
  return { value, at: { path, line: headings[0].line } };
}
