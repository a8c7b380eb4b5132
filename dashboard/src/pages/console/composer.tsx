import { ArrowUp, Paperclip, X } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import type { Attachment, MediaType } from "../../../../src/contract/attachments.ts";
import { LIMITS, MIB } from "../../../../src/contract/limits.ts";
import { ApiError, type Client } from "../../../../src/sdk/client/index.ts";
import { useAction } from "../../api/hooks.ts";
import { Button } from "../../ui/button.tsx";
import { ErrorCallout } from "../../ui/loaded.tsx";
import { readAsBase64 } from "../../ui/upload.ts";
import { Cancel } from "../runs/cancel.tsx";

const TYPES: MediaType[] = ["image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"];

interface Props {
  agent: string;
  /** The run in progress, which a new message steers. */
  activeId: string | undefined;
  start(client: Client, message: { input: string; attachments: Attachment[] }): Promise<void>;
  hint: ReactNode;
}

export function Composer({ agent, activeId, start, hint }: Props) {
  const [input, setInput] = useState("");
  const [files, setFiles] = useState<File[]>([]);
  const picker = useRef<HTMLInputElement>(null);
  // Only a run's first message can have attachments, so a message with files starts a new run.
  const nextTarget = files.length === 0 ? activeId : undefined;
  // If the response was lost, the message may have arrived. Resend it the same way, whatever is running now.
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
  const canSend = !send.isPending && input.trim() !== "";

  return (
    <form
      className="card composer"
      onSubmit={(event) => {
        event.preventDefault();
        if (canSend) send.mutate();
      }}
    >
      {send.error && <ErrorCallout error={send.error} />}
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
        <Button variant="quiet icon" aria-label="Attach images or PDFs" onClick={() => picker.current?.click()}>
          <Paperclip />
        </Button>
        <span className="hint grow">{hint}</span>
        {activeId && <Cancel id={activeId} label="Stop" />}
        <Button type="submit" variant="primary" disabled={!canSend}>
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
  return { media_type, base64: await readAsBase64(file) };
}
