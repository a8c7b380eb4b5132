import { Undo2 } from "lucide-react";
import type { Undone } from "../../../src/contract/memory.ts";
import { Button } from "../ui/button.tsx";
import { Field, FormDialog } from "../ui/form.tsx";
import { plural } from "../ui/format.ts";
import { toast } from "../ui/toast.tsx";

function describe({ commits, already_undone }: Undone): string {
  if (already_undone) return "This run is already undone";
  const kept = commits.flatMap(({ kept }) => kept);
  if (kept.length > 0) return `Undone except for ${kept.join(", ")}, whose earlier text has been redacted`;
  const files = commits.flatMap(({ changed }) => changed).length;
  return files > 0 ? `Undone, in ${plural(files, "file")}` : "Nothing to undo";
}

export function UndoRun({ id, label }: { id: string; label: string }) {
  return (
    <FormDialog
      need="write"
      trigger={
        <Button>
          <Undo2 /> {label}
        </Button>
      }
      title="Undo all that this run wrote"
      description="The notes and files written by this run and its descendants are reverted as new versions. External side effects are not undone."
      submit="Undo"
      act={(client, { text }) =>
        client.request("POST /v1/runs/{id}/undo", { params: { id }, body: { force: text("later") === "discard" } })
      }
      onDone={(undone) => toast(describe(undone))}
    >
      <Field
        label="If a later change conflicts"
        name="later"
        control={
          <select>
            <option value="stop">Stop, and change nothing</option>
            <option value="discard">Discard that change too</option>
          </select>
        }
      />
    </FormDialog>
  );
}
