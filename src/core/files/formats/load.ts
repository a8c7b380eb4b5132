// Their libraries are large, so they are loaded on first use.

export const loadHtml = () => import("./html.ts");

export const loadPdf = () => import("./pdf.ts");
