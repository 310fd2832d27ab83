"""Put a banner on a finished report, to say that it is out of date."""

import re
import zipfile
from pathlib import Path

from naismith.layout import atomic_write

_TEXT = "OUT OF DATE. The project has changed since this report was built. Run it again."
_HTML = (
    '<div id="out-of-date" role="alert" style="position:sticky;top:0;z-index:9;padding:.7em 1em;'
    f'background:#a33c00;color:#fff;font-weight:bold;border:2px solid">{_TEXT}</div>'
).encode()
_DOCX = (
    '<w:p><w:pPr><w:shd w:val="clear" w:color="auto" w:fill="A33C00"/></w:pPr><w:r><w:rPr><w:b/>'
    f'<w:color w:val="FFFFFF"/></w:rPr><w:t>{_TEXT}</w:t></w:r></w:p>'
).encode()
_DOCX_TEXT = "word/document.xml"
_PDF_KEY = "/NaismithOutOfDate"
_BAND, _FONT_SIZE = 30, 10  # points; the band fits in the page's margin


def add_banner(report: Path) -> None:
    """Once: a report that has it is left alone."""
    {".html": _to_html, ".pdf": _to_pdf, ".docx": _to_docx}[report.suffix](report)


def _to_html(report: Path) -> None:
    if _HTML not in (page := report.read_bytes()):
        body = re.search(rb"(?s)</head>.*?<body[^>]*>", page)
        start = body.end() if body else 0
        with atomic_write(report) as partial:
            partial.write_bytes(page[:start] + _HTML + page[start:])


def _to_docx(report: Path) -> None:
    try:
        with zipfile.ZipFile(report) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
    except zipfile.BadZipFile:
        return  # no one can take a damaged file for a current one
    if _DOCX_TEXT in parts and _TEXT.encode() not in parts[_DOCX_TEXT]:
        parts[_DOCX_TEXT] = parts[_DOCX_TEXT].replace(b"<w:body>", b"<w:body>" + _DOCX, 1)
        with (
            atomic_write(report) as partial,
            zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive,
        ):
            for name, content in parts.items():
                archive.writestr(name, content)


def _to_pdf(report: Path) -> None:
    """On every page, as pages are printed and passed on singly."""
    import pypdf
    from pypdf.generic import ContentStream, DictionaryObject, NameObject

    try:
        reader = pypdf.PdfReader(report)
        if _PDF_KEY in (reader.metadata or {}):
            return
        writer = pypdf.PdfWriter(clone_from=reader)
    except pypdf.errors.PyPdfError:
        return  # no one can take a damaged file for a current one
    entries = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica-Bold"}
    font = DictionaryObject({NameObject(key): NameObject(name) for key, name in entries.items()})
    for page in writer.pages:
        width, top = float(page.mediabox.width), float(page.mediabox.top)
        size = min(_FONT_SIZE, width / 45)
        banner = (
            f"q .64 .24 0 rg 0 {top - _BAND:f} {width:f} {_BAND} re f 1 g "
            f"BT /OutOfDate {size:f} Tf {2 * size:f} {top - 20:f} Td ({_TEXT}) Tj ET Q\n"
        )
        # pypdf's merge_page would parse every drawing on the page, which takes many seconds.
        drawn = ContentStream(page.get("/Contents"), writer)
        drawn.set_data(b"q\n" + drawn.get_data() + b"\nQ " + banner.encode())
        page.replace_contents(drawn.flate_encode())
        resources = page.setdefault(NameObject("/Resources"), DictionaryObject()).get_object()
        fonts = resources.setdefault(NameObject("/Font"), DictionaryObject()).get_object()
        fonts[NameObject("/OutOfDate")] = font
    writer.add_metadata({_PDF_KEY: "yes"})
    with atomic_write(report) as partial:
        writer.write(partial)
