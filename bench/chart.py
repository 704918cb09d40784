#!/usr/bin/env python3
"""Draw tables from `race.py --json`, side by side: how many times as fast lazix is as each peer."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

PEERS = {
    "numpy": ("NumPy", "o"),
    "torch": ("PyTorch", "s"),
    "inductor": ("torch.compile", "D"),
    "jax": ("JAX", "^"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()
    tables = {path.stem: json.loads(path.read_text()) for path in options.tables}
    names = list(next(iter(tables.values())))
    figure = Figure((1.5 + 4.5 * len(tables), 1.5 + 0.27 * len(names)), layout="constrained")
    panels = figure.subplots(1, len(tables), sharey=True, squeeze=False)[0]
    for panel, (title, table) in zip(panels, tables.items(), strict=True):
        for peer, (label, marker) in PEERS.items():
            if peer in table[names[0]]:
                ratios = [table[name][peer]["time"] / table[name]["lazix"]["time"] for name in names]
                panel.plot(ratios, names, marker, label=label, markersize=5)
        panel.axvline(1, color="black", linewidth=1)
        panel.set(title=title, xscale="log", xlabel="peer's time / lazix's time (right of 1: lazix is faster)")
        panel.xaxis.set(major_formatter=FuncFormatter(lambda x, _: f"{x:g}x"), minor_formatter=NullFormatter())
        panel.grid(alpha=0.3)
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=len(PEERS), frameon=False)
    figure.savefig(options.output)
    print(f"The chart is in {options.output}")


if __name__ == "__main__":
    main()
