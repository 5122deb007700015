"""A made-up table of visits, with every type of column and a rare outcome."""

import numpy as np
import pandas as pd

WARDS = ["Cardio", "Örebro East", "admin.", "内科", "12"]


def visits(people=1500, seed=0, *, rows_each=1, first=0, classes=2):
    random, rows = np.random.default_rng(seed), people * rows_each
    age, dose, ward = (
        random.integers(18, 95, rows),
        random.lognormal(1, 1, rows).round(2),
        random.integers(5, size=rows),
    )
    smoker = random.random(rows) < 0.3
    odds = -2.5 + (age - 55) / 10 + 2 * (ward == 1) + 1.5 * smoker
    outcome = np.where(random.logistic(size=rows) < odds, "back", "home")
    return pd.DataFrame(
        {
            "patient_id": [f"P{first + row // rows_each:06}" for row in range(rows)],
            "age": age,
            "dose": np.where(random.random(rows) < 0.1, np.nan, dose),
            "ward": np.array(WARDS)[ward],
            "sex": random.choice(["female", "male"], rows),
            "smoker": np.where(smoker, "yes", "no"),
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(700, size=rows), "D"),
            "outcome": np.where((dose > 6) & (classes > 2), "moved", outcome),
        }
    )
