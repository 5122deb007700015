"""What a file of predictions cannot say of itself: its splits, and whether it holds amounts."""

import re

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.own_model.tasks import AuditPredictions, HandOutSplits
from epsilon_lab.engine.tables.uploads import Upload, store_upload
from epsilon_lab.ui import choices
from epsilon_lab.ui.text import plain
from epsilon_lab.ui.upload import OpenFile, file_control

_OTHER_SPLITS = "other"


def task_for(lab: Lab, file: OpenFile) -> AuditPredictions:
    """With the splits and the kind of label that were chosen for this file, or else as it was last audited."""
    earlier = list(reversed(lab.store.tasks(AuditPredictions, file.upload.digest)))
    chosen, said = choices.get(_choice("splits", file)), choices.get(_choice("amount", file))
    offered = [each.splits for each in earlier] if chosen is None else []
    offered += [Upload(digest=chosen)] if chosen and re.fullmatch("[0-9a-f]{32}", chosen) else []
    return AuditPredictions(
        upload=file.upload,
        options=file.options,
        splits=next((each for each in offered if each and each in lab), None),
        amount=said == "True" if said else next((each.amount for each in earlier), None),
    )


def amount_control(file: OpenFile, task: AuditPredictions) -> None:
    def say(amount: bool) -> None:
        choices.choose(**{_choice("amount", file): amount})

    with st.container(horizontal=True):
        for amount, label in ((True, "Read them as amounts"), (False, "Read them as classes")):
            if amount is not task.amount:
                st.button(label, on_click=say, args=(amount,))


def splits_control(lab: Lab, file: OpenFile, task: AuditPredictions) -> None:
    if task.splits:
        st.button("Use other splits", on_click=choices.choose, kwargs={_choice("splits", file): _OTHER_SPLITS})
        return
    for made in lab.store.tasks(HandOutSplits)[-1:]:
        if st.button(plain(f"Use the splits last made for {made.table.title}"), type="primary"):
            splits = store_upload(lab, "splits.csv", lab[made].data.tobytes())
            choices.choose(**{_choice("splits", file): splits.digest})
            st.rerun()
    file_control(lab, _choice("splits", file), "The splits, as you downloaded them")


def _choice(name: str, file: OpenFile) -> str:
    return f"{name}_{file.upload.digest[:8]}"
