import { Pencil, Plus, Trash2 } from "lucide-react";
import { type ComponentProps, useState } from "react";
import type { Client } from "../../../../src/sdk/client/index.ts";
import { useAll } from "../../api/hooks.ts";
import { Button } from "../../ui/button.tsx";
import { type DialogProps, Field, FormDialog, renderOptions } from "../../ui/form.tsx";

/** Freezes its props while it is open, so that a background refetch does not change the form. */
export function SettingsDialog<Result>(props: Omit<DialogProps<Result>, "need">) {
  const [opened, setOpened] = useState<typeof props>();
  return (
    <FormDialog {...(opened ?? props)} need="admin" onOpenChange={(open) => setOpened(open ? props : undefined)} />
  );
}

/** A select of stored secret names. Not a text field, so that nobody can paste a key into it. */
export function SecretSelect({ label, chosen, blank }: { label: string; chosen?: string; blank: string }) {
  const stored = useAll("GET /v1/secrets", { query: { limit: 500 } }).data?.map(({ name }) => name) ?? [];
  const names = new Set(["", chosen ?? "", ...stored]);
  const control = <select>{renderOptions([...names], (name) => name || blank)}</select>;
  return <Field label={label} name="secret" defaultValue={chosen ?? ""} control={control} />;
}

export const PASSWORD = { type: "password", autoComplete: "new-password" } as const;

export const DOLLARS = { type: "number", min: 0, step: "any", inputMode: "decimal" } as const;

/** The trigger of a form that adds a `noun`, or edits the item `itemName`. */
export function AddOrEdit({
  noun,
  itemName,
  ...props
}: { noun: string; itemName?: string } & ComponentProps<"button">) {
  return itemName ? (
    <Button variant="quiet icon" aria-label={`Edit ${itemName}`} {...props}>
      <Pencil />
    </Button>
  ) : (
    <Button {...props}>
      <Plus /> Add {noun}
    </Button>
  );
}

interface RemoveProps {
  verb?: string;
  name: string;
  /** The consequence of removing it. */
  description: string;
  act(client: Client): Promise<unknown>;
}

export function Remove({ verb = "Remove", name, description, act }: RemoveProps) {
  return (
    <SettingsDialog
      trigger={
        <Button variant="quiet icon" aria-label={`${verb} ${name}`}>
          <Trash2 />
        </Button>
      }
      title={`${verb} ${name}`}
      description={description}
      submit={verb}
      danger
      act={act}
    />
  );
}
