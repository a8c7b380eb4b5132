/** Whether it can follow `Bearer`. Asked before sending, because fetch would quote the token in its own complaint. */
export const mayBeToken = (text: string): boolean => /^[!-~]+$/.test(text);
