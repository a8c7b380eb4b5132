import type { Settings } from "../../../../src/contract/settings.ts";
import { Button } from "../../ui/button.tsx";
import { Field } from "../../ui/form.tsx";
import { dollars } from "../../ui/format.ts";
import { DescriptionList, Section } from "../../ui/page.tsx";
import { DOLLARS, SettingsDialog } from "./controls.tsx";
import { Retention } from "./retention.tsx";
import { save } from "./save.ts";

const capText = (usd: number | null) => (usd === null ? "No cap" : dollars(usd));

export function General({ settings }: { settings: Settings }) {
  const { budget, timezone, public_url, allowed_origins, retention } = settings;
  const editCaps = (
    <SettingsDialog
      trigger={<Button>Edit caps</Button>}
      title="Caps for all agents together"
      description="An empty field means no cap, and zero stops paid calls."
      submit="Save"
      done="Saved. The caps apply now"
      act={(client, { number }) =>
        save(client, { from: { budget }, to: { budget: { daily_usd: number("day"), monthly_usd: number("month") } } })
      }
    >
      <div className="pair">
        <Field label="Dollars per day" name="day" defaultValue={budget.daily_usd ?? ""} {...DOLLARS} />
        <Field label="Dollars per month" name="month" defaultValue={budget.monthly_usd ?? ""} {...DOLLARS} />
      </div>
    </SettingsDialog>
  );
  const editDeployment = (
    <SettingsDialog
      trigger={<Button>Edit deployment</Button>}
      title="Deployment"
      submit="Save"
      done="Saved"
      act={(client, { text }) =>
        save(client, {
          from: { timezone, public_url, allowed_origins },
          to: {
            timezone: text("timezone"),
            public_url: text("url") || null,
            allowed_origins: text("origins").split(/\s+/).filter(Boolean),
          },
        })
      }
    >
      <Field label="Time zone" name="timezone" required defaultValue={timezone} hint="Where a cap's day begins." />
      <Field label="Public URL" name="url" type="url" defaultValue={public_url ?? ""} hint="For the links in alerts." />
      <Field
        label="Allowed origins"
        name="origins"
        defaultValue={allowed_origins.join("\n")}
        control={<textarea rows={3} />}
        hint="One per line: other sites whose pages may call this API, such as the dashboard on Pages."
      />
    </SettingsDialog>
  );

  return (
    <>
      <Section
        title="Caps"
        description="For all agents together. An agent's own are in its agent.yaml."
        actions={editCaps}
      >
        <div className="card padded">
          <DescriptionList of={{ "Per day": capText(budget.daily_usd), "Per month": capText(budget.monthly_usd) }} />
        </div>
      </Section>
      <Section title="Deployment" actions={editDeployment}>
        <div className="card padded">
          <DescriptionList
            of={{
              "Time zone": timezone,
              "Public URL": public_url ?? "Not set",
              "Allowed origins": allowed_origins.join(", ") || "None",
            }}
          />
        </div>
      </Section>
      <Retention {...retention} />
    </>
  );
}
