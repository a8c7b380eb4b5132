import { useEffect, useState } from "react";
import { ApiError, createClient } from "../../../src/sdk/client/index.ts";
import { freezeClock } from "../api/clock.ts";
import { type Credentials, credentials, signOut } from "../api/credentials.ts";
import { idempotentFetch } from "../api/idempotent-fetch.ts";
import { queryClient } from "../api/query-client.ts";
import { type Session, SessionContext } from "../api/session.ts";
import { Button } from "../ui/button.tsx";
import { ErrorNote, Loading } from "../ui/loaded.tsx";
import { Toasts } from "../ui/toast.tsx";
import { Layout } from "./layout.tsx";
import { Door, SignIn } from "./sign-in.tsx";

async function open(given: Credentials | "preview"): Promise<Session> {
  queryClient.clear();
  freezeClock(null);
  if (given === "preview") return (await import("../preview/session.ts")).previewSession();
  const client = createClient({ ...given, fetch: idempotentFetch });
  return { ...given, client, me: await client.request("GET /v1/me") };
}

export function App() {
  const given = credentials.useValue();
  if (given === null) return <SignIn />;
  return <SignedIn key={JSON.stringify(given)} given={given} />;
}

function SignedIn({ given }: { given: Credentials | "preview" }) {
  const [session, setSession] = useState<Session>();
  const [error, setError] = useState<Error>();

  useEffect(() => {
    if (error) return;
    open(given).then(setSession, (cause: Error) =>
      cause instanceof ApiError && cause.status === 401 ? signOut(cause.message) : setError(cause),
    );
  }, [given, error]);

  if (error) {
    return (
      <Door>
        <ErrorNote error={error} retry={() => setError(undefined)} />
        <Button onClick={() => signOut()}>Sign out</Button>
      </Door>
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
