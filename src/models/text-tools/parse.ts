import type { TextFormat, TextTools } from "../types.ts";
import { type Found, readBareJson, readTaggedJson, type TextCall } from "./json.ts";
import { matchAt, readXml } from "./xml.ts";

/** No opener below is longer than this, and each starts with one of these characters. */
export const LONGEST_OPENER = 96;
export const OPENER_START = /[`<[{]/;

const FENCE = "(?<fence>```[a-z]{0,9}\\s{1,8})?";
const LINE_START = "(?<=^[ \\t]{0,16})";
/** A tag in backticks, or one that no call follows, is prose about the format. */
const TAGGED = "(?<!`)(?<tag><tool_call>\\s{0,32}(?:\\[\\s{0,16})?)(?=\\{|<function=)";
const FUNCTION = `${LINE_START}(?=<function=)`;
const BARE = `${LINE_START}(?<list>\\[\\s{0,16})?(?=\\{\\s{0,16}"(?:name|type|arguments|parameters)")`;

const opener = (...forms: string[]) => new RegExp(`${FENCE}(?:${forms.join("|")})`, "gm");

const OPENERS: Record<TextFormat, RegExp> = {
  hermes: opener(TAGGED),
  hermes_xml: opener(TAGGED, FUNCTION),
  json: opener(BARE),
  auto: opener(TAGGED, FUNCTION, BARE),
};

const NEXT_IN_ROW = /\s*(?:[,;]\s*)?(?=\{|<function=)/y;
const CLOSERS = { tag: /[\s}\]]*<\/tool_call>/y, list: /\s*\]/y, fence: /\s*```/y };

/** The first place, from `from` on, where a call may begin. */
export const findOpener = (text: string, from: number, format: TextFormat) => matchAt(OPENERS[format], text, from);

/** Splits a model's whole text into its calls and what it said. All before the first opener is kept as it is. */
export function parseTextCalls(text: string, { format, tools }: TextTools): { said: string; calls: TextCall[] } {
  const calls: TextCall[] = [];
  let said = "";
  let kept = 0;
  let searched = 0;

  /** Takes the text up to `end`. False if the model has gone on to make up a result, after which nothing is true. */
  function say(end: number): boolean {
    const piece = text.slice(kept, end);
    const invented = calls.length > 0 ? piece.indexOf("<tool_response>") : -1;
    const real = invented === -1 ? piece : piece.slice(0, invented);
    if (calls.length === 0 || /\S/.test(real)) said += real;
    return invented === -1;
  }

  for (let match = findOpener(text, 0, format); match; match = findOpener(text, searched, format)) {
    const opened = match.groups ?? {};
    const read = (at: number): Found => {
      if (text[at] === "<") return readXml(text, at, tools);
      return opened.tag ? readTaggedJson(text, at) : readBareJson(text, at, tools);
    };
    let found = read(match.index + match[0].length);
    searched = found.end;
    if (!found.call) continue;
    if (!say(match.index)) return { said, calls };

    while (found.call) {
      calls.push(found.call);
      kept = found.end;
      const gap = matchAt(NEXT_IN_ROW, text, kept);
      found = gap ? read(kept + gap[0].length) : { end: kept };
    }
    for (const [name, closer] of Object.entries(CLOSERS))
      if (opened[name]) kept += matchAt(closer, text, kept)?.[0].length ?? 0;
    searched = kept;
  }
  say(text.length);
  return { said, calls };
}
