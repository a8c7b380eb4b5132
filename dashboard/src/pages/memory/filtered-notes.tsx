import { Link } from "wouter";
import type { NoteEntry, NoteFilter, NoteType } from "../../../../src/contract/memory.ts";
import { usePages } from "../../api/hooks.ts";
import { Status } from "../../ui/badge.tsx";
import { humanize } from "../../ui/format.ts";
import { memoryPath } from "../../ui/links.tsx";
import { Empty } from "../../ui/loaded.tsx";
import { type Column, ListTable } from "../../ui/table.tsx";

export function FilteredNotes({ agent, type, filter }: { agent: string; type?: NoteType; filter?: NoteFilter }) {
  const notes = usePages("GET /v1/agents/{agent}/notes", { params: { agent }, query: { type, filter } });
  const columns: Column<NoteEntry>[] = [
    {
      title: "Note",
      kind: "main",
      cell: ({ path, name, description }) => (
        <>
          <Link className="row-link" href={memoryPath(agent, path)}>
            {name}
          </Link>{" "}
          <span className="muted">{description}</span>
        </>
      ),
    },
    { title: "Type", wide: true, cell: (note) => humanize(note.type) },
    { title: "Status", cell: (note) => <Status value={note.status} /> },
    { title: "Last seen", wide: true, kind: "end", cell: (note) => note.last_seen },
  ];
  return (
    <ListTable from={notes} columns={columns} keyOf={(note) => note.path} empty={<Empty title="No such notes" />} />
  );
}
