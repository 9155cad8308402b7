"""`pyexpat`, which every XML module of the standard library parses with.

Of a document type it reads only the entities that stand for plain text.
"""

import codecs
import re
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

EXPAT_VERSION = "expat_2.7.1"
version_info = (2, 7, 1)
XML_PARAM_ENTITY_PARSING_NEVER = 0
XML_PARAM_ENTITY_PARSING_UNLESS_STANDALONE = 1
XML_PARAM_ENTITY_PARSING_ALWAYS = 2

_ERRORS = {
    "SYNTAX": (2, "syntax error"),
    "NO_ELEMENTS": (3, "no element found"),
    "INVALID_TOKEN": (4, "not well-formed (invalid token)"),
    "UNCLOSED_TOKEN": (5, "unclosed token"),
    "TAG_MISMATCH": (7, "mismatched tag"),
    "DUPLICATE_ATTRIBUTE": (8, "duplicate attribute"),
    "JUNK_AFTER_DOC_ELEMENT": (9, "junk after document element"),
    "UNDEFINED_ENTITY": (11, "undefined entity"),
    "BAD_CHAR_REF": (14, "reference to invalid character number"),
    "UNBOUND_PREFIX": (27, "unbound prefix"),
}
errors = sys.modules["pyexpat.errors"] = ModuleType("pyexpat.errors")
model = sys.modules["pyexpat.model"] = ModuleType("pyexpat.model")
vars(errors).update(
    {f"XML_ERROR_{name}": text for name, (_, text) in _ERRORS.items()},
    codes={text: code for code, text in _ERRORS.values()},
    messages=dict(_ERRORS.values()),
)

_PIECE = 4096
_NAME = r"(?:[^\W\d]|:)[\w.:\u00b7\u0300-\u036f-]*"
_QUOTED = r"""(?:"[^"]*"|'[^']*')"""
_ATTRIBUTE = re.compile(rf"({_NAME})\s*=\s*({_QUOTED})")
_TOKEN = re.compile(
    rf"(?P<text>[^<]+)"
    rf"|<(?P<start>{_NAME})(?P<attributes>(?:\s+{_NAME}\s*=\s*{_QUOTED})*)\s*(?P<empty>/?)>"
    rf"|</(?P<end>{_NAME})\s*>"
    rf"|<!--(?P<comment>.*?)-->"
    rf"|<!\[CDATA\[(?P<cdata>.*?)\]\]>"
    rf"|<\?(?P<target>{_NAME})(?:\s+(?P<data>.*?))?\?>"
    rf"|<!DOCTYPE\s+(?P<doctype>{_NAME})(?P<ids>(?:[^\[>\"']|{_QUOTED})*)"
    rf"(?:\[(?P<subset>.*?)\]\s*)?>",
    re.DOTALL,
)
_REFERENCE = re.compile(rf"&(?:#([0-9]+);|#x([0-9a-fA-F]+);|({_NAME});)?")
_ENTITY = re.compile(rf"<!ENTITY\s+({_NAME})\s+({_QUOTED})\s*>")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")


class ExpatError(Exception):
    code: int
    lineno: int
    offset: int


error = ExpatError


def ErrorString(code: int) -> str | None:
    return dict(_ERRORS.values()).get(code)


