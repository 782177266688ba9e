"""Users' text stays text: in spreadsheets, Markdown, LaTeX and terminals."""

import re

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_NEGATIVE_NUMBER = re.compile(r"-\d*[.,]?\d+([eE][-+]?\d+)?")
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    # Braces stop a row's first cell from being read as an argument of the `\\` before it.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "†": r"\dag{}",
}


def to_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    A manifest's negative numbers, such as z-scores, are no formulas and must stay numbers.
    """
    formula = text.startswith(_FORMULA_STARTS) and not _NEGATIVE_NUMBER.fullmatch(text)
    return "'" + text if formula else text


def from_cell(cell: str) -> str:
    """Undo `to_cell`."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def plain(text: str) -> str:
    """One line, with no control characters."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)


def markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", plain(text))


def latex(text: str) -> str:
    return plain(text).translate(str.maketrans(_LATEX))
