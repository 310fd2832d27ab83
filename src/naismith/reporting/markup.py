"""Markdown in which users' text stays text: whatever is not marked as markup gets escaped."""

import html
import re
import string
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import jinja2

from naismith.errors import listed
from naismith.reporting import numbers

TEMPLATES = Path(__file__).with_name("templates")
MOST_ROWS = 40

_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_NUMERIC = re.compile(r"[−<>]? ?\d(?!.*\), ).*|–|exact|")


class Markdown(str):
    """Text that is markup already."""


def one_line(text: object) -> str:
    return _CONTROLS.sub(" ", str(text)).strip()


def escape(text: object) -> Markdown:
    if isinstance(text, Markdown):
        return text
    return Markdown(_PUNCTUATION.sub(r"\\\g<0>", _CONTROLS.sub(" ", str(text))))


def maths(latex: str) -> Markdown:
    return Markdown(f"${latex}$")


def anchor(kind: str, *parts: str) -> Markdown:
    """An identifier that is valid whatever the parts hold."""
    return Markdown(f"{kind}-{zlib.crc32('/'.join(parts).encode()):08x}")


def table(rows: Iterable[Mapping[str, object]], caption: str) -> Markdown:
    """Rows map headings to cells. Numbers align right. A long table is cut short, and says so."""
    if not (records := list(rows)):
        return Markdown("")
    header, cells = list(records[0]), [list(record.values()) for record in records]
    caption = escape(caption)
    if len(cells) > MOST_ROWS:
        caption += f" The first {MOST_ROWS} of {len(cells):,} rows; the result files hold them all."
        cells = cells[:MOST_ROWS]
    is_numeric = [
        all(_NUMERIC.fullmatch(str(cell)) for cell in c) for c in zip(*cells, strict=True)
    ]
    # The rule's dashes give the columns' shares of the width, in Word.
    dashes = ("-" * 4 * _width(*own) for own in zip(header, zip(*cells, strict=True), strict=True))
    rule = [
        Markdown(f"{line}:" if numeric else f":{line}")
        for line, numeric in zip(dashes, is_numeric, strict=True)
    ]
    grid: list[Iterable[object]] = [header, rule, *cells]
    lines = [f"| {' | '.join(map(escape, row))} |" for row in grid]
    return Markdown("\n".join([*lines, "", f": {caption} {{#tbl-numbered}}", ""]))


def _width(heading: str, cells: Iterable[object]) -> int:
    """In letters. A heading may wrap, and so may a long cell."""
    return 3 + min(24, max(map(len, [*heading.split(), *map(str, cells)])))


def image(path: str, caption: str, alt: str) -> Markdown:
    # Quarto expands shortcodes in attributes, and escapes do not work there.
    plain = re.sub(r"[^\w ,.;:()%/+−’×=-]", " ", one_line(alt))
    return Markdown(f'![{escape(caption)}]({path}){{#fig-numbered fig-alt="{plain}"}}\n')


def fold(summary: str) -> Markdown:
    """What follows, up to `unfold`, is folded away in HTML and printed in the PDF."""
    return _html(f"<details><summary>{html.escape(summary)}</summary>")


def _html(raw: str) -> Markdown:
    return Markdown(f"```{{=html}}\n{raw}\n```")


def numbered(markdown: str, part: str) -> str:
    """Quarto numbers the figures and tables that have identifiers of their own."""
    places = iter(range(len(markdown)))
    return re.sub(
        r"(?<!\\)\{#(fig|tbl)-numbered",
        lambda found: f"{{#{found[1]}-{part}{next(places)}",
        markdown,
    )


def for_word(markdown: str, counts: Counter[str]) -> str:
    """With PNG figures, and numbers in the captions. `counts` runs on between calls.

    Quarto would number them by putting each inside a table, which is hard to edit or copy.
    """

    def number(kind: str) -> str:
        counts[kind] += 1
        return f"{kind} {counts[kind]}: "

    markdown = re.sub(
        r"(?m)^: (.*) \{#tbl-numbered\}$", lambda m: f": {number('Table')}{m[1]}", markdown
    )
    return re.sub(
        r"(?m)^!\[(.*)\]\((\S+)\.svg\)\{#fig-numbered ",
        lambda m: f"![{number('Figure')}{m[1]}]({m[2]}.png){{",
        markdown,
    )


def fill(template: str, folder: Path = TEMPLATES, **values: Any) -> Markdown:
    """Fill a Jinja template. Comments are `{## … ##}`, because `{#` opens a Quarto identifier."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        finalize=escape,
        undefined=jinja2.StrictUndefined,
        comment_start_string="{##",
        comment_end_string="##}",
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals |= {"numbers": numbers, "listed": listed, "table": table, "maths": maths}
    environment.globals |= {"fold": fold, "unfold": _html("</details>")}
    environment.globals["new_page"] = Markdown("{{< pagebreak >}}")
    environment.filters["markup"] = Markdown  # for a macro's output, which is escaped already
    return Markdown(environment.get_template(template).render(values))
