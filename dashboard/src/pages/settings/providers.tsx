import { Plug } from "lucide-react";
import type { Protocol, Provider } from "../../../../src/contract/providers.ts";
import type { Settings } from "../../../../src/contract/settings.ts";
import { Field, FormDialog, optionsOf } from "../../ui/form.tsx";
import { Empty } from "../../ui/loaded.tsx";
import { Section } from "../../ui/page.tsx";
import { Table } from "../../ui/table.tsx";
import { AddOrEdit, patch, Remove } from "./parts.tsx";

const PROTOCOLS: Protocol[] = ["openai-chat", "openai-responses", "anthropic"];

export function Providers({ settings }: { settings: Settings }) {
  return (
    <Section
      title="Providers"
      about="anthropic and openai need only their keys in the environment. Any other is named here."
      actions={<Edit />}
    >
      <Table
        rows={Object.entries(settings.providers).map(([name, provider]) => ({ name, ...provider }))}
        keyOf={({ name }) => name}
        columns={[
          { title: "Name", cell: ({ name }) => <strong>{name}</strong> },
          { title: "Protocol", wide: true, cell: ({ protocol }) => protocol },
          { title: "Base URL", kind: "main", cell: ({ base_url }) => <code>{base_url}</code> },
          { title: "Key", wide: true, cell: ({ api_key_secret }) => api_key_secret },
          {
            title: "Actions",
            kind: "actions",
            cell: (provider) => (
              <>
                <Edit provider={provider} />
                <Remove
                  name={provider.name}
                  about="Runs that use its models will fail."
                  act={(client) => patch(client, { providers: { [provider.name]: null } })}
                />
              </>
            ),
          },
        ]}
        empty={
          <Empty icon={Plug} title="No other providers">
            Add a gateway or a local model server, then price its models.
          </Empty>
        }
      />
    </Section>
  );
}

function Edit({ provider }: { provider?: Provider & { name: string } }) {
  return (
    <FormDialog
      need="admin"
      trigger={<AddOrEdit noun="provider" named={provider?.name} />}
      title="Provider"
      submit="Save"
      act={(client, { text }) => {
        const entry = { protocol: text("protocol"), base_url: text("url"), api_key_secret: text("secret") || null };
        return patch(client, { providers: { [text("name")]: entry } });
      }}
    >
      <div className="pair">
        <Field label="Name" name="name" required defaultValue={provider?.name} readOnly={Boolean(provider)} />
        <Field
          label="Protocol"
          name="protocol"
          defaultValue={provider?.protocol}
          control={<select>{optionsOf(PROTOCOLS)}</select>}
        />
      </div>
      <Field label="Base URL" name="url" type="url" required defaultValue={provider?.base_url} />
      <Field
        label="Secret that holds its key"
        name="secret"
        defaultValue={provider?.api_key_secret}
        hint="The secret's name, not the key. Leave it empty if the provider needs none."
      />
    </FormDialog>
  );
}
