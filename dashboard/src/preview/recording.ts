/** What `npm run demo:record` writes: the demo's replies, by path and query. */
export interface Recording {
  recorded_at: string;
  replies: Partial<Record<string, { type: string; body: string }>>;
}
