import { BellPlus } from "lucide-react";
import { useState } from "react";
import type { AlertTest, MessageFormat } from "../../../../src/contract/alerts.ts";
import type { Destination } from "../../../../src/contract/destinations.ts";
import type { Settings } from "../../../../src/contract/settings.ts";
import { ActionButton } from "../../ui/button.tsx";
import { Field, renderOptions } from "../../ui/form.tsx";
import { Callout, Empty } from "../../ui/loaded.tsx";
import { Section } from "../../ui/page.tsx";
import { Table } from "../../ui/table.tsx";
import { AddOrEdit, Remove, SecretSelect, SettingsDialog } from "./controls.tsx";
import { save, saveWithSecret } from "./save.ts";

const FORMATS: MessageFormat[] = ["standard", "slack", "telegram", "text"];

export function Destinations({ settings: { alerts } }: { settings: Settings }) {
  const [tested, setTested] = useState<AlertTest>();
  const actions = (
    <>
      {alerts.length > 0 && (
        <ActionButton
          need="write"
          act={(client) => client.request("POST /v1/alerts/test", { body: {} })}
          onDone={setTested}
        >
          Send a test
        </ActionButton>
      )}
      <Edit all={alerts} />
    </>
  );
  return (
    <Section
      title="Where alerts are sent"
      description="For every agent. An agent can add its own in its agent.yaml."
      actions={actions}
    >
      {[...(tested?.items ?? []).entries()].map(([position, { destination, ok, answer }]) => (
        <Callout key={position} tone={ok ? "neutral" : "bad"}>
          {destination} {ok ? "accepted the test message" : "did not accept the test message"}: {answer}
        </Callout>
      ))}
      <Table
        rows={alerts}
        keyOf={(destination) => String(alerts.indexOf(destination))}
        columns={[
          { title: "URL", kind: "main", cell: ({ url }) => <code>{url}</code> },
          { title: "Format", cell: ({ format }) => format },
          { title: "Events", wide: true, cell: ({ events }) => events?.join(", ") ?? "All" },
          {
            title: "Actions",
            kind: "actions",
            cell: (destination) => (
              <>
                <Edit all={alerts} destination={destination} />
                <Remove
                  name={destination.url}
                  description="No more alerts are sent there."
                  act={(client) =>
                    save(client, { from: { alerts }, to: { alerts: alerts.filter((other) => other !== destination) } })
                  }
                />
              </>
            ),
          },
        ]}
        empty={
          <Empty icon={BellPlus} title="Alerts appear only in this dashboard">
            Add a Slack, Telegram or webhook address, to be notified of problems while you are away.
          </Empty>
        }
      />
    </Section>
  );
}

function Edit({ all, destination }: { all: Destination[]; destination?: Destination }) {
  return (
    <SettingsDialog
      trigger={<AddOrEdit noun="destination" itemName={destination?.url} />}
      title="Destination"
      submit="Save"
      act={async (client, { text, list }) => {
        const [url, format] = [text("url"), text("format")];
        const editFor = (written: string) => {
          const entry = { url: written, format, secret: text("secret") || undefined, events: list("events") };
          const alerts = destination ? all.map((other) => (other === destination ? entry : other)) : [...all, entry];
          return { from: { alerts: all }, to: { alerts } };
        };
        const isChatUrl = format !== "standard" && /^https?:\/\/[^/]+\/./.test(url) && !url.includes("${");
        if (!isChatUrl) return save(client, editFor(url));
        return saveWithSecret(client, { label: `${format}_URL`, value: url }, (name) => editFor(`\${secrets.${name}}`));
      }}
    >
      <Field
        label="URL"
        name="url"
        required
        defaultValue={destination?.url}
        hint="A chat's URL is its password, so with any format but standard it is stored as a secret."
      />
      <div className="pair">
        <Field
          label="Format"
          name="format"
          defaultValue={destination?.format}
          control={<select>{renderOptions(FORMATS)}</select>}
        />
        <SecretSelect label="Secret to sign with" chosen={destination?.secret} blank="None" />
      </div>
      <Field
        label="Events"
        name="events"
        defaultValue={destination?.events?.join(", ")}
        hint="Such as approval.requested, run.failed. Leave it empty for all."
      />
    </SettingsDialog>
  );
}
