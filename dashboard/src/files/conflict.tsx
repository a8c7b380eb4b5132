import { useMemo } from "react";
import { mergeTexts } from "../../../src/config/text/merge.ts";
import { Button } from "../ui/button.tsx";
import { Note } from "../ui/loaded.tsx";
import { Diff } from "./diff.tsx";
import type { Base, Draft } from "./drafts.ts";

interface Props {
  draft: Draft;
  theirs: Base;
  author: string | undefined;
  onResolve(draft: Draft | undefined): void;
}

/** Nothing is committed here: each way out only changes what is in the editor. */
export function Conflict({ draft, theirs, author, onResolve }: Props) {
  const merged = useMemo(
    () => mergeTexts({ base: draft.base.text, ours: draft.text, theirs: theirs.text }),
    [draft, theirs.text],
  );
  return (
    <div className="stack">
      <Note tone="warn">
        Conflict: {author ?? "someone"} changed this file while you were editing it, as shown below.
      </Note>
      <Diff before={draft.base.text} after={theirs.text} />
      <div className="row end">
        <Button onClick={() => onResolve(undefined)}>Take theirs</Button>
        <Button onClick={() => onResolve({ base: theirs, text: draft.text })}>Keep mine</Button>
        {merged !== undefined && (
          <Button look="primary" onClick={() => onResolve({ base: theirs, text: merged })}>
            Merge both
          </Button>
        )}
      </div>
    </div>
  );
}
