"""Draws a dumped graph as SVG, so that a notebook needs no Graphviz."""

import re
from html import escape

COLUMN, ROW, BOX_HEIGHT, GAP = 7.3, 56, 26, 14
LONGEST_LABEL = 64
NODE = re.compile(r"\s*%(\d+) = (.*)")


def _layers(dump: str) -> tuple[list[list[str]], dict[str, str], list[tuple[str, str]]]:
    """Nodes by their distance from the parameters, their labels, and the edges."""
    layers: list[list[str]] = []
    depths: dict[str, int] = {}
    labels, edges = {}, []
    for name, text in (match.groups() for match in map(NODE.match, dump.splitlines()) if match):
        operands = [operand for operand in dict.fromkeys(re.findall(r"%(\d+)", text)) if operand in depths]
        depths[name] = max((depths[operand] + 1 for operand in operands), default=0)
        layers += [[]] * (depths[name] == len(layers))
        layers[depths[name]].append(name)
        label = f"%{name} = {text}"
        labels[name] = label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 3] + "..."
        edges += [(operand, name) for operand in operands]
    return layers, labels, edges


def draw(dump: str) -> str:
    layers, labels, edges = _layers(dump)
    widths = {name: len(label) * COLUMN + GAP for name, label in labels.items()}
    spans = [sum(widths[name] + GAP for name in layer) + GAP for layer in layers]
    width = max(spans, default=0)
    centres, boxes = {}, []
    for depth, (layer, span) in enumerate(zip(layers, spans, strict=True)):
        left, top = (width - span) / 2 + GAP, depth * ROW + GAP
        for name in layer:
            centres[name] = left + widths[name] / 2, top
            boxes.append(
                f'<rect x="{left:.0f}" y="{top}" width="{widths[name]:.0f}" height="{BOX_HEIGHT}" rx="5" '
                f'fill="#eef3fb" stroke="#46639b"/><text x="{centres[name][0]:.0f}" y="{top + 17}">'
                f"{escape(labels[name])}</text>"
            )
            left += widths[name] + GAP
    lines = [
        f'<path d="M{centres[source][0]:.0f} {centres[source][1] + BOX_HEIGHT}L{centres[user][0]:.0f} '
        f'{centres[user][1]}" stroke="#8896b0"/>'
        for source, user in edges
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{len(layers) * ROW}" '
        f'font-family="monospace" font-size="12" text-anchor="middle">{"".join(lines + boxes)}</svg>'
    )
