"""Parse an R file into rdata's tree of objects, and read the parts of that tree.

rdata's own conversion to Python is all or nothing, and stops at a function or a fitted model.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from rdata.conversion import convert_char
from rdata.parser import DEFAULT_ALTREP_MAP, RObject, RObjectInfo, RObjectType, parse_data
from rdata.parser._xdr import ParserXDR

# Codes of R's serialize.c.
_SKIPPED = _WEAK_REFERENCE, _RAW, _PACKAGE, _BASE_NAMESPACE, _UNBOUND = 23, 24, 248, 250, 252
_IN_BYTE_CODE = 2, 6, 21, 239, 240, 243, 244
_HAS_ATTRIBUTES = 1 << 9
_MAX_DEPTH = 50_000  # the parser goes a level deeper for each object of a workspace


class _Parser(ParserXDR):
    """Steps over the kinds of object that rdata does not know. None of them is a column."""

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: Any = None
    ) -> RObject:
        # Within byte code, these kinds have no flags after their code.
        flags = 0 if info_int in _IN_BYTE_CODE else self._peek()
        if (code := flags & 0xFF) not in _SKIPPED:
            return super().parse_R_object(reference_list, bytecode_rep_list, info_int)
        self.parse_int()
        skipped = RObject(RObjectInfo(RObjectType.ANY, False, False, False, 0, 0), None, None)
        if code == _RAW:
            self.parse_string(self.parse_int())
        if code == _PACKAGE:
            self.parse_int()
            self._parse_vector_value(reference_list, bytecode_rep_list)
        if code in (_PACKAGE, _WEAK_REFERENCE):
            reference_list.append(skipped)
        if flags & _HAS_ATTRIBUTES:
            self.parse_R_object(reference_list, bytecode_rep_list)
        return skipped

    def parse_int(self) -> int:
        """Several times faster than rdata's, which makes an array for each."""
        if len(word := self.file.read(4)) < 4:
            raise EOFError("it is cut short")
        return int.from_bytes(word, signed=True)

    def _peek(self) -> int:
        flags = self.parse_int()
        self.file.seek(-4, 1)
        return flags


@dataclass(frozen=True)
class RValue:
    """An R object, and the encoding of those of its strings that name none."""

    node: RObject
    encoding: str

    @property
    def kind(self) -> RObjectType:
        return self.node.info.type

    @cached_property
    def attributes(self) -> dict[str, "RValue"]:
        return dict(self._child(self.node.attributes).pairs()) if self.node.attributes else {}

    def texts_of(self, attribute: str) -> list[Any]:
        """An attribute's strings, or none if it is absent or holds something else."""
        value = self.attributes.get(attribute)
        return value.texts() if value and value.kind is RObjectType.STR else []

    def pairs(self) -> Iterator[tuple[str, "RValue"]]:
        """The named items of a pairlist, such as a workspace."""
        link = self.node
        while link.info.type is RObjectType.LIST:
            if link.tag:
                yield self._text(self._child(link.tag).node.value), self._child(link.value[0])
            link = link.value[1]

    def items(self) -> list["RValue"]:
        return [self._child(node) for node in self.node.value]

    def texts(self) -> list[Any]:
        """Strings, with None for NA."""
        return [self._text(node) for node in self.node.value]

    def vector(self) -> pd.Series:
        """Logicals, integers, doubles or strings, with no regard to their class."""
        if self.kind is RObjectType.STR:
            return pd.Series(self.texts(), dtype="str")
        values = pd.Series(np.ma.getdata(self.node.value))
        if self.kind is RObjectType.REAL:
            return values
        nullable = values.astype("boolean" if self.kind is RObjectType.LGL else "Int64")
        return nullable.mask(np.ma.getmaskarray(self.node.value))

    def _text(self, node: RObject) -> Any:
        text = convert_char(node, default_encoding=self.encoding)
        return text.decode(errors="backslashreplace") if isinstance(text, bytes) else text

    def _child(self, node: RObject) -> "RValue":
        return RValue(_expanded(node.referenced_object or node), self.encoding)


def parse_r(content: bytes, encoding: str | None) -> RValue:
    """The object of an .rds file, or the pairlist of an .RData file's objects."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _MAX_DEPTH))
    try:
        if start := re.match(rb"(RDX\d\n)?X\n", content):
            body = memoryview(content)[start.end() :]
            parsed = _Parser(body, expand_altrep=False, altrep_constructor_dict={}).parse_all()
        else:
            parsed = parse_data(content, expand_altrep=False)
    finally:
        sys.setrecursionlimit(limit)
    return RValue(_expanded(parsed.object), encoding or parsed.extra.encoding or "utf-8")


def _expanded(node: RObject) -> RObject:
    """The plain vector behind one of R's compact forms (ALTREP), such as 1:n, if it is known."""
    if node.info.type is not RObjectType.ALTREP:
        return node
    about, state, attributes = node.value
    symbol = about.value[0].referenced_object or about.value[0]
    form = symbol.value.value
    if form.startswith(b"wrap_"):
        return replace(_expanded(state.value[0]), attributes=attributes)
    if form == b"deferred_string":  # as.character() of numbers; rdata's loses NA
        numbers = RValue(_expanded(state.value[0]), "ascii").vector()
        char = RObjectInfo(RObjectType.CHAR, False, False, False, 0, 0)
        texts = [RObject(char, None if pd.isna(x) else b"%.15g" % x, None) for x in numbers]
        return RObject(replace(char, type=RObjectType.STR), texts, attributes)
    if form in DEFAULT_ALTREP_MAP:
        return RObject(*DEFAULT_ALTREP_MAP[form](state), attributes)
    return node
