"""The DP time multiplier across network sizes, methods and libraries."""

from typing import Any, NamedTuple

from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.timing.peers import TimePeer, configured_peers
from epsilon_lab.engine.timing.steps import TimeStep, cnn_steps, grid


class TimeCost(NamedTuple):
    ours: list[TimeStep]
    plain: list[TimeStep]
    cnn: list[TimeStep]
    peers: list[TimePeer]

    @classmethod
    def of_size(cls, *, full: bool) -> "TimeCost":
        ours = grid() if full else grid((10, 100, 1000), (32, 512))
        # The slow methods are timed on fewer networks, from the smallest to the largest.
        by_size = sorted(ours, key=lambda step: step.architecture.parameters)
        few = by_size[::4] if full else [by_size[0], by_size[3], by_size[-1]]
        return cls(
            ours,
            plain=[step.replace(plain=True) for step in few],
            cnn=cnn_steps() if full else cnn_steps((10,)),
            peers=[TimePeer(peer=peer, step=step) for peer in configured_peers() for step in few],
        )

    @property
    def tasks(self) -> list[Task[Any]]:
        return [*self.ours, *self.plain, *self.cnn, *self.peers]

    def conclusion(self, results: Results) -> str:
        """From what has been measured so far; empty before that."""
        ours, plain, cnn = (
            [timing.multiplier.value for step in steps if (timing := results.get(step))]
            for steps in (self.ours, self.plain, self.cnn[:1])
        )
        if not ours:
            return ""
        span = " to ".join(dict.fromkeys((f"{min(ours):.1f}", f"{max(ours):.1f}")))
        sentence = f"On this machine, training takes {span} times as long with DP"
        sentence += f", and {cnn[0]:.1f} times for the convolutional network." if cnn else "."
        return sentence + (f" The plain way of adding DP takes up to {max(plain):.0f} times as long." if plain else "")
