"""A model as a directed graph, drawn from its own structure."""

from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrow, Rectangle

from naismith.reporting.figures.canvas import GREY, INK, WIDTH, Gallery, short
from naismith.reporting.markup import Markdown
from naismith.reporting.study_view import SYMBOLS, StudyView
from naismith.results import ModelResults

_LETTERS = SYMBOLS | {"dispersion": "φ", "gp.range": "ℓ", "car.mixing": "ψ", "car.rho": "ρ"}
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_RADIUS, _INCHES = 0.3, 0.42  # of a node; of one unit


@dataclass(frozen=True)
class _Node:
    x: float
    y: float
    text: str
    kind: str = "free"  # or known, or derived


def graph(view: StudyView, model: ModelResults, gallery: Gallery) -> Markdown:
    """Latent terms stack on the left, and feed the rows' plate on the right."""
    record, terms = model.record, model.record["terms"]
    figure = Figure(figsize=(WIDTH, 1))
    panel = figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[])

    def parameter(name: str, x: float, y: float, text: str) -> _Node:
        return _Node(x, y, text, "free" if name in record["free"] else "known")

    eta, response = _Node(1.2, 0, "ηᵢ", "derived"), _Node(2.6, 0, "yᵢ", "known")
    edges = [(eta, response)]
    if record["effects"]:
        is_free = bool(set(record["effects"]) & set(record["free"]))
        edges.append((_Node(1.2, 1.2, "β", "free" if is_free else "known"), eta))
    if set(record["effects"]) - {"Intercept"} or record["has_offset"]:
        edges.append((_Node(1.2, -1, "xᵢ", "known"), eta))
    if record["has_trials"] or record["has_se"]:
        edges.append((_Node(2.6, -1, "nᵢ" if record["has_trials"] else "sᵢ", "known"), response))
    bottom = min(0, *(source.y for source, _ in edges))
    _plate(
        panel,
        0.65,
        bottom - 0.85,
        2.5,
        1.35 - bottom,
        f"{view.study.record['used_rows']:,} rows",
    )
    owned = {name for term in terms for name in term["parameters"]} | set(record["effects"])
    family = [prior["parameter"] for prior in record["priors"] if prior["parameter"] not in owned]
    edges += [
        (parameter(name, 2.6 + 0.9 * k, 1.2, _LETTERS.get(name, name[0])), response)
        for k, name in enumerate(family)
    ]
    for k, term in enumerate(terms):
        mark, y = str(k + 1).translate(_SUBSCRIPTS) * (len(terms) > 1), -1.6 * k
        values = _Node(-1, y, f"u{mark}ⱼ")
        _plate(
            panel,
            -2.2,
            y - 0.85,
            2.4,
            1.35,
            short(
                f"{term['levels']:,} {term['name'] if term['kind'] == 'groups' else term['kind']}",
                15,
            ),
        )
        edges.append((values, eta))
        for j, name in enumerate(term["parameters"]):
            edges.append(
                (parameter(name, -3, y - 0.75 * j, _LETTERS.get(name, f"τ{mark}")), values)
            )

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
    low, half = min(node.y for edge in edges for node in edge) - 0.95, WIDTH / _INCHES / 2
    centre = 0 if terms else 2
    panel.set(xlim=(centre - half, centre + half), ylim=(low, 1.6))
    figure.set_figheight((1.6 - low) * _INCHES)
    caption = (
        f"The {model.name} model as a graph. Shaded nodes are known, the dashed one follows from "
        "its parents, and a box repeats its contents."
    )
    return gallery.add(
        figure, f"{model.name}-graph", caption, "Arrows from each parameter to the response."
    )


def _plate(panel: Axes, x: float, y: float, width: float, height: float, text: str) -> None:
    panel.add_artist(Rectangle((x, y), width, height, fill=False, ec=GREY, lw=0.8))
    panel.text(x + width - 0.08, y + 0.08, text, ha="right", va="bottom", size=7, color="#555555")
