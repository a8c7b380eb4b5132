import { Pencil, Plus, Trash2 } from "lucide-react";
import type { ComponentProps } from "react";
import type { Client } from "../../../../src/client/index.ts";
import { Button } from "../../ui/button.tsx";
import { FormDialog } from "../../ui/form.tsx";

/** A JSON merge patch: null takes a key away. */
export const patch = (client: Client, body: Record<string, unknown>) => client.request("PATCH /v1/settings", { body });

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
    <FormDialog
      need="admin"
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
