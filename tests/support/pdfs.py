"""Small PDFs, written by hand."""

import zlib

FONT = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>"
UNMAPPED_FONT = (
    "<< /Type /Font /Subtype /Type0 /BaseFont /X /Encoding /Identity-H /DescendantFonts [<< "
    "/Type /Font /Subtype /CIDFontType2 /BaseFont /X /CIDToGIDMap /Identity /CIDSystemInfo "
    "<< /Registry (Adobe) /Ordering (Identity) /Supplement 0 >> >>] >>"
)
PICTURE = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q "
LOCK = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >>"


def line(text, y, size=10, x=72):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET "


def lines(*texts, y=600, x=72):
    return "".join(line(text, y - 12 * n, x=x) for n, text in enumerate(texts))


def pdf(*pages, title="", link="", font=FONT, trailer="", padding=0):
    """Each page is a content stream. `link` is an annotation on every page."""
    action = f"/A << /S /URI /URI ({link}) >>"
    annotations = f"/Annots [<< /Subtype /Link /Rect [0 0 9 9] {action} >>]" if link else ""
    kids = " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] >>",
        font,
        f"<< /Title ({title}) >>",
    ]
    for page in pages:
        data = page if isinstance(page, bytes) else zlib.compress(page.encode("cp1252"))
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] {annotations} "
            f"/Resources << /Font << /F 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(data)} /Filter /FlateDecode >>\nstream\n"
            f"{data.decode('latin-1')}\nendstream",
        ]
    parts, table = ["%PDF-1.4\n" + " " * padding + "\n"], ""
    offset = len(parts[0])
    for number, content in enumerate(objects, 1):
        table += f"{offset:010} 00000 n \n"
        parts.append(f"{number} 0 obj\n{content}\nendobj\n")
        offset += len(parts[-1])
    size = len(objects) + 1
    parts.append(
        f"xref\n0 {size}\n0000000000 65535 f \n{table}trailer\n<< /Size {size} /Root 1 0 R "
        f"/Info 4 0 R /ID [<00> <00>] {trailer} >>\nstartxref\n{offset}\n%%EOF\n"
    )
    return "".join(parts).encode("latin-1")
