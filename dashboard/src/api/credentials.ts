import { isWellFormedToken } from "../../../src/sdk/client/token.ts";
import { BASE_PATH, HOME } from "./home.ts";
import { createStore } from "./store.ts";

export interface Credentials {
  /** The Worker's address: where this page came from, except on Pages. */
  url: string;
  token: string;
}

// Local storage, because a link in an alert opens a new tab.
const TOKEN = "holdfast.token";
const WORKER = `holdfast.url${BASE_PATH}`;
const PREVIEW = "holdfast.preview";

export const NOT_A_TOKEN = "A token is plain ASCII. Copy it again, with nothing around it.";

export const lastWorkerUrl = () => localStorage.getItem(WORKER);

function stored(): Credentials | "preview" | null {
  const token = localStorage.getItem(TOKEN);
  if (token === null) return sessionStorage.getItem(PREVIEW) ? "preview" : null;
  return { url: lastWorkerUrl() ?? HOME, token };
}

export const credentials = createStore<Credentials | "preview" | null>(stored());
/** Why the last session ended, if its owner did not end it. */
export const signOutReason = createStore<string | null>(null);

export function signIn({ url, token }: Credentials): void {
  localStorage.setItem(WORKER, url);
  localStorage.setItem(TOKEN, token);
  signOutReason.set(null);
  credentials.set({ url, token });
}

export function enterPreview(): void {
  sessionStorage.setItem(PREVIEW, "true");
  credentials.set("preview");
}

export function signOut(reason: string | null = null): void {
  localStorage.removeItem(TOKEN);
  sessionStorage.removeItem(PREVIEW);
  signOutReason.set(reason);
  credentials.set(null);
}

/** Signs in with `#token=…` and takes it out of the address. A link never chooses where a token is sent. */
export function adoptLink(): void {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  history.replaceState(null, "", location.pathname + location.search);
  if (isWellFormedToken(token)) signIn({ url: lastWorkerUrl() ?? HOME, token });
  else signOut(NOT_A_TOKEN);
}

addEventListener("storage", ({ key }) => key === TOKEN && credentials.set(stored()));
