import { type Attachment, Attachments } from "../../contract/attachments.ts";
import { LIMITS } from "../../contract/limits.ts";
import { attachmentsAt, fileAt } from "./exchange.ts";

export interface ChosenFiles {
  attachments: Attachment[];
  /** For each message, how many of its files are not among them. */
  leftOut: number[];
}

/**
 * A client sends all of a chat's files with every request. Those of the message at `asked` must be usable. Of the others,
 * the newest that fit a run are taken, so that an old file never ends a chat.
 */
export function chooseFiles(
  urlsByMessage: string[][],
  asked: number,
  { withOlder }: { withOlder: boolean },
): ChosenFiles {
  const chosen = urlsByMessage.map((urls, index) => (index === asked ? attachmentsAt(urls) : []));
  const all = chosen.flat();
  let chars = all.reduce((sum, { base64 }) => sum + base64.length, 0);

  for (const [index, urls] of [...urlsByMessage.entries()].reverse()) {
    for (const url of withOlder && index !== asked ? urls.toReversed() : []) {
      if (all.length === LIMITS.attachments) break;
      const [file] = Attachments.safeParse([fileAt(url)]).data ?? [];
      if (!file || ((chars + file.base64.length) * 3) / 4 > LIMITS.attachedBytes) continue;
      chars += file.base64.length;
      all.push(file);
      chosen[index]?.unshift(file);
    }
  }
  return {
    attachments: chosen.flat(),
    leftOut: urlsByMessage.map((urls, index) => urls.length - (chosen[index]?.length ?? 0)),
  };
}
