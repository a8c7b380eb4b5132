import { PRESETS } from "../../../../src/contract/presets.ts";
import type { Protocol, Provider } from "../../../../src/contract/providers.ts";
import type { Settings } from "../../../../src/contract/settings.ts";
import { Field, FormDialog } from "../../ui/form.tsx";
import { Section } from "../../ui/page.tsx";
import { Table } from "../../ui/table.tsx";
import { OptionFields, optionsPatch, orDefault } from "./model-options.tsx";
import { AddOrEdit, patch, Remove } from "./parts.tsx";
import { Profiles } from "./profiles.tsx";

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
                      act={(client) => patch(client, { providers: { [name]: null } })}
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

function Edit({ name, entry }: { name?: string; entry?: Provider }) {
  const preset = name === undefined ? undefined : PRESETS.get(name);
  return (
    <FormDialog
      need="admin"
      trigger={<AddOrEdit noun="provider" named={name} />}
      title="Provider"
      submit="Save"
      act={async (client, values) => {
        const { text } = values;
        const server = {
          protocol: text("protocol") || null,
          base_url: text("url") || null,
          api_key_secret: text("secret") || null,
        };
        return patch(client, { providers: { [text("name")]: { ...server, ...optionsPatch(values, entry) } } });
      }}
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
      <Field
        label="Secret that holds its key"
        name="secret"
        defaultValue={entry?.api_key_secret}
        placeholder={preset?.api_key_secret}
        hint="The secret's name, not the key. Leave it empty if the provider needs none."
      />
      <details>
        <summary>Options for all its models</summary>
        <div className="stack">
          <OptionFields options={entry} />
        </div>
      </details>
    </FormDialog>
  );
}
