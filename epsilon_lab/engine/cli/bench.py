"""The `bench` command: the speed of a DP step, beside no DP and beside other libraries."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from epsilon_lab.engine.cli.common import AsJson, emit, table
from epsilon_lab.engine.errors import InputError

if TYPE_CHECKING:
    from epsilon_lab.engine.timing.steps import TimeStep

commands = typer.Typer()

_SHAPES = ["600-128-100", "1280-10", "1000-512-10", "100-512-10", "50-64-2"]


@commands.command()
def bench(
    shape: Annotated[
        list[str] | None, Option(help="Features-hidden-classes, features-classes or cnn. Repeatable.")
    ] = None,
    batch_size: Annotated[list[int] | None, Option(min=1, max=5000, help="Repeatable. Default: 100 and 1000.")] = None,
    peer_timer: Annotated[Path | None, Option(exists=True, help="Another script to time the peers with.")] = None,
    as_json: AsJson = False,
) -> None:
    """Time a DP step on one thread, beside no DP and the peers that EPSILON_LAB_TF_PRIVACY and _OPACUS name."""
    from epsilon_lab.engine.jobs.process import ONE_THREAD

    os.environ.update(ONE_THREAD)
    steps = [(name, _step(name, size)) for size in batch_size or (100, 1000) for name in shape or _SHAPES]
    rows = [_measure(name, step, peer_timer) for name, step in steps]
    lines = (
        (
            row["shape"],
            f"{row['batch_size']:,}",
            f"{row['dp_ms']:.3f}",
            f"{row['dp_ms'] / row['no_dp_ms']:.2f}x",
            *((row["fastest_peer"], f"{row['peer_ms']:.3f}", f"{row['speedup']:.2f}x") if row["peers"] else "---"),
        )
        for row in rows
    )
    header = ("Shape", "Batch", "DP step, ms", "Over no DP", "Fastest peer", "Its step, ms", "We are faster by")
    emit(as_json, {"steps": rows}, table(header, lines))


def _step(shape: str, batch_size: int) -> "TimeStep":
    from epsilon_lab.engine.timing.steps import CNN, TimeStep
    from epsilon_lab.engine.training.architecture import Architecture

    if shape == "cnn":
        return TimeStep(architecture=CNN, batch_size=batch_size)
    widths = [int(width) if width.isdecimal() else 0 for width in shape.split("-")]
    if len(widths) not in (2, 3) or not all(0 < width <= 4096 for width in widths):
        raise InputError(f"Shape cannot be {shape}: write two or three widths up to 4096, as in 600-128-100.")
    return TimeStep(architecture=Architecture((widths[0],), tuple(widths[1:-1]), widths[-1]), batch_size=batch_size)


def _measure(shape: str, step: "TimeStep", peer_timer: Path | None) -> dict[str, Any]:
    """Each side's best repeat."""
    from epsilon_lab.engine.timing.peers import configured_peers, time_peer
    from epsilon_lab.engine.timing.steps import time_in_turns

    print(f"Timing {shape} at batch size {step.batch_size:,}", file=sys.stderr)
    dp, no_dp = (1000 * min(each) for each in time_in_turns([step.prepare(private=True), step.prepare(private=False)]))
    peers = {
        f"{peer} {mode}": 1000 * seconds
        for peer in ([] if step.architecture.convolutions else configured_peers())
        for mode, seconds in time_peer(peer, step, peer_timer).dp_seconds.items()
    }
    row = {"shape": shape, "batch_size": step.batch_size, "dp_ms": dp, "no_dp_ms": no_dp, "peers": peers}
    if fastest := min(peers, key=peers.__getitem__, default=None):
        row |= {"fastest_peer": fastest, "peer_ms": peers[fastest], "speedup": peers[fastest] / dp}
    return row
