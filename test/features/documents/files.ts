import { strToU8, zipSync } from "fflate";

/** A PDF with one line of text on each page. An empty page stands for a scan, and `{filter, bytes}` is a page's stream. */
export function pdf(...pages) {
  const kids = pages.map((_, index) => `${4 + 2 * index} 0 R`).join(" ");
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Kids [${kids}] /Count ${pages.length} >>`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ...pages.flatMap((text, index) => {
      const stream =
        text.bytes?.toString("latin1") ?? (text ? `BT /F1 12 Tf 72 720 Td (${text}) Tj ET` : "72 72 400 600 re f");
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F1 3 0 R >> >> /Contents ${5 + 2 * index} 0 R >>`,
        `<< /Length ${stream.length} /Filter [${text.filter ?? ""}] >>\nstream\n${stream}\nendstream`,
      ];
    }),
  ];
  let file = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  return `${file}${table}trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${file.length}\n%%EOF\n`;
}

export const zip = (parts) =>
  zipSync(Object.fromEntries(Object.entries(parts).map(([path, xml]) => [path, strToU8(xml)])));

/** A paragraph that starts with "# " is a heading. */
export function docx(...paragraphs) {
  const style = (text) => (text.startsWith("# ") ? '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>' : "");
  const body = paragraphs.map((text) => `<w:p>${style(text)}<w:r><w:t>${text.replace(/^# /, "")}</w:t></w:r></w:p>`);
  return docxOf(body.join(""));
}

export function docxOf(body) {
  const namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
  return zip({
    "word/document.xml": `<w:document xmlns:w="${namespace}"><w:body>${body}</w:body></w:document>`,
  });
}

/** Two slides, shown in the opposite order to their file names. The first has notes. */
export function pptx(first, notes, second) {
  const text = (words) => `<p:sld><a:p><a:r><a:t>${words}</a:t></a:r><a:fld><a:t>99</a:t></a:fld></a:p></p:sld>`;
  const link = (id, type, target) => `<Relationship Id="${id}" Type="http://x/${type}" Target="${target}"/>`;
  return zip({
    "ppt/presentation.xml": '<p:presentation><p:sldId r:id="b"/><p:sldId r:id="a"/></p:presentation>',
    "ppt/_rels/presentation.xml.rels":
      link("a", "slide", "slides/slide1.xml") + link("b", "slide", "/ppt/slides/slide2.xml"),
    "ppt/slides/slide1.xml": text(second),
    "ppt/slides/slide2.xml": text(first),
    "ppt/slides/_rels/slide2.xml.rels": link("n", "notesSlide", "../notesSlides/notesSlide1.xml"),
    "ppt/notesSlides/notesSlide1.xml": text(notes),
  });
}

export const upload = (name, content) => ({ file: { name, base64: Buffer.from(content).toString("base64") } });
