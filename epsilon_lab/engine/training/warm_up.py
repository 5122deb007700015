"""The seconds that a new worker spends on imports, as a task that it can run before it is needed."""

from importlib import import_module

from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.records import Nothing

_FOR_NETWORKS = ("epsilon_lab.engine.training.trainer", "epsilon_lab.engine.privacy.accounting")
_FOR_TABLES = ("epsilon_lab.engine.training.table_training", "xgboost")  # The trees are its baseline.


class ImportLibraries(Task[Nothing]):
    networks: bool = True  # The table model needs neither TensorFlow nor the accountant.

    cold_seconds = 5.0

    def run(self, results: Results) -> Nothing:
        for module in _FOR_NETWORKS if self.networks else _FOR_TABLES:
            import_module(module)
        return Nothing()
