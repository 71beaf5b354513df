"""Small files of each format that is read."""

import zipfile
from io import BytesIO

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
ODF = (
    'xmlns:o="urn:oasis:names:tc:opendocument:xmlns:office:1.0" '
    'xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"'
)
PICTURE = "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"


def pdf(*pages, title="", padding=b""):
    """A page that is None is a picture. `padding` is a stream that no page uses."""
    kids = " ".join(f"{6 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>".encode(),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        f"<< /Title ({title}) >>".encode(),
        stream(padding),
    ]
    for number, text in enumerate(pages):
        objects.append(
            b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 9000 842] /Contents %d 0 R "
            b"/Resources << /Font << /F 3 0 R >> >> >>" % (7 + 2 * number)
        )
        lines = " ".join(f"({line}) Tj T*" for line in (text or "").split("\n"))
        objects.append(
            stream((f"BT /F 9 Tf 12 TL 9 800 Td {lines} ET" if text else PICTURE).encode())
        )
    body, table = bytearray(b"%PDF-1.4\n"), f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R /Info 4 0 R >>\nstartxref\n{len(body)}"
    return bytes(body + f"{table}{end}\n%%EOF\n".encode())


def stream(content):
    return b"<< /Length %d >>\nstream\n%s\nendstream" % (len(content), content)


def zipped(parts):
    with zipfile.ZipFile(file := BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return file.getvalue()


def docx(body):
    return zipped({"word/document.xml": f"<w:document {W}><w:body>{body}</w:body></w:document>"})


def odt(body):
    content = f"<o:document-content {ODF}><o:body>{body}</o:body></o:document-content>"
    return zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})


def pptx(*slides):
    slide = '<sld xmlns:a="x:drawingml"><a:p><a:r><a:t>{}</a:t></a:r></a:p></sld>'
    return zipped({f"ppt/slides/slide{n}.xml": slide.format(s) for n, s in enumerate(slides, 9)})


def epub(title, *chapters, encrypted=""):
    numbers = range(len(chapters))
    items = "".join(f'<item id="c{n}" href="c{n}.xhtml"/>' for n in reversed(numbers))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<c><rootfile full-path="book/p.opf"/></c>',
            "META-INF/encryption.xml": f'<e><CipherReference URI="{encrypted}"/></e>',
            "book/p.opf": f"<package><title>{title}</title>{items}{spine}</package>",
        }
        | {f"book/c{n}.xhtml": f"<html><title/><p>{chapters[n]}</p></html>" for n in numbers}
    )


def xlsx(word, number):
    cells = f'<c r="A1" t="inlineStr"><is><t>{word}</t></is></c><c r="B1"><v>{number}</v></c>'
    data = f"<sheetData><row>{cells}</row></sheetData>"
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    related = '<Relationships><Relationship Id="r1" Type="{}" Target="{}"/></Relationships>'
    sheets = '<sheets><sheet name="S" sheetId="1" r:id="r1"/></sheets>'
    return zipped(
        {
            "_rels/.rels": related.format(f"{kind}/officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook xmlns:r="{kind}">{sheets}</workbook>',
            "xl/_rels/workbook.xml.rels": related.format(f"{kind}/worksheet", "worksheets/s.xml"),
            "xl/worksheets/s.xml": f"<worksheet>{data}</worksheet>",
        }
    )
