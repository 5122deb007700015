"""Record what users of this version have on disk: `.venv/bin/python tests/formats/record.py NAME.zip`.

Add a recording for each release that changes a format. Never replace one: users still have those files.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1]))

from epsilon_lab.engine.aggregation.files import read_schema
from epsilon_lab.engine.aggregation.sources import SavedSchema
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.decision.pins import pin
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.tables.stored import saved_datasets
from epsilon_lab.engine.training.experiment import Experiment
from support.command import Command

SCHEMA = {"name": "Made up", "label": "label", "positive": "yes", "base_rate": 0.5}
SCHEMA["numbers"] = [{"name": "x", "centre": 0, "scale": 1}]


def record(folder, kept):
    values = np.random.default_rng(0).normal(size=80).round(2)
    labels = np.where(values > 0, "yes", "no")
    table, predictions, schema = folder / "made-up.csv", folder / "predictions.csv", kept / "schema.json"
    table.write_text("x,shop,label\n" + "".join(f"{x},{'ab'[row % 2]},{labels[row]}\n" for row, x in enumerate(values)))
    predictions.write_text(
        "member,label,logit_yes\n" + "".join(f"{row % 2},{labels[row]},{x}\n" for row, x in enumerate(values))
    )
    schema.write_text(json.dumps(SCHEMA))

    command, small = Command(folder / "home"), ("--model", "linear", "--shadows", 4)
    command.json("report", table, *small, "--max-advantage", 1, "--min-utility", 0.1, "--out", folder / "report.html")
    command.json("estimate", table)
    command.json("describe", table, "--out", kept / "description.json")
    command.json("study", "class-sizes", table, "--model", "linear")
    command.json("audit", predictions)
    command.json("aggregate", table, "--client", "shop", "--schema", schema, "--epsilon", 1)
    command.json("release", table, "--schema", schema, "--epsilon", 1, "--out", kept / "release.json")
    command.json("export", "--own", kept / "export.json.gz")
    lab = Lab(folder / "home")
    source = saved_datasets(lab)[table.name]
    pin(lab, Experiment(data=lab[Describe(source=source)]))
    lab.put(SavedSchema(digest=source.subject), read_schema(schema))
    shutil.copytree(folder / "home" / "results", kept / "home" / "results")
    shutil.copy(folder / "home" / "release-ledger.json", kept / "home")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as kept:
        record(Path(scratch), Path(kept))
        shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", kept)
