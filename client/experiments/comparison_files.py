"""The files that a comparison is written to."""

import os
from collections.abc import Sequence
from pathlib import Path

from scrimmage.errors import InputError

from ..runs.files import store_output
from .comparison import Comparison
from .comparison_tables import as_csv

PICTURE = Path("compare.png")
PICTURE_FORMS, SHEET_FORMS = (".png", ".pdf", ".svg"), (".csv",)


def check_output(option: str, path: Path, forms: Sequence[str]) -> None:
    """Before any games, which may take long."""
    if path.suffix.lower() not in forms:
        raise InputError(f"{option} {path}: its name must end in {' or '.join(forms)}")
    if not path.parent.is_dir():
        raise InputError(f"{option} {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"cannot write {path}; choose another place with {option}")


def store_picture(comparison: Comparison, out: Path | None) -> Path:
    from .comparison_picture import draw  # Matplotlib is slow to import

    return store_output(out, PICTURE, draw(comparison, (out or PICTURE).suffix.lower()[1:]))


def store_sheet(comparison: Comparison, out: Path) -> Path:
    return store_output(out, out, as_csv(comparison).encode(errors="replace"))
