import { isWellFormedToken } from "../../../src/sdk/client/token.ts";
import { BASE_PATH, DEFAULT_API_URL } from "./base-url.ts";
import { createStore } from "./store.ts";

export interface Credentials {
  /** The Worker's URL. It is this page's origin, unless the dashboard is hosted on Pages. */
  url: string;
  token: string;
}

// Local storage, because a link in an alert opens a new tab.
const TOKEN_KEY = "holdfast.token";
const URL_KEY = `holdfast.url${BASE_PATH}`;
const PREVIEW_KEY = "holdfast.preview";

export const INVALID_TOKEN_MESSAGE = "A token is plain ASCII. Copy it again, with nothing around it.";

export const lastWorkerUrl = () => localStorage.getItem(URL_KEY);

function loadCredentials(): Credentials | "preview" | null {
  const token = localStorage.getItem(TOKEN_KEY);
  if (token === null) return sessionStorage.getItem(PREVIEW_KEY) ? "preview" : null;
  return { url: lastWorkerUrl() ?? DEFAULT_API_URL, token };
}

export const credentials = createStore<Credentials | "preview" | null>(loadCredentials());
/** Why the last session ended, unless the user signed out. */
export const signOutReason = createStore<string | null>(null);

export function signIn({ url, token }: Credentials): void {
  localStorage.setItem(URL_KEY, url);
  localStorage.setItem(TOKEN_KEY, token);
  signOutReason.set(null);
  credentials.set({ url, token });
}

export function enterPreview(): void {
  sessionStorage.setItem(PREVIEW_KEY, "true");
  credentials.set("preview");
}

export function signOut(reason: string | null = null): void {
  localStorage.removeItem(TOKEN_KEY);
  sessionStorage.removeItem(PREVIEW_KEY);
  signOutReason.set(reason);
  credentials.set(null);
}

/** Signs in with `#token=…` and removes it from the URL. A link can never choose where a token is sent. */
export function signInFromLink(): void {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  history.replaceState(null, "", location.pathname + location.search);
  if (isWellFormedToken(token)) signIn({ url: lastWorkerUrl() ?? DEFAULT_API_URL, token });
  else signOut(INVALID_TOKEN_MESSAGE);
}

addEventListener("storage", ({ key }) => key === TOKEN_KEY && credentials.set(loadCredentials()));
