import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isHoldfastError } from "../../src/contract/errors.ts";
import { FILES, VALUES } from "./parsers.ts";

const RUNS = Number(process.env.FUZZ_RUNS ?? 40);

const SYMBOLS = [
  ..."\n\t `#-:*&!|>~[]{}()<\"'\\/.,;=%@?09é茶😀\0\u00a0\u2028",
  "```",
  "---\n",
  "{{",
  "__proto__",
  "1e999",
];
const noise = fc.string({ unit: fc.constantFrom(...SYMBOLS), maxLength: 4 });

/** The sample with a few spans replaced, dropped or repeated. Fully random text would fail the first check. */
const mangled = (sample) =>
  fc
    .array(fc.tuple(fc.noBias(fc.nat(sample.length)), fc.nat(12), fc.nat(2), noise), { minLength: 1, maxLength: 3 })
    .map((edits) =>
      edits.reduce(
        (text, [at, length, times, added]) =>
          text.slice(0, at) + text.slice(at, at + length).repeat(times) + added + text.slice(at + length),
        sample,
      ),
    );

/** The parsed value, or the message of a HoldfastError. Any other error is rethrown. */
async function outcome(parse, text) {
  try {
    return await parse(text);
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    return error.message;
  }
}

test.each(Object.entries(FILES))(
  "%s, however mangled, reads the same with CRLF and a BOM",
  async (_, [sample, parse]) => {
    expect(JSON.stringify(await parse(sample))).not.toContain('"error"');
    const property = fc.asyncProperty(mangled(sample), async (text) => {
      expect(await outcome(parse, `\uFEFF${text.replaceAll("\n", "\r\n")}`)).toEqual(await outcome(parse, text));
    });
    await fc.assert(property, { seed: 1, numRuns: RUNS });
  },
);

test.each(Object.entries(VALUES))(
  "%s, however mangled, is read or refused with a cause",
  async (_, [sample, parse]) => {
    await parse(sample);
    const property = fc.asyncProperty(mangled(sample), async (text) => {
      await outcome(parse, text);
    });
    await fc.assert(property, { seed: 1, numRuns: RUNS });
  },
);
