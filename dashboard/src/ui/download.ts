/** A link cannot carry the token, so the bytes are fetched first. */
export async function download(response: Response, name: string): Promise<void> {
  const href = URL.createObjectURL(new Blob([await response.blob()], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
