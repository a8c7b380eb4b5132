import { Ticket } from "lucide-react";
import { useState } from "react";
import type { Scope } from "../../../../src/contract/fields.ts";
import { usePages } from "../../api/hooks.ts";
import { Badge } from "../../ui/badge.tsx";
import { ActionButton } from "../../ui/button.tsx";
import { Code } from "../../ui/code.tsx";
import { Field, FormDialog } from "../../ui/form.tsx";
import { Empty } from "../../ui/loaded.tsx";
import { Section } from "../../ui/page.tsx";
import { ListTable } from "../../ui/table.tsx";
import { RelativeTime } from "../../ui/time.tsx";
import { AddOrEdit, Remove } from "./controls.tsx";

const SCOPES: [Scope, string][] = [
  ["read", "See agents, runs and costs"],
  ["run", "Start, follow and cancel runs"],
  ["write", "Commit files"],
  ["approve", "Decide approvals"],
  ["runner", "Offer a machine's tools"],
  ["admin", "Everything, with settings, secrets and tokens"],
];

export function Tokens() {
  const [created, setCreated] = useState<{ name: string; token: string }>();
  const add = (
    <FormDialog
      need="admin"
      trigger={<AddOrEdit noun="token" />}
      title="New token"
      submit="Create"
      act={(client, { text, list, all }) => {
        const scopes = SCOPES.flatMap(([scope]) => (all("scopes").includes(scope) ? scope : []));
        return client.request("POST /v1/tokens", { body: { name: text("name"), scopes, agents: list("agents") } });
      }}
      onDone={setCreated}
    >
      <Field label="Name" name="name" required placeholder="My phone" />
      <fieldset className="field">
        <legend>Scopes</legend>
        {SCOPES.map(([scope, meaning]) => (
          <label key={scope} className="choice">
            <input type="checkbox" name="scopes" value={scope} defaultChecked={scope === "read"} />
            <strong>{scope}</strong> <span className="muted">{meaning}</span>
          </label>
        ))}
      </fieldset>
      <Field label="Only these agents" name="agents" hint="Names, with commas between. Leave it empty for all." />
    </FormDialog>
  );

  return (
    <Section title="Tokens" description="Besides HOLDFAST_ADMIN_TOKEN, which is set where Holdfast runs." actions={add}>
      {created && <Code label={`Token ${created.name}, shown only now`} value={created.token} />}
      <ListTable
        from={usePages("GET /v1/tokens")}
        keyOf={({ id }) => id}
        columns={[
          {
            title: "Name",
            cell: ({ name, suspended }) => (
              <>
                <strong>{name}</strong> {suspended && <Badge tone="warn">Suspended by a restore</Badge>}
              </>
            ),
          },
          {
            title: "Scopes",
            kind: "wrap",
            cell: ({ scopes, agents }) => `${scopes.join(", ")}${agents ? `; only ${agents.join(", ")}` : ""}`,
          },
          { title: "Created", wide: true, cell: ({ created_at }) => <RelativeTime at={created_at} /> },
          {
            title: "Actions",
            kind: "actions",
            cell: ({ id, name, suspended }) => (
              <>
                {suspended && (
                  <ActionButton
                    need="admin"
                    act={(client) => client.request("POST /v1/tokens/{id}/activate", { params: { id } })}
                  >
                    Activate
                  </ActionButton>
                )}
                <Remove
                  verb="Revoke"
                  name={name}
                  description="Whoever holds it is locked out within 30 seconds."
                  act={(client) => client.request("DELETE /v1/tokens/{id}", { params: { id } })}
                />
              </>
            ),
          },
        ]}
        empty={
          <Empty icon={Ticket} title="No other tokens">
            Give each person, program and phone its own, with only the scopes that it needs.
          </Empty>
        }
      />
    </Section>
  );
}
