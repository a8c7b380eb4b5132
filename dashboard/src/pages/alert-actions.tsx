import { BellOff, Check } from "lucide-react";
import type { Alert } from "../../../src/contract/alerts.ts";
import { ActionButton, Button } from "../ui/button.tsx";
import { Field, FormDialog, renderOptions } from "../ui/form.tsx";

const NEED = ["write", "approve"] as const;
const HOURS: Record<string, number> = { "1 hour": 1, "8 hours": 8, "1 day": 24, "1 week": 168, "End the snooze": 0 };

export function Acknowledge({ alert: { id } }: { alert: Alert }) {
  return (
    <ActionButton need={NEED} act={(client) => client.request("POST /v1/alerts/{id}/acknowledge", { params: { id } })}>
      <Check /> <span className="unseen-narrow">Acknowledge</span>
    </ActionButton>
  );
}

export function Snooze({ alert: { id, message } }: { alert: Alert }) {
  return (
    <FormDialog
      need={NEED}
      trigger={
        <Button variant="quiet icon" aria-label="Snooze" title="Snooze">
          <BellOff />
        </Button>
      }
      title="Snooze this alert and its repeats"
      description={message}
      submit="Snooze"
      act={(client, { text }) => {
        const duration_s = (HOURS[text("span")] ?? 0) * 3600;
        return client.request("POST /v1/alerts/{id}/snooze", { params: { id }, body: { duration_s } });
      }}
    >
      <Field
        label="For"
        name="span"
        defaultValue="8 hours"
        control={<select>{renderOptions(Object.keys(HOURS))}</select>}
      />
    </FormDialog>
  );
}
