import { Undo2 } from "lucide-react";
import { Button } from "../ui/button.tsx";
import { Field, FormDialog } from "../ui/form.tsx";
import { plural } from "../ui/format.ts";
import { toast } from "../ui/toast.tsx";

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
      about="Its notes and files, and those of the runs below it, are taken back as new versions. What it did in the outside world stays."
      submit="Undo"
      act={(client, { text }) =>
        client.request("POST /v1/runs/{id}/undo", { params: { id }, body: { force: text("later") === "discard" } })
      }
      onDone={({ commits }) => {
        const files = commits.flatMap(({ changed }) => changed).length;
        toast(files > 0 ? `Undone, in ${plural(files, "file")}` : "It has nothing to undo");
      }}
    >
      <Field
        label="If a later change is in the way"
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
