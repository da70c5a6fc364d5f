"""A run's CSV tables, which people open, annotate and save again."""

import csv
import io
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from scrimmage.errors import InputError

from .files import replace, store, writing

Row = Mapping[str, float]
Cells = Mapping[str, float | str]

KEY = "steps"
_BOM = "\ufeff"
_HABITS = {"\0": "is not UTF-8 text", ";": "has semicolons", "\t": "has tabs"}  # by a mark in the first line
_ANY_BYTES = "surrogateescape"  # a note in another encoding is written back as it was


class _Record(NamedTuple):
    text: str  # as in the file, with its line end
    cells: list[str]
    line: int


def _line(cells: Sequence[str], end: str = "\n") -> str:
    text = io.StringIO()
    csv.writer(text).writerow(cells)
    return text.getvalue().removesuffix("\r\n") + end


def _names(header: Sequence[str]) -> list[str]:
    return ["_".join(cell.lower().split()) for cell in header]


def _cells(names: Sequence[str], row: Cells) -> list[str]:
    values = (row.get(name, "") for name in names)
    return [value if isinstance(value, str) else f"{value:.15g}" for value in values]


class Sheet:
    """A row for each point in the run. Columns go by their names, and whatever else is in the file stays in it."""

    def __init__(self, path: Path, numbers: Sequence[str], texts: Sequence[str] = ()) -> None:
        self.path, self._numbers, self._texts, self._columns = path, numbers, texts, [*numbers, *texts]

    def _damaged(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {line}, is damaged: {cause}")

    def _text(self) -> str:
        return self.path.read_bytes().decode(errors=_ANY_BYTES) if self.path.exists() else ""

    def _records(self, text: str) -> Iterator[_Record]:
        first = text.partition("\n")[0]
        for mark, habit in _HABITS.items():
            if mark in first and (mark == "\0" or (KEY in first.lower() and "," not in first)):
                raise InputError(f"{self.path} {habit}; save it as UTF-8, with commas between cells and decimal points")
        lines, done = list(io.StringIO(text.removeprefix(_BOM), newline="")), 0
        reader = csv.reader(lines, strict=True, skipinitialspace=True)
        try:
            for cells in reader:
                yield _Record("".join(lines[done : reader.line_num]), cells, done + 1)
                done = reader.line_num
        except csv.Error as error:
            raise self._damaged(done + 1, f"it is not comma-separated values ({error})") from None

    def _header(self, records: Iterator[_Record]) -> _Record:
        """Takes the records as far as the one that names the columns, and joins any title to it."""
        above = ""
        for record in records:
            names = _names(record.cells)
            if KEY in names:
                if twice := [name for name in self._columns if names.count(name) > 1]:
                    raise self._damaged(record.line, f"two columns are named {twice[0]}")
                return record._replace(text=above + record.text)
            above += record.text
        if not above.strip():
            return _Record(_line(self._columns), list(self._columns), 1)
        raise InputError(f"{self.path} has no column named {KEY}; restore its header")

    def _row(self, names: Sequence[str], record: _Record) -> Row:
        """Empty for a line that has no steps, such as a note."""
        cells = {name: cell.strip() for name, cell in zip(names, record.cells, strict=False) if cell.strip()}
        row = {}
        for name in self._numbers if KEY in cells else ():
            try:
                row[name] = float(cells[name])
            except KeyError:
                continue
            except ValueError:
                raise self._damaged(record.line, f"{name} is {cells[name]!r:.40}, not a plain number") from None
        if not math.isfinite(row.get(KEY, 0)):
            raise self._damaged(record.line, f"{KEY} is not finite")
        return row

    def _read(self, text: str) -> tuple[_Record, list[tuple[_Record, Row]]]:
        """Without a last line that a crash cut short, which lacks cells as well as its line end."""
        records = self._records(text)
        header = self._header(records)
        names, body = _names(header.cells), list(records)
        needed = max(place for place, name in enumerate(names, 1) if name in self._columns)
        if body and not text.endswith(("\n", "\r")) and len(body[-1].cells) < needed and body[-1].text[0].isdigit():
            body.pop()
        for record in body:
            if any(cell.strip() for cell in record.cells[len(names) :]):
                raise self._damaged(record.line, "it has more cells than the header has names")
        return header, [(record, self._row(names, record)) for record in body]

    def rows(self) -> list[Row]:
        """The numbers, in order of steps. An empty cell is left out."""
        return sorted((row for _, row in self._read(self._text())[1] if row), key=lambda row: row[KEY])

    def rows_with_texts(self) -> list[tuple[Row, dict[str, str]]]:
        """As `rows`, each with all its cells of text."""
        header, body = self._read(self._text())
        names = _names(header.cells)
        found = ((row, dict(zip(names, record.cells, strict=False))) for record, row in body if row)
        rows = [(row, {name: cells.get(name, "").strip() for name in self._texts}) for row, cells in found]
        return sorted(rows, key=lambda pair: pair[0][KEY])

    def rewind(self, steps: float) -> None:
        """Drop the rows after a step, and leave the file ready for more: with every column, and a last line end."""
        text = self._text()
        header, body = self._read(text)
        end = "\r\n" if header.text.endswith("\r\n") else "\n"
        missing = [name for name in self._columns if name not in _names(header.cells)]
        lines = [",".join([header.text.rstrip("\r\n"), *missing])]
        for record, row in body:
            if not row or row[KEY] <= steps:
                lines.append(record.text.rstrip("\r\n") + "," * len(missing) * bool(row))
        kept = _BOM * text.startswith(_BOM) + end.join(lines) + end
        if kept != text:
            replace(self.path, kept.encode(errors=_ANY_BYTES))

    def append(self, row: Cells) -> None:
        """Under the header as it is now, since the file may be saved again while the run trains."""
        text = self._text()
        header = self._header(self._records(text))
        if not (text.strip() and text.endswith("\n") and {*self._columns} <= {*_names(header.cells)}):
            self.rewind(math.inf)
            header = self._header(self._records(self._text()))
        line = _line(_cells(_names(header.cells), row), "\r\n" if header.text.endswith("\r\n") else "\n")
        with writing(self.path):
            store(self.path, "ab", line.encode(errors=_ANY_BYTES))

    def append_new(self, row: Cells) -> None:
        """Unless that very row is there."""
        header, body = self._read(self._text())
        if _cells(_names(header.cells), row) not in [record.cells for record, _ in body]:
            self.append(row)
