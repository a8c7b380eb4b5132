import { RotateCw } from "lucide-react";
import { useLocation } from "wouter";
import type { Run } from "../../../../src/contract/runs.ts";
import { Button } from "../../ui/button.tsx";
import { FormDialog } from "../../ui/form.tsx";
import { runPath } from "../../ui/links.tsx";
import { Callout } from "../../ui/loaded.tsx";

export function RunAgain({ run: { id, agent, parent_run_id, imported, tool_calls } }: { run: Run }) {
  const [, navigate] = useLocation();
  if (parent_run_id !== null || imported) return null;
  const called = new Set(tool_calls.flatMap(({ name, status }) => (["ok", "unknown"].includes(status) ? name : [])));
  return (
    <FormDialog
      need="run"
      trigger={
        <Button>
          <RotateCw /> Run again
        </Button>
      }
      title={`Run ${agent} again`}
      description="A new run with the same input, session, limits and delivery. Its tools really run."
      submit="Start the run"
      act={(client) => client.request("POST /v1/runs/{id}/retry", { params: { id }, body: { wait_s: 0 } })}
      onDone={(retried) => navigate(runPath(retried.id))}
    >
      {called.size > 0 && (
        <Callout tone="warn">This run has called {[...called].join(", ")}. The new run may do the same again.</Callout>
      )}
    </FormDialog>
  );
}
