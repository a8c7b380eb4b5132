import { useMemo } from "react";
import { mergeTexts } from "../../../src/config/text/merge.ts";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/loaded.tsx";
import { Diff } from "./diff.tsx";
import type { Draft, FileSnapshot } from "./drafts.ts";

interface Props {
  draft: Draft;
  theirs: FileSnapshot;
  author: string | undefined;
  onResolve(draft: Draft | undefined): void;
}

/** Each choice only changes the editor's content. Nothing is committed here. */
export function Conflict({ draft, theirs, author, onResolve }: Props) {
  const merged = useMemo(
    () => mergeTexts({ base: draft.base.text, ours: draft.text, theirs: theirs.text }),
    [draft, theirs.text],
  );
  return (
    <div className="stack">
      <Callout tone="warn">
        Conflict: {author ?? "someone"} changed this file while you were editing it, as shown below.
      </Callout>
      <Diff before={draft.base.text} after={theirs.text} />
      <div className="row end">
        <Button onClick={() => onResolve(undefined)}>Take theirs</Button>
        <Button onClick={() => onResolve({ base: theirs, text: draft.text })}>Keep mine</Button>
        {merged !== undefined && (
          <Button variant="primary" onClick={() => onResolve({ base: theirs, text: merged })}>
            Merge both
          </Button>
        )}
      </div>
    </div>
  );
}
