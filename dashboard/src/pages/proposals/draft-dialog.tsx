import type { ReactNode } from "react";
import { useLocation } from "wouter";
import type { Run } from "../../../../src/contract/runs.ts";
import type { Client } from "../../../../src/sdk/client/index.ts";
import { Button } from "../../ui/button.tsx";
import { Field, FormDialog, type Values } from "../../ui/form.tsx";
import { runPath } from "../../ui/links.tsx";

interface Props {
  label: ReactNode;
  title: string;
  description: string;
  start(client: Client, body: { instructions?: string; wait_s: number }, values: Values): Promise<Run>;
  children?: ReactNode;
}

/** Starts a run that ends in a proposal, and opens that run. */
export function DraftDialog({ label, title, description, start, children }: Props) {
  const [, navigate] = useLocation();
  return (
    <FormDialog
      need="run"
      trigger={<Button>{label}</Button>}
      title={title}
      description={`${description} This is a paid run, and nothing changes until you apply its proposal.`}
      submit="Start the run"
      act={(client, values) =>
        start(client, { instructions: values.text("instructions") || undefined, wait_s: 0 }, values)
      }
      onDone={({ id }) => navigate(runPath(id))}
    >
      {children}
      <Field label="What to pay attention to" name="instructions" hint="Optional." control={<textarea rows={3} />} />
    </FormDialog>
  );
}
