"""The Decide page's last step: the model to take away."""

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab, Tasks
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.ledger import words
from epsilon_lab.engine.ledger.entries import Entry
from epsilon_lab.engine.phrases import counted
from epsilon_lab.engine.privacy.plan import Budget
from epsilon_lab.engine.shipping.account import Account, account_tasks
from epsilon_lab.engine.shipping.kept import kept_file
from epsilon_lab.engine.shipping.training import TrainFinal, ship
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.page import go_to
from epsilon_lab.ui.shipping.files import model_downloads
from epsilon_lab.ui.text import plain


def training_section(lab: Lab, decided: Experiment, budget: Budget, models: int, limit: float | None) -> None:
    """`limit` is on the ceiling of all the models together."""
    decided = decided.vary(train_size=decided.recipe.train_size)
    with st.container(border=True):
        checks = account_tasks(lab, decided)
        if not follow(lab, checks, "Checking the ledger", key="account", start="at once", priority=Priority.QUICK):
            return
        account = Account.of(lab, decided, budget)
        if account.shipped:
            _shipped(lab, account.shipped[-1], with_onnx=bool(decided.data.description))
        if len(account.shipped) < models:
            _offer(lab, decided, account, models, limit)
        else:
            st.caption("To train another, raise the number of models above, so that your limit holds for them all.")
        st.caption(" ".join([words.spent(account.standing), words.remaining(account.standing)]))


def _offer(lab: Lab, decided: Experiment, account: Account, models: int, limit: float | None) -> None:
    trained, size = (
        len(account.shipped),
        counted(decided.recipe.train_size, decided.data.unit, decided.data.unit_plural),
    )
    which = "The model" if models == 1 else f"Model {trained + 1} of {models}"
    st.markdown(
        f"{which} learns from {size} at ε = {decided.settings.epsilon:g}, with new noise. That spends privacy for "
        "good, so it is entered in the ledger."
    )
    cautions = account.cautions(models, limit)
    for caution in cautions:
        st.warning(plain(caution))
    if not account.standing.cap.allows(account.total(trained + 1)):
        return
    # Numbered, so that a reloaded page finds its training again. Its result is removed as soon as it is shipped.
    task = TrainFinal.of(decided, draw=f"planned {trained + 1}")
    tasks: Tasks = [task.people, task.calibration, task]
    if cautions and not (task in lab or lab.job(tasks) or st.checkbox("Train it all the same")):
        return
    if follow(lab, tasks, "Training", key="final", button="Train the model", start="on click"):
        ship(lab, task)
        st.rerun()


def _shipped(lab: Lab, entry: Entry, *, with_onnx: bool) -> None:
    st.markdown(f"Trained on {entry.made:%d %b %Y}. The report names it by its hash, `{entry.release[:12]}…`")
    if (file := kept_file(entry)) not in lab:
        st.caption("Its file is not stored here.")
        return
    with st.container(horizontal=True):
        model_downloads(lab, file, with_onnx=with_onnx, primary=True)
        if st.button("Score new rows"):
            go_to("Models", models_view=None, file=file.digest)
