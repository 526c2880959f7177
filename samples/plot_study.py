#!/usr/bin/env python3
"""Plots one panel of a study's CSV table, with its intervals. It needs matplotlib.

    plot_study.py DIR/launch.csv size size.png
"""

import csv
import sys

from matplotlib.figure import Figure


def plot(table: str, panel: str, picture: str) -> None:
    with open(table, newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file)
                if row["panel"] == panel and row["measured"] == "true"]
    if not rows:
        sys.exit(f"{table} has no measured rows in the panel {panel}.")
    figure = Figure(layout="constrained")
    axes = figure.subplots()
    for series in dict.fromkeys(row["series"] for row in rows):
        own = [row for row in rows if row["series"] == series]
        labels = [row["label"] for row in own]
        low, median, high = (
            [float(row[key]) for row in own] for key in ("ms_low", "ms", "ms_high")
        )
        (line,) = axes.plot(labels, median, marker="o", label=series)
        axes.vlines(labels, low, high, color=line.get_color())
    axes.set(yscale="log", ylabel="milliseconds")
    axes.tick_params("x", rotation=30)
    axes.legend()
    figure.savefig(picture)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    plot(*sys.argv[1:])
