import { Download, GitFork, SlidersHorizontal, Trash2 } from "lucide-react";
import type { Session } from "../../../../src/contract/sessions.ts";
import { oneOf } from "../../api/url-state.ts";
import { ActionButton, Button } from "../../ui/button.tsx";
import { download } from "../../ui/download.ts";
import { Field, FormDialog, optionsOf } from "../../ui/form.tsx";

const MODES = ["safe", "edit"] as const;

interface Props {
  session: Session;
  /** With the fork's name, or with none once the session is deleted. */
  onLeave(next: string | undefined): void;
}

export function SessionActions({ session: { agent, name, settings }, onLeave }: Props) {
  const params = { agent, session: name };
  return (
    <>
      <FormDialog
        need="write"
        trigger={
          <Button look="quiet icon" aria-label="Session settings" title="Settings">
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
          control={<select>{optionsOf(["", ...MODES], (mode) => mode || "The agent's")}</select>}
        />
      </FormDialog>
      <FormDialog
        need="run"
        trigger={
          <Button look="quiet icon" aria-label="Fork the session" title="Fork">
            <GitFork />
          </Button>
        }
        title={`Fork ${name}`}
        about="The new session has this one's past, and then goes its own way."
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
        look="quiet icon"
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
          <Button look="quiet icon" aria-label="Delete the session" title="Delete">
            <Trash2 />
          </Button>
        }
        title={`Delete ${name}?`}
        about="Its runs are cancelled, and all that it said is erased for good. What it cost is kept."
        submit="Delete"
        danger
        act={(client) => client.request("DELETE /v1/agents/{agent}/sessions/{session}", { params })}
        onDone={() => onLeave(undefined)}
      />
    </>
  );
}
