"""How long and how fast Shokri's attack networks train."""

from epsilon_lab.engine.records import Record


class Schedule(Record):
    batch_size: int
    learning_rate: float
    epochs: int = 20
    most_steps: int | None = None
    anneal: bool = False

    def steps(self, rows: int) -> int:
        steps = self.epochs * -(-rows // self.batch_size)
        return min(steps, self.most_steps or steps)


PUBLISHED = Schedule(batch_size=10, learning_rate=1e-3)
FAST = Schedule(batch_size=64, learning_rate=2e-2, most_steps=1500, anneal=True)
