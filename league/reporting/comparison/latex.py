"""Comparisons as LaTeX tables, for a paper to `\\input`."""

import re
from collections.abc import Callable, Iterator, Sequence

from league.reporting.comparison.summary import Comparison
from league.reporting.comparison.tables import difference_caption, difference_rows, summary_rows
from league.reporting.formatting import Rows

_ESCAPES = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "#$%&_{}"},
        **{sign: f"{{{sign}}}" for sign in "[]*"},  # at the start of a row, they would be an option of \\
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "±": r"$\pm$",
        "…": r"\ldots{}",
    }
)


def latex_tables(comparisons: Sequence[Comparison]) -> bytes:
    lines = [r"% Written by `selfplay compare`. It needs \usepackage{booktabs}."]
    for comparison in comparisons:
        title = f"{comparison.game}: {comparison.metric}"
        caption = " ".join([f"{title}, mean ± 95% interval over seeds.", *comparison.notes])
        lines += _table(caption, summary_rows(comparison), labels=1)
        if found := comparison.differences:
            lines += _table(f"{title}. {difference_caption(comparison)}", difference_rows(found), labels=2)
    return "".join(f"{line}\n" for line in lines).encode(errors="replace")


def escape(text: str) -> str:
    """LaTeX that prints as this text, on one line."""
    printable = "".join(sign if sign.isprintable() else " " for sign in text)
    return re.sub(r"-(?=-)", "-{}", printable.translate(_ESCAPES))  # two would make a dash


def _table(caption: str, rows: Rows, labels: int) -> Iterator[str]:
    """The first columns hold `labels`, and the others figures."""
    writers: list[Callable[[str], str]] = [escape] * labels + [_figures] * (len(rows[0]) - labels)
    header, *body = (
        " & ".join(write(cell) for write, cell in zip(writers, row, strict=True)) + r" \\" for row in rows
    )
    yield from ("", r"\begin{table}", r"\centering", rf"\caption{{{escape(caption)}}}")
    yield rf"\begin{{tabular}}{{{'l' * labels}{'r' * (len(writers) - labels)}}}"
    yield from (r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", r"\end{table}")


def _figures(cell: str) -> str:
    text = re.sub(r"^-(?=\d)", "$-$", escape(cell))
    return re.sub(r"(?<=\d)e(-\d+)", lambda power: rf"$\times 10^{{{int(power[1])}}}$", text)
