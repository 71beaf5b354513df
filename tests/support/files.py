"""Small files of each format that is read."""

import struct
import zipfile
import zlib
from io import BytesIO

import pypdfium2

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
ODF = (
    'xmlns:o="urn:oasis:names:tc:opendocument:xmlns:office:1.0" '
    'xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"'
)
PICTURE = "q 600 0 0 842 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def pdf(*pages, title="", padding=b"", catalog="", notes=""):
    """A page that is None is a grey picture, and one that `scanned` made is a picture of words.

    `padding` is object 5, a stream that no page uses. `notes` are every page's annotations.
    """
    kids = " ".join(f"{6 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>".encode(),
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>".encode(),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        f"<< /Title ({title}) >>".encode(),
        stream(padding),
    ]
    for number, page in enumerate(pages):
        is_typed = page and isinstance(page, str)
        size = "9000 842" if is_typed else "600 842" if not page else page[0]
        objects.append(
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {size}] /Contents {7 + 2 * number} 0 R "
            f"/Resources << /Font << /F 3 0 R >> >> /Annots [{notes}] >>".encode()
        )
        if is_typed:
            lines = " ".join(f"({line}) Tj T*" for line in page.split("\n"))
            objects.append(stream(f"BT /F 9 Tf 12 TL 9 800 Td {lines} ET".encode("latin-1")))
        else:
            objects.append(stream(page[1] if page else PICTURE.encode()))
    body, table = bytearray(b"%PDF-1.4\n"), f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R /Info 4 0 R >>\nstartxref\n{len(body)}"
    return bytes(body + f"{table}{end}\n%%EOF\n".encode())


def scanned(text, dpi=200, rotation=0):
    """A page for `pdf`: the text, printed in 9 points to a picture that is just large enough."""
    lines = text.split("\n")
    width, height = 20 + 6 * max(map(len, lines)), 55 + 12 * len(lines)
    page = pypdfium2.PdfDocument(pdf(text))[0]
    page.set_cropbox(0, 842 - height, width, 842)
    picture = page.render(dpi / 72, rotation, grayscale=True)
    width, height = (height, width) if rotation % 180 else (width, height)
    head = f"q {width} 0 0 {height} 0 0 cm BI /W {picture.stride} /H {picture.height} /BPC 8"
    packed = zlib.compress(bytes(picture.buffer)).hex()
    return f"{width} {height}", f"{head} /CS /G /F [/AHx /Fl] ID {packed}> EI Q".encode()


def stream(content):
    return b"<< /Length %d >>\nstream\n%s\nendstream" % (len(content), content)


def zipped(parts, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


def docx(body, parts=None):
    main = f"<w:document {W}><w:body>{body}</w:body></w:document>"
    return zipped({"word/document.xml": main} | (parts or {}))


def compound(streams):
    """The container of DOC and PPT, with up to three streams of up to 4,096 bytes."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF

    def entry(name, kind, right, child, start, size):
        coded = f"{name}\0".encode("utf-16-le")
        tree = len(coded), kind, 1, free, right, child
        return struct.pack("<64sHBBIII36xIQ", coded, *tree, start, size)

    names = sorted(streams, key=lambda name: (len(name), name.upper()))
    entries, chain = entry("Root Entry", 5, free, 1, end, 0), [0xFFFFFFFD, end]
    for number, name in enumerate(names, 1):
        entries += entry(
            name, 2, number + 1 if number < len(names) else free, free, len(chain), 4096
        )
        chain += [*range(len(chain) + 1, len(chain) + 8), end]
    head = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x10I", 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0, 0
    )
    sectors = head, struct.pack(f"<{len(chain)}I", *chain)
    start = b"".join(each.ljust(512, b"\xff") for each in sectors) + entries.ljust(512, b"\0")
    return start + b"".join(streams[name].ljust(4096, b"\0") for name in names)


def doc(before, deleted="", after=""):
    """A Word 97 file of one paragraph, with a tracked deletion in its middle."""
    text, main = f"{before}{deleted}{after}\r", bytearray(4096)
    edges = [1024 + 2 * n for n in (0, len(before), len(before + deleted), len(text))]
    formats = struct.pack("<3I", edges[0], edges[-1], 6)
    pieces = struct.pack("<BI2IHIH", 2, 16, 0, len(text), 0, 1024, 0)
    struct.pack_into("<6H", main, 0, 0xA5EC, 0xC1, 0, 0x409, 0, 0x1200)
    for at, value in {0x20: 14, 0x3E: 22, 0x4C: len(text), 0x98: 93}.items():
        struct.pack_into("<H", main, at, value)
    struct.pack_into("<2I", main, 0xFA, 0, len(formats))
    struct.pack_into("<2I", main, 0x1A2, len(formats), len(pieces))
    main[edges[0] : edges[-1]] = text.encode("utf-16-le")
    struct.pack_into("<4I3B", main, 6 * 512, *edges, 0, 100, 0)
    struct.pack_into("<BHBHB", main, 6 * 512 + 200, 6, 0x0835, 1, 0x0800, 1)  # bold and deleted
    main[7 * 512 - 1] = 3
    return compound({"WordDocument": bytes(main), "1Table": formats + pieces})


def ppt(text):
    def record(kind, content, version=0):
        return struct.pack("<HHI", version, kind, len(content)) + content

    words = record(3999, struct.pack("<I", 1)) + record(4000, text.encode("utf-16-le"))
    slides = record(4080, record(1011, bytes(20)) + words, 15)
    return compound({"PowerPoint Document": record(1000, slides, 15), "Current User": b""})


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
        | {
            f"book/c{n}.xhtml": f"<html><title/><p>{c}</p></html>" if isinstance(c, str) else c
            for n, c in enumerate(chapters)
        }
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
