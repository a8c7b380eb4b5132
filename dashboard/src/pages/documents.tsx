import { FileText, Plus } from "lucide-react";
import { useRef } from "react";
import { Link } from "wouter";
import type { Document } from "../../../src/contract/documents.ts";
import { LIMITS, MIB } from "../../../src/contract/limits.ts";
import { usePages } from "../api/hooks.ts";
import { Button } from "../ui/button.tsx";
import { Field, FormDialog, renderOptions } from "../ui/form.tsx";
import { bytes, plural } from "../ui/format.ts";
import { filePath } from "../ui/links.tsx";
import { Empty } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { type Column, ListTable } from "../ui/table.tsx";
import { RelativeTime } from "../ui/time.tsx";
import { readAsBase64 } from "../ui/upload.ts";
import { DraftDialog } from "./proposals/draft-dialog.tsx";
import { useSelectedAgent } from "./selected-agent.tsx";

export default function Documents() {
  const { agent, select, show } = useSelectedAgent();
  return (
    <Page
      title="Documents"
      actions={
        agent && (
          <>
            {select}
            <Ingest agent={agent} />
          </>
        )
      }
    >
      {show((agent) => (
        <List agent={agent} />
      ))}
    </Page>
  );
}

function List({ agent }: { agent: string }) {
  const columns: Column<Document>[] = [
    {
      title: "Document",
      kind: "wrap",
      cell: ({ name, source, size, chunks, warnings }) => (
        <>
          <Link href={filePath(agent, `documents/${name}/0001.md`)}>{name}</Link>
          <div className="hint">{[source, bytes(size), plural(chunks, "chunk"), ...warnings].join(" · ")}</div>
        </>
      ),
    },
    { title: "Ingested", kind: "end", wide: true, cell: ({ created_at }) => <RelativeTime at={created_at} /> },
    { title: "Actions", kind: "actions", cell: ({ name }) => <Actions params={{ agent, name }} /> },
  ];
  const empty = (
    <Empty icon={FileText} title={`${agent} has no documents yet`}>
      Ingest a file or a URL, and the agent can search it and cite its pages.
    </Empty>
  );
  const documents = usePages("GET /v1/agents/{agent}/documents", { params: { agent } });
  return <ListTable from={documents} columns={columns} keyOf={({ name }) => name} empty={empty} />;
}

function Actions({ params }: { params: { agent: string; name: string } }) {
  return (
    <>
      <DraftDialog
        label="Distill"
        title={`Distill ${params.name}`}
        description="A model reads the document, and writes wiki pages that cite it, or a skill."
        start={(client, body, { text }) =>
          client.request("POST /v1/agents/{agent}/documents/{name}/distill", {
            params,
            body: { ...body, into: text("into") === "skill" ? "skill" : "wiki" },
          })
        }
      >
        <Field
          label="Into"
          name="into"
          control={
            <select>{renderOptions(["wiki", "skill"], (kind) => (kind === "wiki" ? "Wiki pages" : "A skill"))}</select>
          }
        />
      </DraftDialog>{" "}
      <FormDialog
        need="write"
        trigger={<Button variant="quiet">Delete</Button>}
        title={`Delete ${params.name}`}
        description="Searches no longer find it. Its versions stay, and so do pages that were distilled from it."
        submit="Delete"
        danger
        act={(client) => client.request("DELETE /v1/agents/{agent}/documents/{name}", { params })}
      />
    </>
  );
}

function Ingest({ agent }: { agent: string }) {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <FormDialog
      need="write"
      trigger={
        <Button variant="primary">
          <Plus /> Ingest
        </Button>
      }
      title="Ingest a document"
      description={`PDF, DOCX, PPTX, HTML, Markdown, text, SRT or VTT, up to ${LIMITS.documentBytes / MIB} MiB.`}
      submit="Ingest"
      done="Ingested"
      act={async (client, { text }) => {
        const picked = picker.current?.files?.[0];
        if (picked && picked.size > LIMITS.documentBytes)
          throw new Error(`${picked.name} is over ${LIMITS.documentBytes / MIB} MiB. Split it, and ingest the parts.`);
        const file = picked && { name: picked.name, base64: await readAsBase64(picked) };
        const body = {
          file,
          url: text("url") || undefined,
          name: text("name") || undefined,
          replace: text("replace") !== "",
        };
        return client.request("POST /v1/agents/{agent}/documents", { params: { agent }, body });
      }}
    >
      <Field
        label="File"
        name="file"
        type="file"
        ref={picker}
        accept=".pdf,.docx,.pptx,.html,.htm,.md,.markdown,.txt,.srt,.vtt"
      />
      <Field label="Or a URL" name="url" type="url" placeholder="https://example.com/handbook.pdf" />
      <Field label="Name" name="name" hint="By default, the file's." autoCapitalize="none" />
      <label className="choice">
        <input type="checkbox" name="replace" /> Replace a document of that name
      </label>
    </FormDialog>
  );
}
