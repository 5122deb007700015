"""Where the program's own files are: in a checkout, or installed from a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries app.py, the pages and their settings inside the package. A checkout has them beside it.
_INSTALLED_DASHBOARD = _PACKAGE / "dashboard"

CHECKOUT = None if _INSTALLED_DASHBOARD.is_dir() else _PACKAGE.parent
APP = (CHECKOUT or _INSTALLED_DASHBOARD) / "app.py"
