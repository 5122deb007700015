"""The seconds that a new worker spends on imports, as a task that it can run before it is needed."""

from importlib import import_module

from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.records import Nothing


class ImportLibraries(Task[Nothing]):
    networks: bool = True  # The table model needs neither TensorFlow nor the accountant.

    def run(self, results: Results) -> Nothing:
        for module in ("privacy.accounting", "training.trainer") if self.networks else ("training.table_training",):
            import_module(f"epsilon_lab.engine.{module}")
        return Nothing()
