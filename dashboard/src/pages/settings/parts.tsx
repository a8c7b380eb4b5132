import { Pencil, Plus, Trash2 } from "lucide-react";
import { type ComponentProps, useState } from "react";
import type { Client } from "../../../../src/sdk/client/index.ts";
import { useAll } from "../../api/hooks.ts";
import { Button } from "../../ui/button.tsx";
import { type DialogProps, Field, FormDialog, optionsOf } from "../../ui/form.tsx";

/** While it is open, it keeps the fields and the action that it opened with, though the page reads the settings again. */
export function SettingsDialog<Result>(props: Omit<DialogProps<Result>, "need">) {
  const [opened, setOpened] = useState<typeof props>();
  return (
    <FormDialog {...(opened ?? props)} need="admin" onOpenChange={(open) => setOpened(open ? props : undefined)} />
  );
}

/** Offers the names of the stored secrets. It is no text field, so a key cannot be pasted into it. */
export function SecretChoice({ label, chosen, blank }: { label: string; chosen?: string; blank: string }) {
  const stored = useAll("GET /v1/secrets", { query: { limit: 500 } }).data?.map(({ name }) => name) ?? [];
  const names = new Set(["", chosen ?? "", ...stored]);
  const control = <select>{optionsOf([...names], (name) => name || blank)}</select>;
  return <Field label={label} name="secret" defaultValue={chosen ?? ""} control={control} />;
}

export const PASSWORD = { type: "password", autoComplete: "new-password" } as const;

export const DOLLARS = { type: "number", min: 0, step: "any", inputMode: "decimal" } as const;

/** Opens a form that adds a `noun`, or that edits the one that is `named`. */
export function AddOrEdit({ noun, named, ...props }: { noun: string; named?: string } & ComponentProps<"button">) {
  return named ? (
    <Button look="quiet icon" aria-label={`Edit ${named}`} {...props}>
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
  /** What follows from it. */
  about: string;
  act(client: Client): Promise<unknown>;
}

export function Remove({ verb = "Remove", name, about, act }: RemoveProps) {
  return (
    <SettingsDialog
      trigger={
        <Button look="quiet icon" aria-label={`${verb} ${name}`}>
          <Trash2 />
        </Button>
      }
      title={`${verb} ${name}`}
      about={about}
      submit={verb}
      danger
      act={act}
    />
  );
}
