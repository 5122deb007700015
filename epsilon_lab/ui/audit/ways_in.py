"""How a user's own model gets here: from Python, from any other language, as one like it, or as predictions alone."""

from collections.abc import Sequence

import streamlit as st

from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.measures.terms import terms_for
from epsilon_lab.engine.own_model.splits import DEFAULT_SHADOWS
from epsilon_lab.engine.own_model.tasks import HandOutSplits, predictions_in
from epsilon_lab.engine.own_model.templates import template_for
from epsilon_lab.engine.own_model.words import WITHOUT_SHADOWS, splits_steps
from epsilon_lab.engine.tables.stored import saved_datasets, stored_data
from epsilon_lab.engine.tables.user_tables import ImportTable
from epsilon_lab.ui import choices
from epsilon_lab.ui.controls import own_data_choice, sensitive_control
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.page import go_to
from epsilon_lab.ui.text import plain

_PYTHON = """import epsilon_lab

result = epsilon_lab.audit(model, X, y, trained_on=X_train, sensitive=["sex"])
result.remedies()
result.save("audit.json")"""
_ALONE = """
Neither the model nor its inputs are needed. Give one row per record, with these columns:

- **member**: 1 if the model was trained on the record, 0 if it was held out
- **label**: the record's true class or amount
- for each class, the model's probability, as in **prob_yes**, or its raw score, as in **logit_yes**; or the predicted
  amount or decision, as **prediction**
- **person**, if one person can have several rows
- any columns, such as sex or region, whose groups you want tested
"""
_WAYS = {
    "python": "In Python",
    "splits": "In any language",
    "alike": "A model like yours",
    "alone": "Predictions alone",
}
_NEW_MODEL = "(none: I will train it afresh)"


def ways_in(lab: Lab) -> None:
    python, elsewhere, alike, alone = st.tabs(list(_WAYS.values()), default=_WAYS.get(choices.get("way") or ""))
    with python:
        st.markdown(
            "Run this where the model is: scikit-learn, XGBoost, PyTorch, Keras or any training function. `X` and `y` "
            "hold the held-out rows as well as the training rows. This dashboard never runs your code."
        )
        st.code(_PYTHON, wrap_lines=True)
    with elsewhere:
        _hand_out(lab)
    with alike:
        st.markdown("With only your table, train the same kind of model here. Its main settings are in the sidebar.")
        model_like_yours(lab, view="here")
    with alone:
        st.markdown(_ALONE)
        st.caption(WITHOUT_SHADOWS)
        template_buttons(with_splits=False)


def model_like_yours(lab: Lab, view: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if table := _table_control(lab, "alike"):
            for model, title in (("xgboost", "XGBoost"), ("forest", "a random forest")):
                if st.button(f"Set up {title}"):
                    go_to("Audit", view=view, model=model, data=own_data_choice(table))


def template_buttons(*, with_splits: bool, amounts: Sequence[bool] = (False, True)) -> None:
    with st.container(horizontal=True, width="content"):
        for amount in amounts:
            text, kind = template_for(with_splits=with_splits, amount=amount), "an amount" if amount else "classes"
            label = f"Download {'an example' if with_splits else 'a template'} for {kind}"
            st.download_button(label, text, "predictions.csv", icon=":material/download:", on_click="ignore")


def earlier_audits(lab: Lab) -> None:
    audited = predictions_in(lab)
    if names := audited and {data.id: data.name for data in stored_data(lab) if data.id in audited}:
        shown = choices.bound("predictions", None, names, widget="earlier-audit")
        st.selectbox("Or open an earlier one", names, format_func=names.__getitem__, **shown)


def _table_control(lab: Lab, way: str) -> ImportTable | None:
    if not (tables := saved_datasets(lab)):
        if st.button("First add the table that it is trained on →", key=f"add-{way}"):
            go_to("Your data", bring=None, table=None, for_audit=way)
        return None
    return tables[st.selectbox("Your table", tables, len(tables) - 1, width=280, key=f"table-{way}")]


def _hand_out(lab: Lab) -> None:
    st.markdown("You train a few copies of your model, called shadow models, on rows that we choose.")
    with st.container(horizontal=True):
        if (table := _table_control(lab, "splits")) is None:
            return
        follow(lab, [Describe(source=table)], "Reading the table", key="splits-table", button="Read the table")
        card = lab.get(Describe(source=table))
        described = card and card.description
        columns = [each for each in (described.columns if described else ()) if each.role != "label"]
        help = "A column that is 1 or yes for the rows that your existing model was trained on."
        flags = [_NEW_MODEL, *(each.name for each in columns if each.type == "boolean")]
        member = st.selectbox("Training rows are marked in", flags, help=help, width=280)
        sensitive = sensitive_control([each.name for each in columns if each.role == "input" and each.name != member])
    task = HandOutSplits(table=table, member=None if member == _NEW_MODEL else member, sensitive=sensitive)
    follow(
        lab,
        [task],
        "Splitting the rows",
        key="splits",
        button="Make the splits",
        start="on click",
        priority=Priority.QUICK,
    )
    if found := lab.get(task):
        steps = splits_steps(DEFAULT_SHADOWS, bool(task.member), terms_for(amount=found.amount))
        st.markdown("\n".join(f"1. {plain(step)}" for step in steps))
        st.markdown(plain(" ".join(found.notes)))
        with st.container(horizontal=True):
            content, icon = found.data.tobytes, ":material/download:"
            st.download_button(
                "Download the splits", content, "splits.csv", type="primary", icon=icon, on_click="ignore"
            )
            template_buttons(with_splits=True, amounts=[found.amount])
