import io

from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject


def pdf_of(*texts, password=None):
    writer, file = PdfWriter(), io.BytesIO()
    font = {"/Subtype": "/Type1", "/BaseFont": "/Helvetica", "/Encoding": "/WinAnsiEncoding"}
    fonts = DictionaryObject(
        {NameObject("/F"): DictionaryObject({NameObject(k): NameObject(v) for k, v in font.items()})}
    )
    for text in texts:
        page, content = writer.add_blank_page(200, 200), ContentStream(None, None)
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        content.set_data(f"BT /F 12 Tf 10 100 Td ({text}) Tj ET".encode("cp1252"))
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "the owner's")
    writer.write(file)
    return file.getvalue()
