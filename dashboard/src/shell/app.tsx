import { useEffect, useState } from "react";
import { ApiError, createClient } from "../../../src/sdk/client/index.ts";
import { freezeClock } from "../api/clock.ts";
import { type Credentials, credentials, signOut } from "../api/credentials.ts";
import { idempotentFetch } from "../api/idempotent-fetch.ts";
import { queryClient } from "../api/query-client.ts";
import { type Session, SessionContext } from "../api/session.ts";
import { Button } from "../ui/button.tsx";
import { ErrorCallout, Loading } from "../ui/loaded.tsx";
import { Toasts } from "../ui/toast.tsx";
import { Layout } from "./layout.tsx";
import { SignIn, SignInLayout } from "./sign-in.tsx";

async function createSession(login: Credentials | "preview"): Promise<Session> {
  queryClient.clear();
  freezeClock(null);
  if (login === "preview") return (await import("../preview/session.ts")).previewSession();
  const client = createClient({ ...login, fetch: idempotentFetch });
  return { ...login, client, me: await client.request("GET /v1/me") };
}

export function App() {
  const login = credentials.useValue();
  if (login === null) return <SignIn />;
  return <SignedIn key={JSON.stringify(login)} login={login} />;
}

function SignedIn({ login }: { login: Credentials | "preview" }) {
  const [session, setSession] = useState<Session>();
  const [error, setError] = useState<Error>();

  useEffect(() => {
    if (error) return;
    createSession(login).then(setSession, (cause: Error) =>
      cause instanceof ApiError && cause.status === 401 ? signOut(cause.message) : setError(cause),
    );
  }, [login, error]);

  if (error) {
    return (
      <SignInLayout>
        <ErrorCallout error={error} retry={() => setError(undefined)} />
        <Button onClick={() => signOut()}>Sign out</Button>
      </SignInLayout>
    );
  }
  if (!session) return <Loading />;
  return (
    <SessionContext value={session}>
      <Layout />
      <Toasts />
    </SessionContext>
  );
}
