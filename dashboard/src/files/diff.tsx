import { parsePatch, type StructuredPatch, structuredPatch } from "diff";
import { useMemo } from "react";
import { Note } from "../ui/loaded.tsx";

const GIVE_UP_MS = 500;
const TAGS: Partial<Record<string, "ins" | "del">> = { "+": "ins", "-": "del" };

export function Diff({ before, after }: { before: string; after: string }) {
  const patch = useMemo(
    () => structuredPatch("", "", before, after, "", "", { context: 3, timeout: GIVE_UP_MS }),
    [before, after],
  );
  if (!patch) return <Note>These texts differ too much to compare here.</Note>;
  if (patch.hunks.length === 0) return <Note>The text is the same.</Note>;
  return <Hunks patch={patch} />;
}

/** A diff that the API has made. Where it has no lines, it says why. */
export function UnifiedDiff({ text }: { text: string }) {
  const [patch] = useMemo(() => parsePatch(text), [text]);
  return patch?.hunks.length ? <Hunks patch={patch} /> : <Note>{text}</Note>;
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
