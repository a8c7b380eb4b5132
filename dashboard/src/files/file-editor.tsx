import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { lazy, Suspense, useEffect, useRef, useState } from "react";
import type { AgentDetail, Version } from "../../../src/contract/agents.ts";
import { useAction } from "../api/hooks.ts";
import { useCan, useSession } from "../api/session.ts";
import { Button } from "../ui/button.tsx";
import { FormDialog, readForm } from "../ui/form.tsx";
import { ErrorCallout, Loaded, Loading } from "../ui/loaded.tsx";
import { Section } from "../ui/page.tsx";
import { toast } from "../ui/toast.tsx";
import { Conflict } from "./conflict.tsx";
import { Diagnostics, diagnosticsOf } from "./diagnostics.tsx";
import { DownloadOnly } from "./download-only.tsx";
import { type Draft, type FileSnapshot, useDrafts } from "./drafts.ts";
import { History, useVersions } from "./history.tsx";
import { useText } from "./use-text.ts";

const CodeEditor = lazy(() => import("./code-editor.tsx"));

const COMMIT = "POST /v1/agents/{agent}/commits";
const DEBOUNCE_MS = 500;

interface Props {
  agent: AgentDetail;
  path: string;
}

export function FileEditor({ agent, path }: Props) {
  return (
    <div className="stack loose">
      <Loaded from={useVersions(agent.name, path)}>
        {([latest]) => <Latest agent={agent} path={path} latest={latest} />}
      </Loaded>
      <History agent={agent.name} path={path} />
    </div>
  );
}

function Latest({ agent, path, latest }: Props & { latest: Version | undefined }) {
  const { data: text, error, refetch } = useText(agent.name, latest);
  // The editor keeps the previous version while a newer one loads.
  const [current, setCurrent] = useState<FileSnapshot>();
  const commit = latest?.commit_id ?? current?.commit ?? agent.head;
  if (typeof text === "string" && (commit !== current?.commit || text !== current.text)) setCurrent({ commit, text });

  const actions = latest && !latest.deleted && <Delete agent={agent.name} version={latest} />;
  return (
    <Section title={path} description={(!latest || latest.deleted) && "There is no such file now."} actions={actions}>
      {error && <ErrorCallout error={error} retry={refetch} />}
      {text === null && latest ? (
        <DownloadOnly agent={agent.name} version={latest} />
      ) : current ? (
        <Editing agent={agent} path={path} current={current} author={latest?.author} />
      ) : (
        <Loading />
      )}
    </Section>
  );
}

function Editing({ agent, path, current, author }: Props & { current: FileSnapshot; author: string | undefined }) {
  const params = { agent: agent.name };
  const canWrite = useCan("write");
  const form = useRef<HTMLFormElement>(null);
  const drafts = useDrafts(agent.name);
  const draft = drafts.of(path);
  const setDraft = (next: Draft | undefined) => drafts.set(path, next);
  // The commit that was just made, until it has been fetched back.
  const [saved, setSaved] = useState<{ over: FileSnapshot; as: FileSnapshot }>();
  const base = saved?.over === current ? saved.as : current;

  const commit = useAction(async (client, { text, base: from, message }: Draft & { message: string }) => {
    const body = { files: { [path]: text }, base_commit: from.commit, message: message || `Edit ${path}` };
    const { id } = await client.request(COMMIT, { params, body });
    setSaved({ over: current, as: { commit: id ?? from.commit, text } });
    setDraft(undefined);
    toast(`Committed ${path}`);
  });
  const dryRunDiagnostics = useDryRun(agent.name, path, draft?.text);
  const commitError = commit.variables?.text === draft?.text ? commit.error : null;
  const diagnostics = (draft && (diagnosticsOf(commitError) ?? dryRunDiagnostics)) ?? agent.diagnostics;
  const isInConflict = draft !== undefined && draft.base.commit !== base.commit && draft.base.text !== base.text;

  function edit(text: string) {
    setDraft(text === base.text ? undefined : { base: draft?.base ?? base, text });
  }
  function resolve(next: Draft | undefined) {
    commit.reset();
    setDraft(next);
  }

  return (
    <>
      <Suspense fallback={<Loading />}>
        <CodeEditor
          path={path}
          text={(draft ?? base).text}
          readOnly={!canWrite || commit.isPending}
          diagnostics={diagnostics}
          onChange={edit}
          onSave={() => form.current?.requestSubmit()}
        />
      </Suspense>
      <Diagnostics agent={agent.name} of={diagnostics.filter((it) => it.path === path || it.severity === "error")} />
      {isInConflict && <Conflict draft={draft} theirs={base} author={author} onResolve={resolve} />}
      {commitError && !isInConflict && !diagnosticsOf(commitError) && <ErrorCallout error={commitError} />}
      {draft && !isInConflict && (
        <form
          ref={form}
          className="row"
          onSubmit={(event) => {
            event.preventDefault();
            commit.mutate({ base, text: draft.text, message: readForm(event.currentTarget).text("message") });
          }}
        >
          <input name="message" className="grow" aria-label="Commit message" placeholder={`Edit ${path}`} />
          <Button onClick={() => resolve(undefined)}>Discard</Button>
          <Button type="submit" variant="primary" disabled={commit.isPending}>
            Commit
          </Button>
        </form>
      )}
    </>
  );
}

/** Returns the diagnostics of a dry-run commit of the text, debounced while typing. */
function useDryRun(agent: string, path: string, typed: string | undefined) {
  const { client } = useSession();
  const [text, setText] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(setText, DEBOUNCE_MS, typed);
    return () => clearTimeout(timer);
  }, [typed]);

  return useQuery({
    queryKey: ["dry run", agent, path, text],
    enabled: text !== undefined,
    placeholderData: keepPreviousData,
    refetchInterval: false,
    gcTime: 0,
    meta: { static: true },
    queryFn: () =>
      client.request(COMMIT, { params: { agent }, body: { files: { [path]: text ?? "" }, dry_run: true } }).then(
        ({ diagnostics }) => diagnostics,
        // Any other error is shown when the user commits.
        (error) => diagnosticsOf(error) ?? [],
      ),
  }).data;
}

function Delete({ agent, version: { path, commit_id } }: { agent: string; version: Version }) {
  const body = { files: { [path]: null }, base_commit: commit_id, message: `Delete ${path}` };
  return (
    <FormDialog
      need="write"
      trigger={
        <Button variant="quiet icon" aria-label="Delete the file" title="Delete the file">
          <Trash2 />
        </Button>
      }
      title={`Delete ${path}`}
      description="Its versions are kept, and any of them can be restored."
      submit="Delete"
      danger
      act={(client) => client.request(COMMIT, { params: { agent }, body })}
    />
  );
}
