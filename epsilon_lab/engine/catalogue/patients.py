"""A simulated hospital's stays, read as a user's file would be: patients return, and the outcome is rare."""

import numpy as np

from epsilon_lab.engine.data.dataset import Dataset
from epsilon_lab.engine.jobs.task import Results, Task

TITLE = "Hospital stays (simulated)"
# Each ward's effect on the log-odds of coming back.
_WARDS = {"General": 0.0, "Surgery": -0.4, "Cardiology": 0.4, "Oncology": 0.9}


def simulate_stays(patients: int) -> bytes:
    """As a CSV file. The effects are made up, and are no medical finding."""
    import pandas as pd

    random = np.random.default_rng(0)
    who = np.repeat(np.arange(patients), random.geometric(0.5, patients))
    age, diabetes = random.integers(18, 95, patients)[who], (random.random(patients) < 0.2)[who]
    ward, emergency = random.integers(len(_WARDS), size=len(who)), random.random(len(who)) < 0.4
    days, medicines = random.geometric(0.25, len(who)), random.poisson(2 + age / 15)
    log_odds = -4.8 + age / 50 + 0.7 * diabetes + 0.6 * emergency + 0.1 * days + 0.08 * medicines
    log_odds += np.array(list(_WARDS.values()))[ward]
    stays = {
        "Patient": [f"P{number:06}" for number in who],
        "Age": age,
        "Sex": random.choice(["female", "male"], patients)[who],
        "Diabetes": np.where(diabetes, "yes", "no"),
        "Ward": np.array(list(_WARDS))[ward],
        "Emergency": np.where(emergency, "yes", "no"),
        "Days in hospital": days,
        "Medicines": medicines,
        "Outcome": np.where(random.logistic(size=len(who)) < log_odds, "readmitted", "stayed home"),
    }
    return pd.DataFrame(stays).to_csv(index=False).encode()


class SimulatePatients(Task[Dataset]):
    patients: int = 20_000

    def run(self, results: Results) -> Dataset:
        from epsilon_lab.engine.tables.answers import Answers
        from epsilon_lab.engine.tables.importing import import_table
        from epsilon_lab.engine.tables.table import read_table

        answers = Answers(label="Outcome", person="Patient", sensitive=("Diabetes",))
        data = import_table(read_table(simulate_stays(self.patients)), TITLE, answers).data
        credit = "Simulated patients. No real person is in this data."
        return data.replace(about=data.about.replace(credit=credit, simulated=True, notes=()))

    def seconds(self) -> float:
        return 1.5
