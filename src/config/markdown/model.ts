import { ModelName, OutputTokens } from "../../contract/fields.ts";
import { qualifyModel } from "../../models/names.ts";
import { closest, type Placed, quote, type Report } from "../report.ts";
import type { Source } from "../sources.ts";
import { linesUnder, listItemText, meansNone, type Outline, outlineOf, stripEmphasis } from "../text/markdown.ts";
import { type Guardrails, readGuardrails } from "./guardrails.ts";

export interface ModelFile {
  /** Null if the heading is not followed by a model. */
  model?: Placed<string | null>;
  fallback?: Placed<string>;
  maxOutputTokens?: Placed<number>;
  guardrails: Guardrails;
}

const UNSUPPORTED_SETTINGS = /^#+\s*(Dedup Body Hash|Conversation Backend)|\b(Max system prompt|Max input)\b.{0,40}\d/i;

export function readModelFile(source: Source | undefined, report: Report): ModelFile {
  if (!source) return { guardrails: {} };
  const { path } = source;
  const outline = outlineOf(source.text);
  for (const { text, line } of outline.prose) {
    const [, heading, limit] = UNSUPPORTED_SETTINGS.exec(text) ?? [];
    const setting = heading ?? limit;
    if (setting) report.warn({ path, line }, `${quote(setting)} has no effect in this version of Holdfast; remove it`);
  }
  return {
    model: defaultModel(path, outline),
    fallback: fallbackModel(path, outline, report),
    maxOutputTokens: maxOutputTokens(path, outline, report),
    guardrails: readGuardrails(path, outline, report),
  };
}

function defaultModel(path: string, outline: Outline): Placed<string | null> | undefined {
  const first = firstLineUnder(outline, "default model");
  return first && { value: modelIn(first.text, providerOf(outline)), at: { path, line: first.line } };
}

function fallbackModel(path: string, outline: Outline, report: Report): Placed<string> | undefined {
  const first = firstLineUnder(outline, "fallback");
  if (!first || meansNone(first.text)) return undefined;
  const at = { path, line: first.line };
  const value = modelIn(first.text) ?? modelIn(first.text, providerOf(outline));
  if (value !== null) return { value, at };
  report.warn(at, "No model starts this line, so there is no fallback; write one as PROVIDER/NAME, or `None`");
  return undefined;
}

function firstLineUnder(outline: Outline, title: string) {
  const heading = outline.headings.find(({ text }) => closest(text.slice(0, title.length), [title]));
  if (!heading) return undefined;
  const lines = linesUnder(outline, heading).filter(({ text }) => !PROVIDER_LINE.test(stripEmphasis(text)));
  return lines[0] ?? { text: "None", line: heading.line };
}

const PROVIDER_LINE = /^provider\s*:\s*([\w-]+)$/i;

function providerOf(outline: Outline): string | undefined {
  const providers = outline.prose.map(({ text }) => PROVIDER_LINE.exec(stripEmphasis(text))?.[1]);
  return providers.find(Boolean)?.toLowerCase();
}

function modelIn(line: string, provider?: string): string | null {
  const text = stripEmphasis(listItemText(line) ?? line);
  const id = /^[\w@](?:[\w./:@-]*\w)?/.exec(text)?.[0];
  if (id === undefined || meansNone(text) || !ModelName.safeParse(id).success) return null;
  const startsSentence = id !== text && !/[\d/-]/.test(id) && !line.includes(`\`${id}\``);
  if (startsSentence) return null;
  return qualifyModel(provider === undefined || id.includes("/") ? id : `${provider}/${id}`);
}

function maxOutputTokens(path: string, outline: Outline, report: Report): Placed<number> | undefined {
  const lines = outline.prose.filter(({ text }) => text.trim());
  const numbered = lines.findIndex(({ text }) => /max[ _]output\D{0,100}\d/i.test(text));
  const index = numbered === -1 ? lines.findIndex(({ text }) => /max[ _]output/i.test(text)) : numbered;
  const found = lines[index];
  if (!found) return undefined;
  const at = { path, line: found.line };
  const rest = found.text.slice(found.text.search(/max[ _]output/i));
  const isLabelOnly = found.text.startsWith("#") || stripEmphasis(found.text).endsWith(":");
  const written = /-?\d(?:[\d,._']|\s(?=\d{3}\b))*(?:\s?k\b)?/i.exec(
    isLabelOnly ? `${rest} ${lines[index + 1]?.text}` : rest,
  );
  if (!written) {
    report.warn(at, "No number follows `Max output`, so it sets nothing; write one, such as 4000");
    return undefined;
  }
  const [, digits = "", thousands] = /^(\d+|\d{1,3}(?:[,_'\s]\d{3})+)(\s?k)?[.,_]*$/i.exec(written[0]) ?? [];
  const { data } = OutputTokens.safeParse(Number(digits.replace(/\D/g, "")) * (thousands ? 1000 : 1));
  if (data !== undefined) return { value: data, at };
  report.error(at, `${quote(written[0])} is not a clear number of output tokens; write it like 4000, at most 1000000`);
  return undefined;
}
