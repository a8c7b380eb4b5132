import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ApiError, createClient } from "../../../src/sdk/client/index.ts";
import { isWellFormedToken } from "../../../src/sdk/client/token.ts";
import { DEFAULT_API_URL, toApiUrl } from "../api/base-url.ts";
import {
  type Credentials,
  enterPreview,
  INVALID_TOKEN_MESSAGE,
  lastWorkerUrl,
  signIn,
  signOutReason,
} from "../api/credentials.ts";
import { RECORDING_PATH } from "../preview/recording.ts";
import { Button } from "../ui/button.tsx";
import { Field, readForm } from "../ui/form.tsx";
import { Callout, ErrorCallout, Loading } from "../ui/loaded.tsx";
import logo from "./logo.svg";

/** Pages answers a path that is not a file with this very page. */
async function isServed(url: string, method: string): Promise<boolean> {
  const response = await fetch(url, { method });
  return !response.headers.get("content-type")?.startsWith("text/html");
}

async function describeHost(): Promise<{ isPages: boolean; hasPreview: boolean }> {
  const isPages = !(await isServed(`${DEFAULT_API_URL}/healthz`, "GET"));
  return { isPages, hasPreview: isPages && (await isServed(RECORDING_PATH, "HEAD")) };
}

async function verifyAndSignIn(login: Credentials): Promise<void> {
  if (!isWellFormedToken(login.token)) throw new Error(INVALID_TOKEN_MESSAGE);
  try {
    await createClient(login).request("GET /v1/me");
  } catch (error) {
    // Browsers report a CORS rejection as a plain network error.
    if (!(error instanceof ApiError) || error.code !== "unreachable" || login.url === DEFAULT_API_URL) throw error;
    throw new Error(`${error.message} Check the address, and that its allowed_origins has ${location.origin}.`);
  }
  signIn(login);
}

export function SignInLayout({ children }: { children: ReactNode }) {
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
  const attempt = useMutation({ mutationFn: verifyAndSignIn });
  const reason = signOutReason.useValue();
  if (host.isPending) return <Loading />;
  const isOnPages = host.data?.isPages;

  return (
    <SignInLayout>
      <form
        className="card padded stack"
        onSubmit={(event) => {
          event.preventDefault();
          const { text } = readForm(event.currentTarget);
          attempt.mutate({ url: text("url") ? toApiUrl(text("url")) : DEFAULT_API_URL, token: text("token") });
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
        {attempt.error ? <ErrorCallout error={attempt.error} /> : reason && <Callout tone="bad">{reason}</Callout>}
        <Button type="submit" variant="primary" disabled={attempt.isPending}>
          Sign in
        </Button>
      </form>
      {host.data?.hasPreview && (
        <Button variant="quiet" onClick={enterPreview}>
          No Worker yet? See a recorded preview
        </Button>
      )}
    </SignInLayout>
  );
}