class XMLParserType:
    buffer_text = namespace_prefixes = ordered_attributes = specified_attributes = False
    buffer_size = 8192
    ErrorCode = 0

    def __init__(
        self,
        encoding: str | None = None,
        namespace_separator: str | None = None,
        intern: dict[str, str] | None = None,
    ) -> None:
        self.intern = {} if intern is None else intern
        self._encoding, self._separator = encoding, namespace_separator
        self._decoder: codecs.IncrementalDecoder | None = None
        self._undecoded = b""
        # The text that is not parsed yet starts at `_at`. `_origin` is the place of its index 0.
        self._text, self._at, self._origin = "", 0, (1, 0)
        self._after_return = self._has_root = False
        self._entities = {"lt": "<", "gt": ">", "amp": "&", "quot": '"', "apos": "'"}
        self._spaces: dict[str, str] = {"xml": "http://www.w3.org/XML/1998/namespace"}
        # Each open element: its tag, its name, the namespaces outside it, the prefixes it declares.
        self._open: list[tuple[str, str, dict[str, str], list[str]]] = []

    def __getattr__(self, name: str) -> None:
        if not name.endswith(("Handler", "HandlerExpand")):
            raise AttributeError(f"'pyexpat.xmlparser' object has no attribute {name!r}")

    @property
    def CurrentLineNumber(self) -> int:
        return self._origin[0] + self._text.count("\n", 0, self._at)

    @property
    def CurrentColumnNumber(self) -> int:
        start = self._text.rfind("\n", 0, self._at)
        return self._at - start - 1 + (self._origin[1] if start < 0 else 0)

    ErrorLineNumber, ErrorColumnNumber = CurrentLineNumber, CurrentColumnNumber

    def SetBase(self, base: str) -> None:
        """Nothing outside the document is ever read."""

    def SetParamEntityParsing(self, flag: int) -> int:
        return int(flag == XML_PARAM_ENTITY_PARSING_NEVER)

    def GetReparseDeferralEnabled(self) -> bool:
        return False

    def SetReparseDeferralEnabled(self, flag: bool) -> None:
        """Parsing is never put off."""

    def ParseFile(self, file: Any) -> int:
        return self.Parse(file.read(), True)

    def Parse(self, data: str | bytes, isfinal: bool = False) -> int:
        new = data if isinstance(data, str) else self._decode(bytes(data), isfinal)
        if new:
            rest = new.removeprefix("\n") if self._after_return else new
            self._after_return = new.endswith("\r")
            new = rest.replace("\r\n", "\n").replace("\r", "\n")
        # Each match takes RustPython as long as the whole text is, so the text is kept short.
        done = 0
        while len(new) - done > (size := max(_PIECE, len(self._text) - self._at)):
            self._feed(new[done : done + size], False)
            done += size
        self._feed(new[done:], isfinal)
        return 1

    def _feed(self, new: str, isfinal: bool) -> None:
        self._origin = (self.CurrentLineNumber, self.CurrentColumnNumber)
        self._text, self._at = self._text[self._at :] + new, 0
        text = self._text = self._text if self._has_root else self._text.removeprefix("\ufeff")
        if forbidden := _FORBIDDEN.search(text):
            self._fail("INVALID_TOKEN", forbidden.start())
        while token := _TOKEN.match(text, self._at):
            if not isfinal and token.end() == len(text) and token.lastgroup == "text":
                break
            self._token(token)
            self._at = token.end()
        if isfinal and self._at < len(text):
            self._fail("INVALID_TOKEN" if ">" in text[self._at :] else "UNCLOSED_TOKEN")
        if isfinal and (self._open or not self._has_root):
            self._fail("NO_ELEMENTS")

    def _decode(self, data: bytes, isfinal: bool) -> str:
        if self._decoder is None:
            data = self._undecoded = self._undecoded + data
            if b">" not in data and not isfinal:
                return ""
            declared = _DECLARED_ENCODING.match(data)
            marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            found = "utf-16" if marked else declared[1].decode() if declared else "utf-8"
            self._decoder = codecs.getincrementaldecoder(self._encoding or found)()
        try:
            return self._decoder.decode(data, isfinal)
        except UnicodeDecodeError:
            self._fail("INVALID_TOKEN")

    def _fail(self, name: str, skip: int = 0) -> NoReturn:
        self._at += skip
        self.ErrorCode, text = _ERRORS[name]
        line, column = self.CurrentLineNumber, self.CurrentColumnNumber
        failure = ExpatError(f"{text}: line {line}, column {column}")
        failure.code, failure.lineno, failure.offset = self.ErrorCode, line, column
        raise failure from None

    def _tell(self, event: str, *args: object) -> None:
        handler: Callable[..., object] | None = vars(self).get(event + "Handler")
        if handler is not None:
            handler(*args)

    def _token(self, token: re.Match[str]) -> None:
        kind = token.lastgroup
        if kind == "text" and self._open:
            self._tell("CharacterData", self._expand(token["text"]))
        elif kind == "comment":
            self._tell("Comment", token["comment"])
        elif token["target"] == "xml":
            said = {name: value[1:-1] for name, value in _ATTRIBUTE.findall(token["data"] or "")}
            standalone = {"no": 0, "yes": 1}.get(said.get("standalone", ""), -1)
            self._tell("XmlDecl", said.get("version"), said.get("encoding"), standalone)
        elif token["target"]:
            self._tell("ProcessingInstruction", token["target"], token["data"] or "")
        elif kind == "empty" and (self._open or not self._has_root):
            self._start(token["start"], token["attributes"])
            if token["empty"]:
                self._end(token["start"])
        elif kind == "end" and self._open:
            self._end(token["end"])
        elif kind == "cdata" and self._open:
            self._tell("StartCdataSection")
            self._tell("CharacterData", token["cdata"])
            self._tell("EndCdataSection")
        elif token["doctype"] and not self._has_root:
            self._doctype(token["doctype"], token["ids"], token["subset"])
        elif not token[0].isspace():
            spaces = len(token[0]) - len(token[0].lstrip())
            self._fail("JUNK_AFTER_DOC_ELEMENT" if self._has_root else "SYNTAX", spaces)

    def _doctype(self, name: str, ids: str, subset: str | None) -> None:
        public, system = [None, None, *(it[1:-1] for it in re.findall(_QUOTED, ids))][-2:]
        self._tell("StartDoctypeDecl", name, system, public, int(subset is not None))
        if subset and "<!ATTLIST" in subset and re.search(rf"<!ATTLIST[^>]*{_QUOTED}", subset):
            raise NotImplementedError("this XML parser cannot give attributes their defaults")
        for entity, quoted in _ENTITY.findall(subset or ""):
            if "<" not in quoted:
                self._entities.setdefault(entity, self._expand(quoted[1:-1]))
        self._tell("EndDoctypeDecl")

    def _expand(self, text: str) -> str:
        return _REFERENCE.sub(self._referent, text) if "&" in text else text

    def _referent(self, reference: re.Match[str]) -> str:
        decimal, hexadecimal, name = reference.groups()
        if name in self._entities:
            return self._entities[name]
        if not decimal and not hexadecimal:
            self._fail("UNDEFINED_ENTITY" if name else "INVALID_TOKEN", reference.start())
        code = int(decimal) if decimal else int(hexadecimal, 16)
        if code > sys.maxunicode or 0xD800 <= code < 0xE000 or _FORBIDDEN.match(chr(code)):
            self._fail("BAD_CHAR_REF", reference.start())
        return chr(code)

    def _start(self, tag: str, written: str) -> None:
        self._has_root = True
        attributes: dict[str, str] = {}
        for name, quoted in _ATTRIBUTE.findall(written) if written else ():
            if name in attributes or "<" in quoted:
                self._fail("DUPLICATE_ATTRIBUTE" if name in attributes else "INVALID_TOKEN")
            attributes[name] = self._expand(quoted[1:-1].replace("\n", " ").replace("\t", " "))
        outside, declared, name = self._spaces, [], tag
        if self._separator is not None:
            for key in [key for key in attributes if key.partition(":")[0] == "xmlns"]:
                prefix, uri = key.partition(":")[2], attributes.pop(key)
                self._spaces = {**self._spaces, prefix: uri}
                declared.append(prefix)
                self._tell("StartNamespaceDecl", prefix or None, uri or None)
            name = self._qualify(tag)
            attributes = {self._qualify(k) if ":" in k else k: v for k, v in attributes.items()}
        self._open.append((tag, name, outside, declared))
        flat = [part for pair in attributes.items() for part in pair]
        self._tell("StartElement", name, flat if self.ordered_attributes else attributes)

    def _qualify(self, name: str) -> str:
        prefix, _, local = name.rpartition(":")
        if not (uri := self._spaces.get(prefix)):
            return self._fail("UNBOUND_PREFIX") if prefix else name
        parts = [uri, local, prefix] if prefix and self.namespace_prefixes else [uri, local]
        return (self._separator or "").join(parts)

    def _end(self, tag: str) -> None:
        opened, name, self._spaces, declared = self._open.pop()
        if tag != opened:
            self._fail("TAG_MISMATCH", len("</"))
        self._tell("EndElement", name)
        for prefix in reversed(declared):
            self._tell("EndNamespaceDecl", prefix or None)


ParserCreate = XMLParserType
