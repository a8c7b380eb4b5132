import { derivedId } from "../../../storage/ids.ts";

// Text from users, models and tools, quoted in a prompt that Holdfast writes.

export interface QuotedInput {
  /** Becomes the tag. */
  kind: string;
  /** Which file, or which call. */
  about?: string;
  text: string;
}

const ABOUT_CHARS = 600;

/** Keeps both ends, since a conclusion or an error tends to come last. */
export function truncateMiddle(text: string, chars: number): string {
  if (text.length <= chars) return text;
  const half = Math.floor(chars / 2);
  const gap = `[${text.length - 2 * half} characters are left out here.]`;
  return `${text.slice(0, half)}\n${gap}\n${text.slice(text.length - half)}`.toWellFormed();
}

/**
 * Quotes the texts within `chars` in all: short ones in full, and the longest cut to an equal share of the rest. The
 * tags hold a hash of what they enclose, so a text can neither close its tag nor forge another.
 */
export function quoteInputs(inputs: QuotedInput[], chars: number): string {
  const share = shareOf(
    inputs.map(({ text }) => text.length),
    chars,
  );
  const seal = derivedId(JSON.stringify(inputs)).slice(0, 8);
  return inputs
    .map(({ kind, about, text }) => {
      const label = about === undefined ? "" : ` about=${JSON.stringify(about.slice(0, ABOUT_CHARS))}`;
      return `<${kind}-${seal}${label}>\n${truncateMiddle(text, share)}\n</${kind}-${seal}>`;
    })
    .join("\n\n");
}

function shareOf(lengths: number[], chars: number): number {
  let left = chars;
  for (const [done, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (lengths.length - done));
    if (length > share) return share;
    left -= length;
  }
  return chars;
}
