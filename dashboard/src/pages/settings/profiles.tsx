import { SlidersHorizontal } from "lucide-react";
import type { ModelProfile } from "../../../../src/contract/providers.ts";
import type { Settings } from "../../../../src/contract/settings.ts";
import { Field } from "../../ui/form.tsx";
import { Empty } from "../../ui/loaded.tsx";
import { Section } from "../../ui/page.tsx";
import { Table } from "../../ui/table.tsx";
import { AddOrEdit, Remove, SettingsDialog } from "./controls.tsx";
import { TestModel } from "./model-check.tsx";
import { OptionFields, optionsPatch, summarizeOptions } from "./model-options.tsx";
import { entryEdit, save } from "./save.ts";

export function Profiles({ settings }: { settings: Settings }) {
  return (
    <Section
      title="Profiles"
      description="A model with its options. An agent names one as profile/NAME."
      actions={<Edit />}
    >
      <Table
        rows={Object.entries(settings.profiles).map(([name, profile]) => ({ name, profile }))}
        keyOf={({ name }) => name}
        columns={[
          { title: "Name", cell: ({ name }) => <strong>{name}</strong> },
          { title: "Model", kind: "main", cell: ({ profile }) => <code>{profile.model}</code> },
          { title: "Options", wide: true, cell: ({ profile }) => summarizeOptions(profile) },
          {
            title: "Actions",
            kind: "actions",
            cell: ({ name, profile }) => (
              <>
                <TestModel name={name} model={`profile/${name}`} />
                <Edit name={name} profile={profile} />
                <Remove
                  name={name}
                  description="Runs that use it will fail."
                  act={(client) => save(client, entryEdit("profiles", name, profile, null))}
                />
              </>
            ),
          },
        ]}
        empty={
          <Empty icon={SlidersHorizontal} title="No profiles">
            Add one to set a model's reasoning effort, timeouts or tool call format.
          </Empty>
        }
      />
    </Section>
  );
}

function Edit({ name, profile }: { name?: string; profile?: ModelProfile }) {
  return (
    <SettingsDialog
      trigger={<AddOrEdit noun="profile" itemName={name} />}
      title="Profile"
      submit="Save"
      act={async (client, values) => {
        const edited = { model: values.text("model"), ...optionsPatch(values, profile) };
        return save(client, entryEdit("profiles", values.text("name"), profile, edited));
      }}
    >
      <div className="pair">
        <Field label="Name" name="name" required defaultValue={name} readOnly={Boolean(profile)} />
        <Field label="Model" name="model" required defaultValue={profile?.model} placeholder="ollama/qwen3:8b" />
      </div>
      <OptionFields options={profile} />
    </SettingsDialog>
  );
}
