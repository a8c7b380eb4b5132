import { SlidersHorizontal } from "lucide-react";
import type { ModelProfile } from "../../../../src/contract/providers.ts";
import type { Settings } from "../../../../src/contract/settings.ts";
import { Field, FormDialog } from "../../ui/form.tsx";
import { Empty } from "../../ui/loaded.tsx";
import { Section } from "../../ui/page.tsx";
import { Table } from "../../ui/table.tsx";
import { OptionFields, optionsPatch, summaryOf } from "./model-options.tsx";
import { AddOrEdit, patch, Remove } from "./parts.tsx";

export function Profiles({ settings }: { settings: Settings }) {
  return (
    <Section title="Profiles" about="A model with its options. An agent names one as profile/NAME." actions={<Edit />}>
      <Table
        rows={Object.entries(settings.profiles).map(([name, profile]) => ({ name, ...profile }))}
        keyOf={({ name }) => name}
        columns={[
          { title: "Name", cell: ({ name }) => <strong>{name}</strong> },
          { title: "Model", kind: "main", cell: ({ model }) => <code>{model}</code> },
          { title: "Options", wide: true, cell: (profile) => summaryOf(profile) },
          {
            title: "Actions",
            kind: "actions",
            cell: (profile) => (
              <>
                <Edit profile={profile} />
                <Remove
                  name={profile.name}
                  about="Runs that use it will fail."
                  act={(client) => patch(client, { profiles: { [profile.name]: null } })}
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

function Edit({ profile }: { profile?: ModelProfile & { name: string } }) {
  return (
    <FormDialog
      need="admin"
      trigger={<AddOrEdit noun="profile" named={profile?.name} />}
      title="Profile"
      submit="Save"
      act={async (client, values) =>
        patch(client, {
          profiles: { [values.text("name")]: { model: values.text("model"), ...optionsPatch(values, profile) } },
        })
      }
    >
      <div className="pair">
        <Field label="Name" name="name" required defaultValue={profile?.name} readOnly={Boolean(profile)} />
        <Field label="Model" name="model" required defaultValue={profile?.model} placeholder="ollama/qwen3:8b" />
      </div>
      <OptionFields options={profile} />
    </FormDialog>
  );
}
