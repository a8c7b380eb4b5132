import { Plus } from "lucide-react";
import type { NoteFilter, NoteType } from "../../../../src/contract/memory.ts";
import { useApi } from "../../api/hooks.ts";
import { oneOf, useUrlState } from "../../api/url-state.ts";
import { Button } from "../../ui/button.tsx";
import { Filter } from "../../ui/filter.tsx";
import { Field, FormDialog, readForm, renderOptions } from "../../ui/form.tsx";
import { count, humanize, plural } from "../../ui/format.ts";

export const TYPES: NoteType[] = ["user", "feedback", "project", "decision", "reference"];
export const STATES: NoteFilter[] = [
  "live",
  "pinned",
  "recent",
  "stale",
  "orphaned",
  "superseded",
  "archived",
  "expired",
];

export function Toolbar({ agent }: { agent: string }) {
  const [{ q }, change] = useUrlState();
  const stats = useApi("GET /v1/agents/{agent}/notes/stats", { params: { agent } }).data;
  const counted =
    (counts: Partial<Record<string, number>> = {}) =>
    (choice: string) =>
      counts[choice] === undefined ? humanize(choice) : `${humanize(choice)} (${count(counts[choice])})`;
  return (
    <div className="stack">
      <div className="row">
        <form
          className="grow whole stack"
          onSubmit={(event) => {
            event.preventDefault();
            change({ q: readForm(event.currentTarget).text("q"), type: null, state: null });
          }}
        >
          <input
            key={q}
            name="q"
            type="search"
            aria-label="Search notes, documents and runs"
            placeholder="Search notes, documents and runs"
            defaultValue={q}
            onChange={({ target }) => target.value === "" && change({ q: null })}
          />
        </form>
        {!q && <Filter name="type" choices={TYPES} label={counted(stats?.by_type)} />}
        {!q && <Filter name="state" choices={STATES} label={counted(stats?.by_filter)} />}
        <NewNote agent={agent} />
      </div>
      {stats && (
        <p className="hint">
          {plural(stats.total, "note")}. Memory takes about {count(stats.prompt.tokens)} of its{" "}
          {count(stats.prompt.budget_tokens)} tokens in the prompt.
        </p>
      )}
    </div>
  );
}

function NewNote({ agent }: { agent: string }) {
  const [, change] = useUrlState();
  return (
    <FormDialog
      need="write"
      trigger={
        <Button>
          <Plus /> New note
        </Button>
      }
      title="New note"
      description={`${agent} can use it from its next run.`}
      submit="Save"
      act={(client, { text }) =>
        client.request("POST /v1/agents/{agent}/notes", {
          params: { agent },
          body: {
            type: oneOf(TYPES, text("type")) ?? "reference",
            name: text("name"),
            description: text("description"),
            body: text("body"),
            confidence: "high",
            sources: ["the agent's owner"],
          },
        })
      }
      onDone={({ path }) => change({ path, q: null, type: null, state: null })}
    >
      <Field label="Name" name="name" required maxLength={80} />
      <Field label="Type" name="type" control={<select>{renderOptions(TYPES, humanize)}</select>} />
      <Field label="Description" name="description" required maxLength={200} hint="Its line in the index" />
      <Field label="Text" name="body" required control={<textarea rows={6} />} />
    </FormDialog>
  );
}
