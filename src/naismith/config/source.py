"""Where a study's rows come from."""

import re
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from naismith.config.priors import WrittenPrior
from naismith.config.section import PathText, Section
from naismith.errors import InputError

MAX_ROWS = 10_000_000
_DOWNLOADS = Path("data/downloads")


def _web_address(url: str) -> str:
    if not re.match(r"https?://[^/]", url):
        raise InputError("this must start with https:// or http://")
    host, _, rest = url.partition("//")[2].replace("?", "/").replace("#", "/").partition("/")
    if ":" in host.rpartition("@")[2] and "@" in rest:
        raise InputError("in a password, write / as %2F, ? as %3F and # as %23")
    return url


def _digest(written: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{64}", written.lower()):
        raise InputError("this must be 64 hexadecimal digits, as sha256sum prints")
    return written.lower()


def public_url(url: str) -> str:
    """Without a password or a query, which may hold a token."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _date_spelling(written: str) -> str:
    codes = set(re.findall(r"%(.)", written))
    if not (codes & set("yY") and codes & set("mbBj")):
        raise InputError('write the spelling with %d, %m and %Y or %y, such as "%d/%m/%Y"')
    return written


class Notation(Section):
    """How the data write numbers, gaps and dates."""

    decimal: Literal[".", ","] | None = None
    missing: list[str] | None = None
    dates: Annotated[str, AfterValidator(_date_spelling)] | None = None


class Source(Notation):
    """A file, a download, values written in the config, or a simulation."""

    path: PathText | None = None
    url: Annotated[str, AfterValidator(_web_address)] | None = None
    sha256: Annotated[str, AfterValidator(_digest)] | None = None
    sheet: str | None = None
    encoding: str = "utf-8-sig"
    values: dict[str, list[Any]] | None = None
    simulate: dict[str, WrittenPrior] | None = None
    rows: int | None = Field(None, ge=1, le=MAX_ROWS)

    shorthand = "path"

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        origins = self.path, self.url, self.values, self.simulate
        if sum(origin is not None for origin in origins) != 1:
            raise InputError("give exactly one of path, url, values and simulate")
        if "://" in (self.path or ""):
            raise InputError("write a download as {url: ..., sha256: ...}")
        for one, other in (("simulate", "rows"), ("url", "sha256")):
            if (getattr(self, one) is None) != (getattr(self, other) is None):
                raise InputError(f"{one} and {other} go together")
        if len({len(column) for column in (self.values or {}).values()}) > 1:
            raise InputError("the columns under values must have the same length")
        return self

    @property
    def name(self) -> str | None:
        """What messages and the report call the file, if there is one."""
        return public_url(self.url) if self.url else self.path

    @property
    def file(self) -> Path:
        if self.url:
            return _DOWNLOADS / f"{self.sha256}{PurePosixPath(urlsplit(self.url).path).suffix}"
        return Path(str(self.path))
