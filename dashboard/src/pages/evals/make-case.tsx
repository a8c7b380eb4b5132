import { FlaskConical } from "lucide-react";
import { useLocation } from "wouter";
import type { Run } from "../../../../src/contract/runs.ts";
import { Button } from "../../ui/button.tsx";
import { Field, FormDialog } from "../../ui/form.tsx";
import { filePath } from "../../ui/links.tsx";

/** Runs that are not the agent's own conversations. */
const INTERNAL_TRIGGERS = ["eval", "judge", "helper", "subagent", "compaction", "dream", "distill"];

export function MakeCase({ run: { id, agent, trigger, results } }: { run: Run }) {
  const [, navigate] = useLocation();
  if (results || INTERNAL_TRIGGERS.includes(trigger)) return null;
  return (
    <FormDialog
      need="write"
      trigger={
        <Button>
          <FlaskConical /> Make a case
        </Button>
      }
      title="Make an eval case of this run"
      description="Its input and its tools' results are committed to evals/golden, where you can edit them."
      submit="Commit the case"
      act={(client, { exact }) =>
        client.request("POST /v1/runs/{id}/case", {
          params: { id },
          body: { name: exact("name") || undefined, expected: exact("expected") || undefined },
        })
      }
      onDone={({ path }) => navigate(filePath(agent, path))}
    >
      <Field label="Name" name="name" hint="Letters, digits, - and _. Leave it empty for the run's id." />
      <Field
        label="What should happen"
        name="expected"
        hint="Leave it empty if this answer is the example to follow."
        control={<textarea rows={4} />}
      />
    </FormDialog>
  );
}
