"""The step “Take the model”: training it for good, and its files."""

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab, Tasks
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.ledger import words
from epsilon_lab.engine.ledger.entries import Entry
from epsilon_lab.engine.phrases import counted
from epsilon_lab.engine.shipping.account import Account, account_tasks
from epsilon_lab.engine.shipping.kept import kept_file
from epsilon_lab.engine.shipping.training import TrainFinal, ship
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.ui.decide.decided import Decided
from epsilon_lab.ui.decide.steps import open_step
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.page import go_to
from epsilon_lab.ui.shipping.files import model_downloads
from epsilon_lab.ui.text import plain

_LEDGER = "The ledger, on the page “Models”, adds up the privacy that has been spent on these people."


def model_step(lab: Lab, decision: Decided) -> tuple[str, str]:
    """Draws the step, and returns the page's first sentence with its aside."""
    assert decision.model and decision.run.budget
    model, brief = decision.model.vary(train_size=decision.model.recipe.train_size), decision.brief
    size = counted(model.recipe.train_size, model.data.unit, model.data.unit_plural)
    trained = f"on {size} at ε = {model.settings.epsilon:g}"
    checks = account_tasks(lab, model)
    if not follow(lab, checks, "Checking the ledger", key="account", start="at once", priority=Priority.QUICK):
        return f"Train the model {trained}.", _LEDGER
    account = Account.of(lab, model, decision.run.budget)
    if account.shipped:
        _shipped(lab, account.shipped[-1], with_onnx=bool(model.data.description))
    if len(account.shipped) < brief.models:
        _offer(lab, model, account, brief.models, brief.limits and brief.limits.max_advantage)
    else:
        st.caption("To train another, raise the number of models in step 2, so that your limit holds for them all.")
    aside = f"{words.spent(account.standing)} {words.remaining(account.standing)}"
    return f"Your model is ready, trained {trained}." if account.shipped else f"Train the model {trained}.", aside


def _offer(lab: Lab, model: Experiment, account: Account, models: int, limit: float | None) -> None:
    """`limit` is on the ceiling of all the models together."""
    trained = len(account.shipped)
    which = "Training" if models == 1 else f"Training model {trained + 1} of {models}"
    st.markdown(f"{which} draws new noise, and spends privacy for good. {_LEDGER}")
    cautions = account.cautions(models, limit)
    for caution in cautions:
        st.warning(plain(caution))
    if not account.standing.cap.allows(account.total(trained + 1)):
        return
    # Numbered, so that a reloaded page finds its training again. Its result is removed as soon as it is shipped.
    task = TrainFinal.of(model, draw=f"planned {trained + 1}")
    tasks: Tasks = [task.people, task.calibration, task]
    if cautions and not (task in lab or lab.job(tasks) or st.checkbox("Train it all the same")):
        return
    if follow(lab, tasks, "Training", key="final", button="Train the model", start="on click"):
        ship(lab, task)
        st.rerun()


def _shipped(lab: Lab, entry: Entry, *, with_onnx: bool) -> None:
    if (file := kept_file(entry)) in lab:
        with st.container(horizontal=True):
            model_downloads(lab, file, with_onnx=with_onnx, primary=True)
            if st.button("Score new rows →"):
                go_to("Models", models_view=None, file=file.digest)
    else:
        st.caption("Its file is not stored here.")
    st.markdown(
        f"It was trained on {entry.made:%d %b %Y}. The report now names this very file by its fingerprint, "
        f"`{entry.release[:12]}…`, so download the report once more and keep the two together."
    )
    st.button("Back to the report", on_click=open_step, args=("report",))
