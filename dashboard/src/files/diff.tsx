import { parsePatch, type StructuredPatch, structuredPatch } from "diff";
import { useMemo } from "react";
import { Callout } from "../ui/loaded.tsx";

const DIFF_TIMEOUT_MS = 500;
const TAGS: Partial<Record<string, "ins" | "del">> = { "+": "ins", "-": "del" };

export function Diff({ before, after }: { before: string; after: string }) {
  const patch = useMemo(
    () => structuredPatch("", "", before, after, "", "", { context: 3, timeout: DIFF_TIMEOUT_MS }),
    [before, after],
  );
  if (!patch) return <Callout>These texts differ too much to compare here.</Callout>;
  if (patch.hunks.length === 0) return <Callout>The text is the same.</Callout>;
  return <Hunks patch={patch} />;
}

/** Renders a diff from the API. A diff without hunks contains an explanation instead. */
export function UnifiedDiff({ text }: { text: string }) {
  const [patch] = useMemo(() => parsePatch(text), [text]);
  return patch?.hunks.length ? <Hunks patch={patch} /> : <Callout>{text}</Callout>;
}

function Hunks({ patch }: { patch: StructuredPatch }) {
  return patch.hunks.map(({ newStart, lines }) => (
    <div key={newStart} className="diff">
      <span className="muted">From line {newStart}</span>
      {[...lines.entries()].map(([position, line]) => {
        const Tag = TAGS[line.charAt(0)] ?? "span";
        return !line.startsWith("\\") && <Tag key={position}>{line.slice(1)}</Tag>;
      })}
    </div>
  ));
}
