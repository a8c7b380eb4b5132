import { Plus } from "lucide-react";
import { useAll } from "../../api/hooks.ts";
import { useUrlState } from "../../api/url-state.ts";
import { useDrafts } from "../../files/drafts.ts";
import { FileEditor } from "../../files/file-editor.tsx";
import { PathList } from "../../files/path-list.tsx";
import { Button } from "../../ui/button.tsx";
import { Field, FormDialog } from "../../ui/form.tsx";
import { Loaded } from "../../ui/loaded.tsx";
import type { TabProps } from "./tab-props.ts";

export default function Files({ agent }: TabProps) {
  const [{ path: chosen }, change] = useUrlState();
  const drafts = useDrafts(agent.name);
  const files = useAll("GET /v1/agents/{agent}/files", { params: { agent: agent.name }, query: { limit: 500 } });
  return (
    <Loaded from={files}>
      {(entries) => {
        const paths = entries.map(({ path }) => path);
        const current = chosen ?? paths.find((path) => /^agent\.ya?ml$/i.test(path)) ?? paths[0] ?? "agent.yaml";
        return (
          <div className="browser">
            <div className="stack">
              <PathList paths={paths} current={current} label={(path) => (drafts.of(path) ? `● ${path}` : path)} />
              <FormDialog
                need="write"
                trigger={
                  <Button>
                    <Plus /> New file
                  </Button>
                }
                title="New file"
                description="The file is created when you first commit it."
                submit="Open in the editor"
                act={async (_, { text }) => change({ path: text("path") })}
              >
                <Field label="Path" name="path" required placeholder="persona/voice.md" autoCapitalize="none" />
              </FormDialog>
            </div>
            <FileEditor key={current} agent={agent} path={current} />
          </div>
        );
      }}
    </Loaded>
  );
}
