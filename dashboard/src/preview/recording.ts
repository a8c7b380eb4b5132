/** Where `npm run build:preview` puts the recording in the build. No other build has one. */
export const RECORDING_PATH = "/app/preview.json";

/** The demo's replies, by path and query. */
export interface Recording {
  recorded_at: string;
  replies: Partial<Record<string, { type: string; body: string }>>;
}
