import { BUILTIN_PROVIDERS, isBuiltin, PRESETS } from "../../../../src/contract/presets.ts";
import type { Protocol, Provider } from "../../../../src/contract/providers.ts";
import type { Settings } from "../../../../src/contract/settings.ts";
import type { Client } from "../../../../src/sdk/client/index.ts";
import { Field, parseJsonField, type Values } from "../../ui/form.tsx";
import { Section } from "../../ui/page.tsx";
import { Table } from "../../ui/table.tsx";
import { AddOrEdit, PASSWORD, Remove, SecretSelect, SettingsDialog } from "./controls.tsx";
import { TestModel } from "./model-check.tsx";
import { OptionFields, optionsPatch, replacementPatch, selectWithDefault } from "./model-options.tsx";
import { Profiles } from "./profiles.tsx";
import { entryEdit, save, saveWithSecret } from "./save.ts";

const PROTOCOLS: Protocol[] = ["openai-chat", "openai-responses", "anthropic"];

/** The providers that work without an entry. */
const DEFAULTS = new Map<string, Provider>([...Object.entries(BUILTIN_PROVIDERS), ...PRESETS]);

/** A model to try first, where one is sure to exist. */
const SAMPLE_MODELS = new Map(
  Object.entries({ anthropic: "claude-haiku-4-5", openai: "gpt-4o-mini", llamacpp: "default" }),
);

export function Providers({ settings }: { settings: Settings }) {
  const entries = new Map(Object.entries(settings.providers));
  const rows = [...new Set([...entries.keys(), ...DEFAULTS.keys()])].map((name) => {
    const entry = entries.get(name);
    const preset = entry?.protocol ? undefined : DEFAULTS.get(name);
    return { ...preset, ...entry, name, entry };
  });
  return (
    <>
      <Profiles settings={settings} />
      <Section
        title="Providers"
        description="anthropic and openai need only their keys in the environment, and a preset only its secret."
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
            {
              title: "Key",
              wide: true,
              cell: ({ name, api_key_secret, local }) =>
                api_key_secret ?? <span className="muted">{local ? "local" : isBuiltin(name) && "environment"}</span>,
            },
            {
              title: "Actions",
              kind: "actions",
              cell: ({ name, entry }) => (
                <>
                  <TestModel name={name} model={`${name}/${SAMPLE_MODELS.get(name) ?? ""}`} />
                  <Edit name={name} entry={entry} />
                  {entry && (
                    <Remove
                      name={name}
                      description={
                        DEFAULTS.has(name) ? "Its preset applies again." : "Runs that use its models will fail."
                      }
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
  const preset = name === undefined ? undefined : DEFAULTS.get(name);
  return (
    <SettingsDialog
      trigger={<AddOrEdit noun="provider" itemName={name} />}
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
          control={selectWithDefault(PROTOCOLS, "the preset's")}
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
        <SecretSelect
          label="Secret that holds its key"
          chosen={entry?.api_key_secret}
          blank={preset?.api_key_secret ?? "None"}
        />
      </div>
      <Field
        label="Runs on"
        name="local"
        defaultValue={String(entry?.local ?? "")}
        hint="A model on your own hardware needs no price, and its server is asked for its context window."
        control={
          <select>
            <option value="">{preset?.local ? "your own hardware" : "a paid service"} (default)</option>
            {preset?.local ? (
              <option value="false">a paid service</option>
            ) : (
              <option value="true">your own hardware</option>
            )}
          </select>
        }
      />
      <Field
        label="Headers, as JSON"
        name="headers"
        defaultValue={entry?.headers && JSON.stringify(entry.headers)}
        placeholder='{"api-key": "${secrets.AZURE_KEY}"}'
        control={<textarea rows={2} />}
      />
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
  if (edited === undefined && DEFAULTS.has(name))
    throw new Error(`${name} already exists as a preset. Edit it, or choose another name.`);

  const server = {
    protocol: text("protocol") || null,
    base_url: text("url") || null,
    local: text("local") ? text("local") === "true" : null,
    headers: replacementPatch(entry?.headers, parseJsonField(values, "headers")),
    ...optionsPatch(values, entry),
  };
  const editFor = (secret: string | null) => entryEdit("providers", name, entry, { ...server, api_key_secret: secret });
  if (key === "") return save(client, editFor(chosen || null));

  const secret = chosen || (server.protocol ? undefined : PRESETS.get(name)?.api_key_secret);
  if (!secret) return saveWithSecret(client, { label: `${name}_API_KEY`, value: key }, editFor);
  if (edited === undefined) throw new Error("Give a key or choose a secret, but not both.");
  // The settings go first, so that a refusal leaves the old key in place.
  await save(client, editFor(chosen || null));
  return client.request("PUT /v1/secrets/{name}", { params: { name: secret }, body: { value: key } });
}
