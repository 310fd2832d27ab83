"""A model as a directed graph, drawn from its own structure."""

from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrow, Rectangle

from naismith.errors import listed
from naismith.reporting.equations import is_categorical, predictors
from naismith.reporting.figures.canvas import GREY, INK, WIDTH, Gallery, short
from naismith.reporting.markup import Markdown
from naismith.reporting.study_view import SYMBOLS, StudyView
from naismith.results import ModelResults

_LETTERS = SYMBOLS | {"dispersion": "φ", "precision": "φ", "shape": "α", "zero": "π"}
_LETTERS |= {"threshold": "κ", "range": "ℓ", "mixing": "ψ", "rho": "ρ"}
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_RADIUS, _INCHES = 0.3, 0.42  # of a node; of one unit


@dataclass(frozen=True)
class _Node:
    x: float
    y: float
    text: str
    kind: str = "free"  # or known, or derived


type _Edge = tuple[_Node, _Node]


def graph(view: StudyView, model: ModelResults, gallery: Gallery) -> Markdown:
    """Latent terms stack on the left, and feed the rows' plate on the right."""
    record = model.record
    figure = Figure(figsize=(WIDTH, 1))
    panel = figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[])
    response = _Node(2.6, 0, "yᵢ", "known")
    edges = _predictor_edges(panel, record, response)
    if record["has_trials"] or record["has_se"]:
        edges.append((_Node(3.7, 0, "nᵢ" if record["has_trials"] else "sᵢ", "known"), response))
    rows = [node for edge in edges for node in edge if node.text.endswith("ᵢ")]
    right, bottom = max(node.x for node in rows), min(node.y for node in rows)
    count = f"{view.study.record['used_rows']:,} rows"
    _plate(panel, 0.65, bottom - 0.85, right - 0.1, 1.35 - bottom, count)
    owned = {name for term in record["terms"] for name in term["parameters"]} | {*record["effects"]}
    family: dict[str, list[str]] = {}
    for name in (p["parameter"] for p in record["priors"] if p["parameter"] not in owned):
        family.setdefault(name.partition("[")[0], []).append(name)
    for k, (stem, names) in enumerate(family.items()):
        edges.append((_parameter(record, names, 2.6 + 0.9 * k, 1.2, _letter(stem)), response))
    _draw(panel, edges)
    nodes = [node for edge in edges for node in edge]
    low, half = min(node.y for node in nodes) - 0.95, WIDTH / _INCHES / 2
    centre = (min(node.x for node in nodes) + max(node.x for node in nodes)) / 2
    panel.set(xlim=(centre - half, centre + half), ylim=(low, 1.6))
    figure.set_figheight((1.6 - low) * _INCHES)
    caption = (
        f"The {model.name} model as a graph. Shaded nodes are known, dashed ones follow from "
        "their parents, and a box repeats its contents."
    )
    parents = ["the coefficients"] * bool(record["effects"]) + list(family)
    parents += [f"the values of {term['name']}" for term in record["terms"]]
    alt = f"{view.response(model)} depends on {listed(parents or ['no parameter'], 8)}."
    return gallery.add(figure, f"{model.name}-graph", caption, alt)


def _predictor_edges(panel: Axes, record: dict[str, Any], response: _Node) -> list[_Edge]:
    """Each linear predictor, under the last one's terms. One stands for all the categories'."""
    edges, y = [], 0.0
    owners = predictors(record)[: 1 if is_categorical(record) else None]
    for place, owner in enumerate(owners):
        own = _Node(1.2, y, f"{_letter(owner) if place else 'η'}ᵢ", "derived")
        edges.append((own, response))
        names = [name for name, e in record["effects"].items() if e["submodel"] == owner]
        if names and place:
            edges.append((_parameter(record, names, -1, y, f"β{'′' * place}"), own))
            y -= 1.1
        elif names:
            edges.append((_parameter(record, names, 1.2, 1.2, "β"), own))
        has_slopes = any(not name.endswith("Intercept") for name in names)
        if has_slopes or (record["has_offset"] and not place):
            edges.append((_Node(1.2, -1, "xᵢ", "known"), own))
        for k, term in enumerate(record["terms"]):
            if term["submodel"] == owner:
                mark = str(k + 1).translate(_SUBSCRIPTS) * (len(record["terms"]) > 1)
                values = _Node(-1, y, f"u{mark}ⱼ")
                edges += [(values, own), *_term_edges(panel, record, term, values, mark)]
                y -= 1.6
        y = min(y, -2.1)
    return edges


def _term_edges(
    panel: Axes, record: dict[str, Any], term: dict[str, Any], values: _Node, mark: str
) -> list[_Edge]:
    """All of a term's sds share one node, as do its correlations."""
    kind = {"smooth": "curve" + "s" * (term["levels"] > 1), "series": "times"}.get(term["kind"])
    label = f"{term['levels']:,} {term.get('group') or kind or term['kind']}"
    _plate(panel, -2.2, values.y - 0.85, 2.4, 1.35, short(label, 15))
    width = len(term["labels"])
    sds, others = term["parameters"][:width], term["parameters"][width:]
    edges = [(_parameter(record, sds, -3, values.y, f"τ{mark}"), values)]
    if others:
        letter = "Ω" if width > 1 else _letter(others[0].rpartition(".")[2])
        edges.append((_parameter(record, others, -3, values.y - 0.75, letter), values))
    return edges


def _letter(name: str) -> str:
    return _LETTERS.get(name, name[0])


def _parameter(record: dict[str, Any], names: list[str], x: float, y: float, text: str) -> _Node:
    return _Node(x, y, text, "free" if set(names) & set(record["free"]) else "known")


def _draw(panel: Axes, edges: list[_Edge]) -> None:
    for node in dict.fromkeys(node for edge in edges for node in edge):
        look = {
            "fc": "#d9d9d9" if node.kind == "known" else "white",
            "ls": "--" if node.kind == "derived" else "-",
        }
        panel.add_artist(Circle((node.x, node.y), _RADIUS, ec=INK, lw=0.8, **look))
        panel.text(node.x, node.y, node.text, ha="center", va="center_baseline", size=9)
    for source, end in edges:
        way = complex(end.x - source.x, end.y - source.y)
        start, length = (
            complex(source.x, source.y) + _RADIUS * way / abs(way),
            way * (1 - 2 * _RADIUS / abs(way)),
        )
        head: dict[str, Any] = {"head_width": 0.1, "length_includes_head": True}
        panel.add_artist(
            FancyArrow(start.real, start.imag, length.real, length.imag, color=INK, lw=0.7, **head)
        )


def _plate(panel: Axes, x: float, y: float, width: float, height: float, text: str) -> None:
    panel.add_artist(Rectangle((x, y), width, height, fill=False, ec=GREY, lw=0.8))
    panel.text(x + width - 0.08, y + 0.08, text, ha="right", va="bottom", size=7, color="#555555")
