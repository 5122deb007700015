"""The set-up call that every page makes first: a deep link runs a page without app.py."""

import logging
from collections.abc import Callable
from pathlib import Path

import streamlit as st

from epsilon_lab.engine.errors import LabError
from epsilon_lab.engine.first_launch import dashboard_lab
from epsilon_lab.engine.imported import with_imports
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.ui import access, choices
from epsilon_lab.ui.launch import stay_offline
from epsilon_lab.ui.text import plain

# The first page, then those of each task in the order of its steps, then the background.
PAGES = {
    "Explore": "app.py",
    "Your data": "pages/data.py",
    "Decide": "pages/decide.py",
    "Models": "pages/models.py",
    "Audit": "pages/audit.py",
    "Pooling": "pages/pooling.py",
    "Studies": "pages/studies.py",
    "What is epsilon?": "pages/epsilon.py",
}
UNEXPECTED = "This page could not be shown. Your data and results are kept. The details are in the server's log."

_STYLE = Path(__file__).with_name("style.css")
_IMPORTED = "Some of these results were imported from a file. They were not computed or checked on this machine."

# Under a plain `streamlit run`, this is the first of our code to run.
stay_offline()


def run_page(title: str, draw: Callable[[Lab], None]) -> None:
    """A script's one call. An error meant for the user ends the page with that message.

    Nothing may call `st.stop()`: Streamlit then keeps the last run's fragments, and their next poll blanks the tab.
    """
    st.set_page_config(page_title=f"{title} · Epsilon Lab", page_icon="🔬", layout="wide")
    st.html(_STYLE)
    notice = None
    try:
        user = access.admit()
        lab = dashboard_lab()
        lab = with_imports(lab.for_user(user["email"], guard=lambda: access.recheck(user)) if user else lab)
        choices.load()
        _navigation(user["email"] if user else None)
        notice = st.empty()
        draw(lab)
        if lab.gave_imported:
            notice.caption(_IMPORTED)
        while lab.store.notices:
            st.toast(lab.store.notices.pop())
    except access.NotAdmittedError:
        pass
    except LabError as error:
        (notice or st).error(plain(str(error)))
    except Exception:
        # A run that a newer one replaced may find its widgets gone. Drawing ends such a run before it logs that.
        (notice or st).error(UNEXPECTED)
        logging.getLogger(__name__).exception("The page %s failed", title)


def link(title: str, label: str | None = None) -> None:
    """To another page. The settings go along."""
    st.page_link(PAGES[title], label=label or title)


def go_to(title: str, **chosen: object) -> None:
    choices.choose(**chosen)
    st.switch_page(PAGES[title])


def _navigation(user: str | None) -> None:
    with st.container(horizontal=True, wrap=False, gap="xxsmall", vertical_alignment="center", key="navigation"):
        st.html('<span class="brand">Epsilon Lab</span>', width="content")
        for title in PAGES:
            link(title)
        if user:
            access.account(user)
