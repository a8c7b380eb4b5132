import { Dialog } from "@base-ui/react/dialog";
import { useState } from "react";
import type { ModelReport } from "../../../../src/contract/model-check.ts";
import { useCan } from "../../api/session.ts";
import { Status } from "../../ui/badge.tsx";
import { Button } from "../../ui/button.tsx";
import { Field, Form, Popup } from "../../ui/form.tsx";
import { dollars, humanize } from "../../ui/format.ts";
import { Message } from "../../ui/loaded.tsx";
import { Table } from "../../ui/table.tsx";

/** `model` is the field's initial value: a full model name, or a provider prefix. */
export function TestModel({ name, model }: { name: string; model: string }) {
  const [report, setReport] = useState<ModelReport>();
  if (!useCan("admin")) return null;
  return (
    <Dialog.Root onOpenChange={() => setReport(undefined)}>
      <Dialog.Trigger render={<Button variant="quiet" aria-label={`Test ${name}`} />}>Test</Dialog.Trigger>
      <Popup title={`Test ${name}`} description="Makes three small, real calls, under the fleet's cap.">
        <Form
          submit="Test"
          act={(client, { text }) => {
            setReport(undefined);
            return client.request("POST /v1/models/check", { body: { model: text("model") } });
          }}
          onDone={setReport}
          otherButton={<Dialog.Close className="button plain">Close</Dialog.Close>}
        >
          <Field
            label="Model"
            name="model"
            required
            defaultValue={model}
            pattern="\S*[^\s\/]"
            hint="PROVIDER/NAME, as an agent names it."
          />
          {report && <Report report={report} />}
        </Form>
      </Popup>
    </Dialog.Root>
  );
}

function Report({ report: { ok, checks, cost_usd } }: { report: ModelReport }) {
  return (
    <div className="stack" role="status">
      <Table
        rows={checks}
        keyOf={({ name }) => name}
        columns={[
          { title: "Result", cell: (check) => <Status value={check.ok ? "pass" : "fail"} /> },
          {
            title: "Check",
            kind: "wrap",
            cell: ({ name, message }) => (
              <>
                <strong>{humanize(name)}.</strong> <Message text={message} />
              </>
            ),
          },
        ]}
        empty={null}
      />
      <p>
        {ok ? "Everything works." : "Something needs fixing."} The test cost {dollars(cost_usd)}.
      </p>
    </div>
  );
}
