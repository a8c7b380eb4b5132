import { Download, GitFork, SlidersHorizontal, Trash2 } from "lucide-react";
import type { Session } from "../../../../src/contract/sessions.ts";
import { oneOf } from "../../api/url-state.ts";
import { ActionButton, Button } from "../../ui/button.tsx";
import { download } from "../../ui/download.ts";
import { Field, FormDialog, renderOptions } from "../../ui/form.tsx";

const MODES = ["safe", "edit"] as const;

interface Props {
  session: Session;
  /** Called with the fork's name, or with undefined after the session is deleted. */
  onLeave(next: string | undefined): void;
}

export function SessionActions({ session: { agent, name, settings }, onLeave }: Props) {
  const params = { agent, session: name };
  return (
    <>
      <FormDialog
        need="write"
        trigger={
          <Button variant="quiet icon" aria-label="Session settings" title="Settings">
            <SlidersHorizontal />
          </Button>
        }
        title={`Settings of ${name}`}
        submit="Save"
        done="Saved."
        act={(client, { text }) =>
          client.request("PATCH /v1/agents/{agent}/sessions/{session}", {
            params,
            body: { model: text("model") || null, permission_mode: oneOf(MODES, text("mode")) ?? null },
          })
        }
      >
        <Field label="Model" name="model" defaultValue={settings.model} placeholder="The agent's" />
        <Field
          label="Mode"
          name="mode"
          hint="It can only be stricter than the agent's."
          defaultValue={settings.permission_mode ?? ""}
          control={<select>{renderOptions(["", ...MODES], (mode) => mode || "The agent's")}</select>}
        />
      </FormDialog>
      <FormDialog
        need="run"
        trigger={
          <Button variant="quiet icon" aria-label="Fork the session" title="Fork">
            <GitFork />
          </Button>
        }
        title={`Fork ${name}`}
        description="The new session starts with a copy of this one's history."
        submit="Fork"
        act={(client, { text }) =>
          client.request("POST /v1/agents/{agent}/sessions/{session}/fork", {
            params,
            body: { name: text("name"), after_run_id: text("after") || undefined },
          })
        }
        onDone={(fork) => onLeave(fork.name)}
      >
        <Field label="Name" name="name" required defaultValue={`${name}-fork`} />
        <Field label="Up to the run" name="after" placeholder="Its last" />
      </FormDialog>
      <ActionButton
        need="read"
        variant="quiet icon"
        act={async (client) => {
          const query = { format: "markdown" } as const;
          await download(
            await client.raw("GET /v1/agents/{agent}/sessions/{session}/export", { params, query }),
            `${name}.md`,
          );
        }}
      >
        <Download />
        <span className="unseen">Export the session</span>
      </ActionButton>
      <FormDialog
        need="write"
        trigger={
          <Button variant="quiet icon" aria-label="Delete the session" title="Delete">
            <Trash2 />
          </Button>
        }
        title={`Delete ${name}?`}
        description="Its runs are cancelled, and its transcript is permanently erased. Cost records are kept."
        submit="Delete"
        danger
        act={(client) => client.request("DELETE /v1/agents/{agent}/sessions/{session}", { params })}
        onDone={() => onLeave(undefined)}
      />
    </>
  );
}
