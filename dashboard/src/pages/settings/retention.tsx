import type { Settings } from "../../../../src/contract/settings.ts";
import { Button } from "../../ui/button.tsx";
import { Field } from "../../ui/form.tsx";
import { plural } from "../../ui/format.ts";
import { DescriptionList, Section } from "../../ui/page.tsx";
import { SettingsDialog } from "./controls.tsx";
import { save } from "./save.ts";

const DAYS = { type: "number", step: 1, inputMode: "numeric" } as const;

const keptFor = (days: number | null) => (days === null ? "Forever" : plural(days, "day"));

export function Retention({ events_days, requests_days }: Settings["retention"]) {
  const edit = (
    <SettingsDialog
      trigger={<Button>Edit retention</Button>}
      title="Retention"
      description="Days after a run ends. Leave a field empty to keep the data forever. Pruned data cannot be recovered."
      submit="Save"
      done="Saved"
      act={(client, { number }) =>
        save(client, {
          from: { retention: { events_days, requests_days } },
          to: { retention: { events_days: number("events"), requests_days: number("requests") } },
        })
      }
    >
      <div className="pair">
        <Field label="Streamed text" name="events" min={7} defaultValue={events_days ?? ""} {...DAYS} />
        <Field label="Requests to models" name="requests" min={1} defaultValue={requests_days ?? ""} {...DAYS} />
      </div>
    </SettingsDialog>
  );
  return (
    <Section title="Retention" description="Runs, their answers, sessions and costs are always kept." actions={edit}>
      <div className="card padded">
        <DescriptionList of={{ "Streamed text": keptFor(events_days), "Requests to models": keptFor(requests_days) }} />
      </div>
    </Section>
  );
}
