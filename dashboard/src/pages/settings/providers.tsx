import type { Client } from "../../../../src/client/index.ts";
import { PRESETS } from "../../../../src/contract/presets.ts";
import type { Protocol, Provider } from "../../../../src/contract/providers.ts";
import type { Settings } from "../../../../src/contract/settings.ts";
import { Field, type Values } from "../../ui/form.tsx";
import { Section } from "../../ui/page.tsx";
import { Table } from "../../ui/table.tsx";
import { OptionFields, optionsPatch, orDefault } from "./model-options.tsx";
import { AddOrEdit, PASSWORD, Remove, SecretChoice, SettingsDialog } from "./parts.tsx";
import { Profiles } from "./profiles.tsx";
import { entryEdit, save, saveWithSecret } from "./save.ts";

const PROTOCOLS: Protocol[] = ["openai-chat", "openai-responses", "anthropic"];

export function Providers({ settings }: { settings: Settings }) {
  const entries = new Map(Object.entries(settings.providers));
  const rows = [...new Set([...entries.keys(), ...PRESETS.keys()])].map((name) => {
    const entry = entries.get(name);
    const preset = entry?.protocol ? undefined : PRESETS.get(name);
    return { ...preset, ...entry, name, entry };
  });
  return (
    <>
      <Profiles settings={settings} />
      <Section
        title="Providers"
        about="anthropic and openai need only their keys in the environment, and a preset only its secret."
        actions={<Edit />}
      >
        <Table
          rows={rows}
          keyOf={({ name }) => name}
          columns={[
            { title: "Name", cell: ({ name }) => <strong>{name}</strong> },
            {
              title: "Protocol",
              wide: true,
              cell: ({ protocol }) => protocol ?? <span className="muted">preset</span>,
            },
            {
              title: "Base URL",
              kind: "main",
              cell: ({ base_url }) => (base_url ? <code>{base_url}</code> : "Not set"),
            },
            { title: "Key", wide: true, cell: ({ api_key_secret }) => api_key_secret },
            {
              title: "Actions",
              kind: "actions",
              cell: ({ name, entry }) => (
                <>
                  <Edit name={name} entry={entry} />
                  {entry && (
                    <Remove
                      name={name}
                      about={PRESETS.has(name) ? "Its preset applies again." : "Runs that use its models will fail."}
                      act={(client) => save(client, entryEdit("providers", name, entry, null))}
                    />
                  )}
                </>
              ),
            },
          ]}
          empty={null}
        />
      </Section>
    </>
  );
}

interface EditProps {
  name?: string;
  entry?: Provider;
}

function Edit({ name, entry }: EditProps) {
  const preset = name === undefined ? undefined : PRESETS.get(name);
  return (
    <SettingsDialog
      trigger={<AddOrEdit noun="provider" named={name} />}
      title="Provider"
      submit="Save"
      act={(client, values) => saveProvider(client, values, { name, entry })}
    >
      <div className="pair">
        <Field label="Name" name="name" required defaultValue={name} readOnly={name !== undefined} />
        <Field
          label="Protocol"
          name="protocol"
          defaultValue={entry?.protocol ?? (preset ? "" : "openai-chat")}
          control={orDefault(PROTOCOLS, "the preset's")}
        />
      </div>
      <Field
        label="Base URL"
        name="url"
        type="url"
        required={!preset}
        defaultValue={entry?.base_url}
        placeholder={preset?.base_url}
      />
      <div className="pair">
        <Field
          label="API key"
          name="key"
          hint="Stored as a secret. In an edit, it replaces the current key."
          {...PASSWORD}
        />
        <SecretChoice
          label="Secret that holds its key"
          chosen={entry?.api_key_secret}
          blank={preset?.api_key_secret ?? "None"}
        />
      </div>
      <details>
        <summary>Options for all its models</summary>
        <div className="stack">
          <OptionFields options={entry} />
        </div>
      </details>
    </SettingsDialog>
  );
}

async function saveProvider(client: Client, values: Values, { name: edited, entry }: EditProps): Promise<unknown> {
  const { text } = values;
  const [name, key, chosen] = [text("name"), text("key"), text("secret")];
  if (edited === undefined && PRESETS.has(name))
    throw new Error(`${name} already exists as a preset. Edit it, or choose another name.`);

  const server = { protocol: text("protocol") || null, base_url: text("url") || null, ...optionsPatch(values, entry) };
  const editFor = (secret: string | null) => entryEdit("providers", name, entry, { ...server, api_key_secret: secret });
  if (key === "") return save(client, editFor(chosen || null));

  const secret = chosen || (server.protocol ? undefined : PRESETS.get(name)?.api_key_secret);
  if (!secret) return saveWithSecret(client, { label: `${name}_API_KEY`, value: key }, editFor);
  if (edited === undefined) throw new Error("Give a key or choose a secret, but not both.");
  // The settings go first, so that a refusal leaves the old key in place.
  await save(client, editFor(chosen || null));
  return client.request("PUT /v1/secrets/{name}", { params: { name: secret }, body: { value: key } });
}
