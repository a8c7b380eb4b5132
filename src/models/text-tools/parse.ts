import type { TextFormat, TextTools } from "../types.ts";
import { type ParseResult, readTaggedJson, readUntaggedJson, type TextCall } from "./json.ts";
import { matchAt, readXml } from "./xml.ts";

/** No opener below is longer than this, and each starts with one of these characters. */
export const LONGEST_OPENER = 96;
export const OPENER_START = /[`<[{]/;

const FENCE = "(?<fence>```[a-z]{0,9}\\s{1,8})?";
const LINE_START = "(?<=^[ \\t]{0,16})";
/** A tag in backticks, or one that no call follows, is prose about the format. */
const TAGGED = "(?<!`)(?<tag><tool_call>\\s{0,32}(?:\\[\\s{0,16})?)(?=\\{|<function=)";
const FUNCTION = `${LINE_START}(?=<function=)`;
const UNTAGGED = `${LINE_START}(?<list>\\[\\s{0,16})?(?=\\{\\s{0,16}"(?:name|type|arguments|parameters)")`;

const opener = (...forms: string[]) => new RegExp(`${FENCE}(?:${forms.join("|")})`, "gm");

const OPENERS: Record<TextFormat, RegExp> = {
  hermes: opener(TAGGED),
  hermes_xml: opener(TAGGED, FUNCTION),
  json: opener(UNTAGGED),
  auto: opener(TAGGED, FUNCTION, UNTAGGED),
};

const CALL_SEPARATOR = /\s*(?:[,;]\s*)?(?=\{|<function=)/y;
const CLOSERS = { tag: /[\s}\]]*<\/tool_call>/y, list: /\s*\]/y, fence: /\s*```/y };

/** Finds the first possible start of a call at or after `from`. */
export const findOpener = (text: string, from: number, format: TextFormat) => matchAt(OPENERS[format], text, from);

/** Splits a model's complete text into tool calls and prose. Text before the first call is kept unchanged. */
export function parseTextCalls(text: string, { format, tools }: TextTools): { prose: string; calls: TextCall[] } {
  const calls: TextCall[] = [];
  let prose = "";
  let consumed = 0;
  let searched = 0;

  /** Appends the text up to `end`. Returns false if the model invented a tool result, which invalidates the rest. */
  function appendProse(end: number): boolean {
    const piece = text.slice(consumed, end);
    const invented = calls.length > 0 ? piece.indexOf("<tool_response>") : -1;
    const real = invented === -1 ? piece : piece.slice(0, invented);
    if (calls.length === 0 || /\S/.test(real)) prose += real;
    return invented === -1;
  }

  for (let match = findOpener(text, 0, format); match; match = findOpener(text, searched, format)) {
    const opened = match.groups ?? {};
    const read = (at: number): ParseResult => {
      if (text[at] === "<") return readXml(text, at, tools);
      return opened.tag ? readTaggedJson(text, at) : readUntaggedJson(text, at, tools);
    };
    let parsed = read(match.index + match[0].length);
    searched = parsed.end;
    if (!parsed.call) continue;
    if (!appendProse(match.index)) return { prose, calls };

    while (parsed.call) {
      calls.push(parsed.call);
      consumed = parsed.end;
      const gap = matchAt(CALL_SEPARATOR, text, consumed);
      parsed = gap ? read(consumed + gap[0].length) : { end: consumed };
    }
    for (const [name, closer] of Object.entries(CLOSERS))
      if (opened[name]) consumed += matchAt(closer, text, consumed)?.[0].length ?? 0;
    searched = consumed;
  }
  appendProse(text.length);
  return { prose, calls };
}
