import { type AST, RegExpParser } from "@eslint-community/regexpp";

/** Counts work, and throws once there has been too much. */
export type Spend = (steps: number) => void;

export type Pattern = (text: string, spend: Spend) => boolean;

/** Maps the positions where a match may start to the distinct positions where it can end. */
type Advance = (starts: number[], search: { text: string; spend: Spend }) => number[];

/** A position that is kept in a set costs more than one that is only tested, in memory above all. */
const STEPS_PER_KEPT_POSITION = 6;

/**
 * Compiles a JavaScript regular expression so that matching it is metered. `RegExp` cannot be interrupted, and RE2
 * lacks the lookaheads and long repeats that generated schemas have. This follows all positions at once, so it never
 * backtracks, and leaves single characters to `RegExp`. Undefined if the source is not in JavaScript's syntax.
 */
export function compilePattern(source: string): Pattern | undefined {
  // Other dialects let any punctuation be escaped, as in `\-`.
  const strict = source.replace(/\\(\W)/gu, (_, char: string) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
  try {
    const advance = compile(new RegExpParser().parsePattern(strict, 0, strict.length, { unicode: true }), "u");
    return (text, spend) => advance(everyPosition(text), { text, spend }).length > 0;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

function compile(node: AST.Pattern | AST.Element, flags: string): Advance {
  switch (node.type) {
    case "Pattern":
    case "CapturingGroup":
      return anyOf(node.alternatives, flags);
    case "Group": {
      const { add, remove } = node.modifiers ?? {};
      const changed = [...new Set(flags + (add?.raw ?? ""))].filter((flag) => !remove?.raw.includes(flag));
      return anyOf(node.alternatives, changed.join(""));
    }
    case "Quantifier":
      return repeated(node, compile(node.element, flags));
    case "Assertion":
      return "alternatives" in node ? lookaround(node, anyOf(node.alternatives, flags)) : single(node, flags);
    case "Backreference":
      return () => {
        throw new Error(`a pattern has the backreference ${node.raw}, which cannot be matched in bounded time`);
      };
    default:
      return single(node, flags);
  }
}

/** One character, or an anchor. */
function single({ raw }: AST.Element, flags: string): Advance {
  const sticky = new RegExp(raw, `${flags}y`);
  return (starts, { text, spend }) => {
    spend(1 + starts.length);
    const ends: number[] = [];
    for (const start of starts) {
      sticky.lastIndex = start;
      if (sticky.test(text)) ends.push(sticky.lastIndex);
    }
    return ends;
  };
}

function anyOf(alternatives: AST.Alternative[], flags: string): Advance {
  const sequences = alternatives.map(({ elements }) => elements.map((element) => compile(element, flags)));
  return (starts, search) => {
    const ends = new Set<number>();
    for (const sequence of sequences) {
      const reached = sequence.reduce((positions, advance) => advance(positions, search), starts);
      search.spend(1 + reached.length * STEPS_PER_KEPT_POSITION);
      for (const end of reached) ends.add(end);
    }
    return [...ends];
  };
}

function repeated({ min, max }: AST.Quantifier, advance: Advance): Advance {
  return (starts, search) => {
    const ends = new Set<number>();
    let positions = starts;
    for (let count = 0; positions.length > 0; count++) {
      search.spend(positions.length * STEPS_PER_KEPT_POSITION);
      if (count >= min) {
        positions = positions.filter((position) => !ends.has(position));
        for (const end of positions) ends.add(end);
      }
      positions = count < max ? advance(positions, search) : [];
    }
    return [...ends];
  };
}

function lookaround({ kind, negate }: AST.LookaroundAssertion, advance: Advance): Advance {
  return (starts, search) => {
    if (starts.length === 0) return starts;
    if (kind === "lookahead") return starts.filter((start) => advance([start], search).length > 0 !== negate);
    const ends = new Set(advance(everyPosition(search.text), search));
    return starts.filter((start) => ends.has(start) !== negate);
  };
}

function everyPosition(text: string): number[] {
  return Array.from({ length: text.length + 1 }, (_, position) => position);
}
