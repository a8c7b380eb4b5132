import type { ComponentProps, ReactNode } from "react";
import type { Client } from "../../../src/sdk/client/index.ts";
import { useAction } from "../api/hooks.ts";
import { type Permission, useCan } from "../api/session.ts";
import { toast, toastError } from "./toast.tsx";

export type Variant = "plain" | "primary" | "danger" | "quiet" | "quiet icon";

export function Button({ variant = "plain", ...props }: ComponentProps<"button"> & { variant?: Variant }) {
  return <button type="button" className={`button ${variant}`} {...props} />;
}

interface Props<Result> {
  need: Permission;
  act(client: Client): Promise<Result>;
  /** The toast to show on success. */
  done?: string;
  onDone?(result: Result): void;
  variant?: Variant;
  children: ReactNode;
}

/** A button that makes one request. Hidden if the token lacks the permission. */
export function ActionButton<Result>({ need, act, done, onDone, variant, children }: Props<Result>) {
  const action = useAction(act);
  if (!useCan(need)) return null;

  function onSuccess(result: Result) {
    if (done) toast(done);
    onDone?.(result);
  }
  return (
    <Button
      variant={variant}
      disabled={action.isPending}
      onClick={() => action.mutateAsync().then(onSuccess, toastError)}
    >
      {children}
    </Button>
  );
}
