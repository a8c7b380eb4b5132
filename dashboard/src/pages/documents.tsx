import { FileText, Plus } from "lucide-react";
import { useRef } from "react";
import { Link } from "wouter";
import type { Document } from "../../../src/contract/documents.ts";
import { LIMITS, MIB } from "../../../src/contract/limits.ts";
import { usePages } from "../api/hooks.ts";
import { Button } from "../ui/button.tsx";
import { Field, FormDialog, optionsOf } from "../ui/form.tsx";
import { bytes, plural } from "../ui/format.ts";
import { filePath } from "../ui/links.tsx";
import { Empty } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { type Column, ListTable } from "../ui/table.tsx";
import { Ago } from "../ui/time.tsx";
import { base64Of } from "../ui/upload.ts";
import { useChosenAgent } from "./agent-choice.tsx";
import { DraftDialog } from "./proposals/draft-dialog.tsx";

export default function Documents() {
  const { agent, select, show } = useChosenAgent();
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
    { title: "Ingested", kind: "end", wide: true, cell: ({ created_at }) => <Ago at={created_at} /> },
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
        about="A model reads the document, and writes wiki pages that cite it, or a skill."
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
            <select>{optionsOf(["wiki", "skill"], (kind) => (kind === "wiki" ? "Wiki pages" : "A skill"))}</select>
          }
        />
      </DraftDialog>{" "}
      <FormDialog
        need="write"
        trigger={<Button look="quiet">Delete</Button>}
        title={`Delete ${params.name}`}
        about="Searches no longer find it. Its versions stay, and so do pages that were distilled from it."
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
        <Button look="primary">
          <Plus /> Ingest
        </Button>
      }
      title="Ingest a document"
      about={`PDF, DOCX, PPTX, HTML, Markdown, text, SRT or VTT, up to ${LIMITS.documentBytes / MIB} MiB.`}
      submit="Ingest"
      done="Ingested"
      act={async (client, { text }) => {
        const picked = picker.current?.files?.[0];
        if (picked && picked.size > LIMITS.documentBytes)
          throw new Error(`${picked.name} is over ${LIMITS.documentBytes / MIB} MiB. Split it, and ingest the parts.`);
        const file = picked && { name: picked.name, base64: await base64Of(picked) };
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
