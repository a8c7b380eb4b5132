import type { ComponentProps, ReactNode } from "react";
import type { Client } from "../../../src/sdk/client/index.ts";
import { useAction } from "../api/hooks.ts";
import { type Need, useCan } from "../api/session.ts";
import { toast, toastError } from "./toast.tsx";

export type Look = "plain" | "primary" | "danger" | "quiet" | "quiet icon";

export function Button({ look = "plain", ...props }: ComponentProps<"button"> & { look?: Look }) {
  return <button type="button" className={`button ${look}`} {...props} />;
}

interface Props<Result> {
  need: Need;
  act(client: Client): Promise<Result>;
  /** What to say once it has worked. */
  done?: string;
  onDone?(result: Result): void;
  look?: Look;
  children: ReactNode;
}

/** Makes one request. A token that may not make it does not see it. */
export function ActionButton<Result>({ need, act, done, onDone, look, children }: Props<Result>) {
  const action = useAction(act);
  if (!useCan(need)) return null;

  function onSuccess(result: Result) {
    if (done) toast(done);
    onDone?.(result);
  }
  return (
    <Button look={look} disabled={action.isPending} onClick={() => action.mutateAsync().then(onSuccess, toastError)}>
      {children}
    </Button>
  );
}
