import { Plus } from "lucide-react";
import { useLocation } from "wouter";
import { ApiError, type Client } from "../../../../src/sdk/client/index.ts";
import { Button } from "../../ui/button.tsx";
import { Field, FormDialog, renderOptions, type Values } from "../../ui/form.tsx";
import { agentPath } from "../../ui/links.tsx";
import { EXAMPLES, filesOfExample } from "./examples.ts";

async function create(client: Client, { text }: Values): Promise<string> {
  const params = { agent: text("name") };
  // A commit to a name that is taken would overwrite that agent's files.
  const existing = await client.request("GET /v1/agents/{agent}", { params }).catch((error: unknown) => {
    if (!(error instanceof ApiError && error.code === "not_found")) throw error;
  });
  if (existing) throw new Error(`There is an agent named ${params.agent} already. Choose another name.`);

  const body = {
    files: await filesOfExample(text("example")),
    source: "import" as const,
    message: `Start from the example ${text("example")}`,
  };
  await client.request("POST /v1/agents/{agent}/commits", { params, body });
  return params.agent;
}

export function NewAgent() {
  const [, navigate] = useLocation();
  return (
    <FormDialog
      need="write"
      trigger={
        <Button variant="primary">
          <Plus /> New agent
        </Button>
      }
      title="New agent"
      description="It starts as a copy of an example, whose files you can then edit."
      submit="Create"
      act={create}
      onDone={(name) => navigate(agentPath(name, "files"))}
    >
      <Field
        label="Name"
        name="name"
        required
        pattern="[a-z0-9][a-z0-9_\-]{0,62}"
        autoCapitalize="none"
        hint="Lower-case letters, digits, - and _"
      />
      <Field label="Example" name="example" defaultValue="hello" control={<select>{renderOptions(EXAMPLES)}</select>} />
    </FormDialog>
  );
}
