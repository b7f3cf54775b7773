"""Draws the output of `kiln bench --json`: each call's ratio to a peer, against the time that the call takes."""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt

KINDS = {"GFLOP/s": "Level 3", "GB/s": "Levels 1 and 2"}
# Higher ones are drawn at the last, so that losses stay readable.
RATIOS = [0.001, 0.01, 0.1, 0.25, 0.5, 0.7, 1, 1.5, 2, 3, 4, 6]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="what `kiln bench --json` printed")
    parser.add_argument("peer", choices=["cublas", "openblas", "clblast", "clblas"])
    parser.add_argument("chart", type=Path, help="the image to write, such as chart.svg")
    arguments = parser.parse_args()
    run = json.loads(arguments.results.read_bytes())
    raced = [call for call in run["calls"] if "ratio" in call["results"].get(arguments.peer, {})]
    if not raced:
        parser.error(f"no call in {arguments.results} was raced against {arguments.peer}")

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "kiln"})  # Small, and the same each time.
    figure, axes = plt.subplots(figsize=(8, 4), layout="constrained")
    series: dict[str, list[dict]] = {kind: [] for kind in KINDS.values()}
    for call in raced:
        kind = "Offload, with transfers" if call.get("through") == "offload" else KINDS[call["unit"]]
        series.setdefault(kind, []).append(call["results"])
    for kind, results in series.items():
        microseconds = [1e6 * result["kiln"]["seconds"] for result in results]
        ratios = [min(result[arguments.peer]["ratio"], RATIOS[-1]) for result in results]
        axes.loglog(microseconds, ratios, ".", label=kind)
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_yscale("log", base=2)
    lowest = axes.get_ylim()[0]  # Ticks would stretch the axis to reach them.
    axes.set_yticks(RATIOS, [*(f"{ratio}x" for ratio in RATIOS[:-1]), f"≥{RATIOS[-1]}x"])
    axes.set_ylim(lowest, 1.1 * RATIOS[-1])
    axes.set(title=run["device"], xlabel="Kiln's time for the call, µs", ylabel=f"Speed over {arguments.peer}")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(arguments.chart, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
