"""python-docx has no charts, so python-pptx makes the chart, and it is stored as a part of the document."""

from typing import Any, cast

from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.oxml import serialize_part_xml
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt
from pptx import oxml
from pptx.chart.chart import Chart

from crewroom.deliverables.layout.paper import ROOM, chart_height
from crewroom.deliverables.office.charts import Data, dress, kind_of
from crewroom.deliverables.parts import Plot

_FRAME = """<w:drawing {namespaces}><wp:inline><wp:extent cx="{width}" cy="{height}"/>
<wp:docPr id="{number}" name="Chart {number}"/><a:graphic>
<a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/chart"><c:chart r:id="{chart}"/></a:graphicData>
</a:graphic></wp:inline></w:drawing>"""


def add_chart(paragraph: Any, plot: Plot) -> None:
    document, data = paragraph.part, Data(plot)
    package = document.package
    space = cast(Any, oxml.parse_xml(data.xml_bytes(kind_of(plot))))
    dress(Chart(space, None), plot, 9)
    # Word would draw a border with round corners.
    space.txPr.addprevious(oxml.parse_xml(f"<c:spPr {nsdecls('c', 'a')}><a:noFill/><a:ln><a:noFill/></a:ln></c:spPr>"))
    if not space.xpath("c:roundedCorners"):
        space.insert(len(space.xpath("c:date1904")), oxml.parse_xml(f'<c:roundedCorners {nsdecls("c")} val="0"/>'))
    space.get_or_add_externalData().rId = "rId1"
    name = package.next_partname("/word/charts/chart%d.xml")
    chart = Part(name, CONTENT_TYPE.DML_CHART, serialize_part_xml(space), package)
    book = Part(package.next_partname("/word/embeddings/data%d.xlsx"), CONTENT_TYPE.SML_SHEET, data.xlsx_blob, package)
    chart.rels.add_relationship(RELATIONSHIP_TYPE.PACKAGE, book, "rId1")
    frame = _FRAME.format(
        namespaces=nsdecls("w", "wp", "a", "c", "r"),
        width=Pt(ROOM),
        height=Pt(chart_height(plot) + 45),
        number=name.idx,
        chart=document.relate_to(chart, RELATIONSHIP_TYPE.CHART),
    )
    paragraph.add_run()._r.append(drawing := parse_xml(frame))
    drawing[0][1].set("descr", plot.title)
