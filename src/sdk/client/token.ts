/** Whether the text is a valid bearer token. Checked before sending, since fetch's own error would quote it. */
export const isWellFormedToken = (text: string): boolean => /^[!-~]+$/.test(text);
