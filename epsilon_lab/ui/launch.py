"""Streamlit's own command, behind the gate, and kept from reaching outside and from work that no page needs."""

import webbrowser

from starlette.applications import Starlette
from streamlit import cli_util, net_util
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.runtime import Runtime

from epsilon_lab.ui import gate


def stay_offline() -> None:
    """Streamlit asks a public service for this machine's address whenever a foreign web page tries to connect."""
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]


def skip_component_scan() -> None:
    """No page uses another package's components, and looking for them delays the first paint by 0.4 s."""
    BidiComponentManager.discover_and_register_components = lambda *_, **__: None  # type: ignore[method-assign]


def guard_from_the_start() -> None:
    """`st.App` would take the gate as middleware, but it opens no browser and looks elsewhere for the settings."""
    from streamlit.web import bootstrap
    from streamlit.web.server.starlette import starlette_app, starlette_server

    def create_guarded(runtime: Runtime) -> Starlette:
        gate.install(app := starlette_app.create_starlette_app(runtime))
        return app

    def print_address(is_running_hello: bool) -> None:
        if not gate.show_private_link():
            print_usual(is_running_hello)

    def open_browser(url: str) -> None:
        if link := gate.private_link():
            webbrowser.open_new_tab(link)  # On macOS, Streamlit's way shows it in the list of processes.
        else:
            open_usual(url)

    print_usual, open_usual = bootstrap._print_url, cli_util.open_browser
    starlette_server.create_starlette_app = create_guarded  # type: ignore[attr-defined]
    bootstrap._print_url, cli_util.open_browser = print_address, open_browser


if __name__ == "__main__":
    from streamlit.web.cli import main

    stay_offline()
    skip_component_scan()
    guard_from_the_start()
    main(prog_name="streamlit")
