"""The `aggregate` command: a rehearsal of pooling, with every client's rows on one machine."""

from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from epsilon_lab.engine.cli.common import AsJson, Workers, compute, emit, grouped, open_lab, table
from epsilon_lab.engine.cli.pooling_options import DeltaOption, EpsilonOption, MechanismOption, SiloOptions
from epsilon_lab.engine.cli.pooling_scores import gain_text, score_fields, score_table

if TYPE_CHECKING:
    from epsilon_lab.engine.aggregation.results import Comparison

commands = typer.Typer()


@commands.command()
@grouped
def aggregate(
    silos: SiloOptions,
    epsilon: EpsilonOption,
    cold_start: Annotated[int | None, Option(metavar="ROWS", help="Give the target only this many rows.")] = None,
    mechanism: MechanismOption = "gaussian",
    delta: DeltaOption = None,
    replicate: Annotated[int, Option(help="A new number gives fresh noise instead of the stored run.")] = 0,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Who gains if clients share only DP models. A rehearsal: no release leaves this machine."""
    from epsilon_lab.engine.aggregation.tasks import ComparePooling

    with open_lab(workers) as lab:
        task = ComparePooling.from_user(
            source=silos.source(lab),
            epsilon=epsilon,
            mechanism=mechanism,
            delta=delta,
            cold_start=cold_start,
            replicate=replicate,
        )
        found = compute(lab, task, "Pooling")
    emit(as_json, _fields(found), _summary(found))


def _fields(found: "Comparison") -> dict[str, Any]:
    from epsilon_lab.engine.aggregation.verdict import LAST_STEP, coverage, headline

    return {
        "summary": headline(found),
        "clients": len(found.clients),
        **found.model_dump(include={"epsilon", "delta", "unit", "mechanism", "cold_start"}),
        "simulated": found.about.simulated,
        "mean_auc": {method: score.auc.value for method, score in found.means.items()},
        "mean_gain": {method: score.gain for method, score in found.means.items()},
        "lift": found.means["recommended"].lift,
        "gain_recovered": found.recovered,
        "over_noise_stack": found.over_noise,
        "per_client": [
            {**client.model_dump(exclude={"scores"}), "outcome": client.outcome, **score_fields(client.scores)}
            for client in found.clients
        ],
        "notes": [*found.about.notes, found.about.encoding, coverage(found), LAST_STEP],
    }


def _summary(found: "Comparison") -> list[str]:
    from epsilon_lab.engine.aggregation.release import MECHANISM_TITLES
    from epsilon_lab.engine.aggregation.verdict import (
        LAST_STEP,
        PAIR_TEST,
        coverage,
        headline,
        leaders,
        remarks,
        setting,
    )

    clients = [
        [
            client.name,
            f"{client.rows:,}",
            *(f"{client.scores[method].auc.value:.3f}" if client.scores else "" for method in ("own", "recommended")),
            client.outcome,
            gain_text(client.gives) if client.gives else "",
        ]
        for client in found.clients
    ]
    return [
        headline(found),
        *(PAIR_TEST, setting(found), *remarks(found), *leaders(found)),
        "",
        *score_table(found.means),
        "",
        *table(["Client", "Rows", "Own AUC", "Recommended", "Outcome", "Its release adds for others"], clients),
        "",
        f"{found.about.title}. {found.about.credit}".strip(),
        f"Mechanism: {MECHANISM_TITLES[found.mechanism]}. {found.about.encoding}",
        *found.about.notes,
        coverage(found),
        LAST_STEP,
    ]
