"""`hubbub compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hubbub.cli.options import DayFirst, Encoding, Force, Ignore, Seed, Sheet, Timezone
from hubbub.cli.terminal import safe, say, show_table, tell
from hubbub.errors import HubbubError

if TYPE_CHECKING:
    from hubbub.comparison import Comparison

_LEARNERS = "c45, prism, rise, oe2-c45, oe2-prism, oe2-rise, oe2-12, krcc, emotion, bayes, knn, svm, forest, majority"
_MOST_CLASSES = 12


def command(
    tables: Annotated[
        list[Path], typer.Argument(help="Tables or labelled texts: CSV, ARFF, Parquet, Excel and others.")
    ],
    target: Annotated[
        str | None, typer.Option(help="The column of classes. By default class, label or target, or else the last.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a page (.html) or the scores (.csv, .parquet...).")
    ] = None,
    test: Annotated[Path | None, typer.Option(help="Test on this table, instead of cross-validating.")] = None,
    learners: Annotated[str, typer.Option(help=f"Some of these, with commas between: {_LEARNERS}.")] = "",
    folds: Annotated[int, typer.Option(min=2, max=1000, help="The folds of cross-validation.")] = 10,
    repeats: Annotated[int, typer.Option(min=1, max=100, help="How often to cross-validate, on new folds.")] = 1,
    text_column: Annotated[str | None, typer.Option(help="Learn from the texts in this column alone.")] = None,
    ignore: Ignore = None,
    timezone: Timezone = None,
    day_first: DayFirst = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Compare classifiers on tables or labelled texts."""
    from functools import partial

    from hubbub.comparison import compare, is_page
    from hubbub.readers import read_table
    from hubbub.storage import check_output
    from hubbub.tables import check_table_output

    if output:
        check_output(output, force=force, inputs=[*tables, *filter(None, [test])])
        try:
            check_table_output(output, force=True)
        except HubbubError as error:
            if not is_page(output):
                raise HubbubError(f"{error} For the page, end it with .html.") from error
    read = partial(read_table, timezone=timezone, day_first=day_first, sheet=sheet, encoding=encoding, tell=tell)
    distinct = list({path.resolve(): path for path in tables}.values())
    short = len({path.name for path in distinct}) == len(distinct)
    comparison = compare(
        {path.name if short else str(path): read(path) for path in distinct},
        target,
        test=read(test) if test else None,
        learners=learners.lower().replace(",", " ").split(),
        text_column=text_column,
        ignore=ignore or (),
        folds=folds,
        repeats=repeats,
        seed=seed,
    )
    for name, trial in comparison.trials.items():
        for note in trial.notes:
            tell(f"{name}: {note}")
    if output:
        comparison.save(output, force=force)
        tell(f"Wrote {output}.")
    else:
        _show(comparison)
    say(safe(comparison.verdict))


def _show(comparison: "Comparison") -> None:
    from hubbub.comparison import formatted, ranking_tests

    for name, trial in comparison.trials.items():
        say(safe(f"{name}: {trial.summary}") + "\n")
        # TP rate is recall under another name, and times would make two runs differ.
        show_table(*formatted(trial.evaluation.table.drop("tp_rate", "fit_seconds")))
        say()
        best = trial.evaluation.table["learner"][0]
        scores = trial.evaluation.scores[best]
        if len(comparison.trials) == 1 and len(scores.confusion) <= _MOST_CLASSES:
            classes = scores.by_class["class"].to_list()
            rows = ([label, *counts] for label, counts in zip(classes, scores.confusion, strict=True))
            say(f"The confusion matrix of {best}; a column is a predicted class.\n")
            show_table(["True class", *classes], rows)
            say()
    if comparison.ranking:
        show_table(*formatted(comparison.ranking.table))
        say("\n" + "\n".join(ranking_tests(comparison.ranking)))
