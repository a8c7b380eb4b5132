import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ApiError, createClient } from "../../../src/sdk/client/index.ts";
import { mayBeToken } from "../../../src/sdk/client/token.ts";
import {
  type Credentials,
  enterPreview,
  lastWorkerUrl,
  NOT_A_TOKEN,
  signIn,
  signOutReason,
} from "../api/credentials.ts";
import { addressOf, HOME } from "../api/home.ts";
import { RECORDING_PATH } from "../preview/recording.ts";
import { Button } from "../ui/button.tsx";
import { Field, valuesOf } from "../ui/form.tsx";
import { ErrorNote, Loading, Note } from "../ui/loaded.tsx";
import logo from "./logo.svg";

/** Pages answers a path that is not a file with this very page. */
async function isServed(url: string, method: string): Promise<boolean> {
  const response = await fetch(url, { method });
  return !response.headers.get("content-type")?.startsWith("text/html");
}

async function describeHost(): Promise<{ isPages: boolean; hasPreview: boolean }> {
  const isPages = !(await isServed(`${HOME}/healthz`, "GET"));
  return { isPages, hasPreview: isPages && (await isServed(RECORDING_PATH, "HEAD")) };
}

async function check(given: Credentials): Promise<void> {
  if (!mayBeToken(given.token)) throw new Error(NOT_A_TOKEN);
  try {
    await createClient(given).request("GET /v1/me");
  } catch (error) {
    // A browser does not tell a page that it was refused for its origin.
    if (!(error instanceof ApiError) || error.code !== "unreachable" || given.url === HOME) throw error;
    throw new Error(`${error.message} Check the address, and that its allowed_origins has ${location.origin}.`);
  }
  signIn(given);
}

export function Door({ children }: { children: ReactNode }) {
  return (
    <main className="door stack">
      <title>Sign in · Holdfast</title>
      <img src={logo} alt="" width={40} height={40} />
      <h1>Sign in to Holdfast</h1>
      {children}
    </main>
  );
}

export function SignIn() {
  const host = useQuery({ queryKey: ["host"], queryFn: describeHost, staleTime: "static", refetchInterval: false });
  const attempt = useMutation({ mutationFn: check });
  const reason = signOutReason.useValue();
  if (host.isPending) return <Loading />;
  const isOnPages = host.data?.isPages;

  return (
    <Door>
      <form
        className="card padded stack"
        onSubmit={(event) => {
          event.preventDefault();
          const { text } = valuesOf(event.currentTarget);
          attempt.mutate({ url: text("url") ? addressOf(text("url")) : HOME, token: text("token") });
        }}
      >
        {isOnPages && (
          <Field
            label="Worker address"
            name="url"
            type="url"
            required
            placeholder="https://holdfast.example.workers.dev"
            defaultValue={lastWorkerUrl() ?? ""}
          />
        )}
        <Field
          label="Token"
          name="token"
          type="password"
          required
          autoFocus={!isOnPages}
          autoComplete="current-password"
          hint="The one that holdfast dev prints, your HOLDFAST_ADMIN_TOKEN, or one made in Settings."
        />
        {attempt.error ? <ErrorNote error={attempt.error} /> : reason && <Note tone="bad">{reason}</Note>}
        <Button type="submit" look="primary" disabled={attempt.isPending}>
          Sign in
        </Button>
      </form>
      {host.data?.hasPreview && (
        <Button look="quiet" onClick={enterPreview}>
          No Worker yet? See a recorded preview
        </Button>
      )}
    </Door>
  );
}
