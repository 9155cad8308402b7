import io
import plistlib
import xml.etree.ElementTree as ET
import xml.sax
from xml.dom import minidom

TEXT = """<?xml version="1.0" encoding="ISO-8859-1"?>\r
<!DOCTYPE a [<!ENTITY who "Zo&#235;">]><!-- note -->
<a xmlns:n="urn:n" k='1 &lt;\t2'><b n:x="é">&who;&amp;<![CDATA[<&>]]></b>t<n:c/><?p q?></a>
"""
DATA = TEXT.encode("latin-1")
root = ET.fromstring(DATA)
assert (len(root), root.attrib, root[-1].tag) == (2, {"k": "1 < 2"}, "{urn:n}c")
assert (root[0].text, root[0].tail, root[0].attrib) == ("Zoë&<&>", "t", {"{urn:n}x": "é"})

parser = ET.XMLParser()
for byte in DATA:
    parser.feed(bytes([byte]))
assert ET.tostring(parser.close()) == ET.tostring(root)
many = io.BytesIO(b"<r>" + b"<i>x</i>" * 5000 + b"</r>")
assert sum(element.tag == "i" for _, element in ET.iterparse(many)) == 5000

assert minidom.parseString(DATA).documentElement.lastChild.toxml() == "<?p q?>"
assert plistlib.loads(plistlib.dumps({"a": [1, "b"]})) == {"a": [1, "b"]}
handler, names = xml.sax.ContentHandler(), []
handler.startElement = lambda name, attributes: names.append(name)
xml.sax.parseString(DATA, handler)
assert names == ["a", "b", "n:c"]

for bad in ["", "<a>", "<a>\n</b>", "<a/><b/>", "<a>&x;</a>", "<n:a/>", "<a", "1 <a/>"]:
    try:
        ET.fromstring(bad)
    except ET.ParseError as error:
        print(error.code, error.position[0], end=", ")
#| stdout = "3 1, 3 1, 7 2, 9 1, 11 1, 27 1, 5 1, 2 1, "
