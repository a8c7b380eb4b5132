import { KeyRound } from "lucide-react";
import { usePages } from "../../api/hooks.ts";
import { Field, FormDialog } from "../../ui/form.tsx";
import { Empty } from "../../ui/loaded.tsx";
import { Section } from "../../ui/page.tsx";
import { ListTable } from "../../ui/table.tsx";
import { RelativeTime } from "../../ui/time.tsx";
import { AddOrEdit, PASSWORD, Remove } from "./controls.tsx";
import { addSecret } from "./save.ts";

export function Secrets() {
  return (
    <Section title="Secrets" description="A value is stored encrypted, and is never shown again." actions={<Edit />}>
      <ListTable
        from={usePages("GET /v1/secrets")}
        keyOf={({ name }) => name}
        columns={[
          { title: "Name", kind: "main", cell: ({ name }) => <code>{name}</code> },
          { title: "Changed", cell: ({ updated_at }) => <RelativeTime at={updated_at} /> },
          {
            title: "Actions",
            kind: "actions",
            cell: ({ name }) => (
              <>
                <Edit name={name} />
                <Remove
                  verb="Delete"
                  name={name}
                  description="Tools, webhooks and providers that name it will stop working."
                  act={(client) => client.request("DELETE /v1/secrets/{name}", { params: { name } })}
                />
              </>
            ),
          },
        ]}
        empty={
          <Empty icon={KeyRound} title="No secrets yet">
            Add the keys that tools and webhooks need, and name them as <code>{"${secrets.NAME}"}</code>.
          </Empty>
        }
      />
    </Section>
  );
}

function Edit({ name }: { name?: string }) {
  return (
    <FormDialog
      need="admin"
      trigger={<AddOrEdit noun="secret" itemName={name} />}
      title="Secret"
      submit="Save"
      done="Stored"
      act={(client, { text, exact }) =>
        name === undefined
          ? addSecret(client, text("name"), exact("value"))
          : client.request("PUT /v1/secrets/{name}", { params: { name }, body: { value: exact("value") } })
      }
    >
      <Field label="Name" name="name" required defaultValue={name} readOnly={Boolean(name)} />
      <Field label="Value" name="value" required {...PASSWORD} />
    </FormDialog>
  );
}
