#!/usr/bin/env python3
"""Plots a sweep of segment lengths from parprim-bench's CSV, as a small SVG.

There is one panel for each operation and type in the file, with both axes logarithmic.

    parprim-bench --csv sweep.csv cuda/sweep/segsort/u32/
    scripts/plot_sweep.py sweep.csv > sweep.svg
"""

import argparse
import csv
import math
import sys
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

WIDTH, PANEL_HEIGHT = 720, 300
LEFT, RIGHT, TOP, BOTTOM = 64, 24, 52, 44
LEGEND_STEP = 130

# Label, colour and dashes of each line, in the legend's order.
STYLES = {
    "parprim": ("parprim", "#0072b2", "none"),
    "cub": ("CUB", "#d55e00", "none"),
    "cub-flat": ("CUB, flat sort", "#d55e00", "5 4"),
    "vqsort": ("vqsort per row", "#009e73", "none"),
    "std::sort": ("std::sort per row", "#cc79a7", "none"),
    "copy": ("copy", "#777", "2 3"),
}
OPERATIONS = {"segsort": "sort", "segsum": "sum", "segscan": "scan"}


@dataclass
class Panel:
    """The microseconds of each contender at each length."""

    title: str
    hardware: str
    lines: dict[str, dict[int, float]] = field(default_factory=dict)


def read_panels(path: Path) -> list[Panel]:
    """Collects the sweep's rows, less those that failed."""
    panels: dict[str, Panel] = {}
    with path.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if "/sweep/" not in row["case"] or row["failure"] or row["contender"] not in STYLES:
                continue
            sweep, length = row["case"].rsplit("/", 1)
            operation, types = sweep.split("/")[2:]
            items = types.upper().replace("-", " keys with ") + (" values" if "-" in types else "")
            title = f"Segmented {OPERATIONS[operation]} of {int(row['items']):,} {items}"
            panel = panels.setdefault(sweep, Panel(title, row["hardware"].split(";")[0]))
            panel.lines.setdefault(row["contender"], {})[int(length)] = float(row["microseconds"])
    return list(panels.values())


def label(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(text)}</text>'


def duration(microseconds: float) -> str:
    return f"{microseconds / 1000:g} ms" if microseconds >= 1000 else f"{microseconds:g} µs"


def draw_panel(panel: Panel) -> list[str]:
    times = [time for line in panel.lines.values() for time in line.values()]
    low, high = math.floor(math.log10(min(times))), math.floor(math.log10(max(times))) + 1
    octaves = max(1, *(math.log2(length) for length in panel.lines["parprim"]))
    right, bottom = WIDTH - RIGHT, PANEL_HEIGHT - BOTTOM

    def x(length: int) -> float:
        return LEFT + (right - LEFT) * math.log2(length) / octaves

    def y(time: float) -> float:
        return bottom - (bottom - TOP) * (math.log10(time) - low) / (high - low)

    parts = [
        f'<g font-weight="bold">{label(LEFT, 20, panel.title, "start")}</g>',
        label(LEFT, PANEL_HEIGHT - 8, "Items in each segment", "start"),
        label(right, PANEL_HEIGHT - 8, panel.hardware, "end"),
    ]
    grid = ""
    for time in (10.0**decade for decade in range(low, high + 1)):
        grid += f"M{LEFT} {y(time):.0f}H{right}"
        parts.append(label(LEFT - 6, y(time) + 4, duration(time), "end"))
    for octave in range(0, int(octaves) + 1, 2):
        grid += f"M{x(2**octave):.0f} {TOP}V{bottom}"
        name = f"{2 ** (octave % 10)}{['', 'Ki', 'Mi', 'Gi'][octave // 10]}"
        parts.append(label(x(2**octave), bottom + 16, name))
    parts.append(f'<path d="{grid}" stroke="#e4e4e4"/>')

    for slot, contender in enumerate(c for c in STYLES if c in panel.lines):
        name, colour, dashes = STYLES[contender]
        points = sorted(panel.lines[contender].items())
        curve = " ".join(f"{x(length):.1f},{y(time):.1f}" for length, time in points)
        key = LEFT + slot * LEGEND_STEP
        parts.append(
            f'<path d="M{key} 36h20M{curve}" fill="none" stroke="{colour}" stroke-width="2" '
            f'stroke-linejoin="round" stroke-dasharray="{dashes}"/>'
        )
        parts.append(label(key + 25, 40, name, "start"))
    return parts


def draw(panels: list[Panel]) -> str:
    height = PANEL_HEIGHT * len(panels)
    root = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">'
    )
    parts = [root, '<rect width="100%" height="100%" fill="#fff"/>']
    for index, panel in enumerate(panels):
        parts.append(f'<g transform="translate(0 {index * PANEL_HEIGHT})">')
        parts += [*draw_panel(panel), "</g>"]
    return "\n".join([*parts, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("csv", type=Path, help="a file from parprim-bench --csv")
    path = parser.parse_args().csv
    try:
        panels = read_panels(path)
    except OSError as error:
        sys.exit(f"{path}: {error.strerror}")
    except (KeyError, ValueError) as error:
        sys.exit(f"{path}: not a CSV from parprim-bench ({error})")
    if not panels:
        sys.exit(f"{path}: no case with /sweep/ in its name has passed")
    print(draw(panels))


if __name__ == "__main__":
    main()
