import { ArrowUp, Paperclip, X } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import type { Attachment, MediaType } from "../../../../src/contract/attachments.ts";
import { LIMITS, MIB } from "../../../../src/contract/limits.ts";
import { ApiError, type Client } from "../../../../src/sdk/client/index.ts";
import { useAction } from "../../api/hooks.ts";
import { Button } from "../../ui/button.tsx";
import { ErrorNote } from "../../ui/loaded.tsx";
import { base64Of } from "../../ui/upload.ts";
import { Cancel } from "../runs/cancel.tsx";

const TYPES: MediaType[] = ["image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"];

interface Props {
  agent: string;
  /** The run that is under way, which a message steers. */
  activeId: string | undefined;
  start(client: Client, message: { input: string; attachments: Attachment[] }): Promise<void>;
  hint: ReactNode;
}

export function Composer({ agent, activeId, start, hint }: Props) {
  const [input, setInput] = useState("");
  const [files, setFiles] = useState<File[]>([]);
  const picker = useRef<HTMLInputElement>(null);
  // Only a run's first message has attachments, so one with files waits its turn.
  const nextTarget = files.length === 0 ? activeId : undefined;
  // A message whose reply was lost may have arrived, so it is sent the same way again, whatever is running by now.
  const [unanswered, setUnanswered] = useState<{ input: string; files: File[]; steeredId: string | undefined }>();
  const steeredId = unanswered?.input === input && unanswered.files === files ? unanswered.steeredId : nextTarget;

  const send = useAction(async (client) => {
    setUnanswered({ input, files, steeredId });
    if (!(steeredId && (await steer(client, steeredId, input))))
      await start(client, { input, attachments: await Promise.all(files.map(attachmentOf)) });
    setUnanswered(undefined);
    setInput((typed) => (typed === input ? "" : typed));
    setFiles((chosen) => chosen.filter((file) => !files.includes(file)));
  });
  const maySend = !send.isPending && input.trim() !== "";

  return (
    <form
      className="card composer"
      onSubmit={(event) => {
        event.preventDefault();
        if (maySend) send.mutate();
      }}
    >
      {send.error && <ErrorNote error={send.error} />}
      <textarea
        aria-label="Message"
        placeholder={steeredId ? "Steer it at its next step…" : `Message ${agent}…`}
        value={input}
        onChange={({ target }) => setInput(target.value)}
        onPaste={({ clipboardData }) => setFiles([...files, ...clipboardData.files])}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          event.currentTarget.form?.requestSubmit();
        }}
      />
      {files.length > 0 && (
        <div className="row">
          {[...files.entries()].map(([position, file]) => (
            <Button
              key={position}
              aria-label={`Remove ${file.name}`}
              onClick={() => setFiles(files.filter((other) => other !== file))}
            >
              {file.name} <X />
            </Button>
          ))}
        </div>
      )}
      <div className="row">
        <input
          ref={picker}
          type="file"
          hidden
          multiple
          accept={TYPES.join()}
          onChange={({ target }) => {
            setFiles([...files, ...(target.files ?? [])]);
            target.value = "";
          }}
        />
        <Button look="quiet icon" aria-label="Attach images or PDFs" onClick={() => picker.current?.click()}>
          <Paperclip />
        </Button>
        <span className="hint grow">{hint}</span>
        {activeId && <Cancel id={activeId} label="Stop" />}
        <Button type="submit" look="primary" disabled={!maySend}>
          <ArrowUp /> {steeredId ? "Steer" : "Send"}
        </Button>
      </div>
    </form>
  );
}

/** False if the run has just ended. */
async function steer(client: Client, id: string, input: string): Promise<boolean> {
  try {
    await client.request("POST /v1/runs/{id}/messages", { params: { id }, body: { input } });
    return true;
  } catch (error) {
    if (error instanceof ApiError && error.code === "conflict") return false;
    throw error;
  }
}

async function attachmentOf(file: File): Promise<Attachment> {
  const media_type = TYPES.find((type) => type === file.type);
  if (!media_type || file.size > LIMITS.attachedBytes)
    throw new Error(
      `${file.name} cannot be attached. Choose a PNG, JPEG, GIF, WebP or PDF of up to ${LIMITS.attachedBytes / MIB} MiB.`,
    );
  return { media_type, base64: await base64Of(file) };
}
