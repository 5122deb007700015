"""An audit to try without a model of one's own: plain XGBoost on simulated patients, through `epsilon_lab.audit`."""

import io

from epsilon_lab.engine.catalogue.patients import TITLE, simulate_stays
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.own_model.results import Audit
from epsilon_lab.engine.own_model.tasks import AuditPredictions


class AuditExample(Task[Audit]):
    patients: int = 5000
    remedies: bool = False  # They take twice as long as the audit, which is shown first.

    method_version = AuditPredictions.method_version
    shareable = True
    cold_seconds = 2.0

    def run(self, results: Results) -> Audit:
        import pandas as pd
        from xgboost import XGBClassifier

        from epsilon_lab.engine.own_model.api import audit

        stays = pd.read_csv(io.BytesIO(simulate_stays(self.patients)))
        stays = stays.astype(dict.fromkeys(stays.select_dtypes(exclude="number"), "category"))
        model = XGBClassifier(enable_categorical=True, n_jobs=1)
        result = audit(model, stays, "Outcome", person="Patient", sensitive="Diabetes", title=TITLE, progress=False)
        found = (result.remedies(epsilons=[0.5]) if self.remedies else result)._found
        return found.replace(source=found.source.replace(model="XGBoost"))

    def seconds(self) -> float:
        return 5.0 if self.remedies else 2.0
