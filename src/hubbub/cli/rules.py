"""`hubbub rules`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from hubbub.cli.options import DayFirst, Encoding, Force, Ignore, Seed, Sheet, Timezone
from hubbub.cli.terminal import safe, say, tell
from hubbub.errors import HubbubError

if TYPE_CHECKING:
    import polars as pl

    from hubbub.rules import Rule, RuleClassifier, Study

Learner = Literal["list", "c45", "prism", "rise", "oe2-c45", "oe2-prism", "oe2-rise"]
_EXPORTS = (".json", ".sql", ".txt", ".hubbub")
_MOST_SHOWN = 60


def command(
    table: Annotated[Path, typer.Argument(help="A table: CSV, ARFF, Parquet, Excel and others.")],
    target: Annotated[str | None, typer.Option(help="The column of classes.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write the rules (.txt, .json, .sql, .csv...) or the model (.hubbub)."),
    ] = None,
    learner: Annotated[Learner, typer.Option(help="OE2's short list, or another learner.")] = "list",
    max_rules: Annotated[int, typer.Option(min=1, max=200, help="The most rules in the list.")] = 12,
    max_conditions: Annotated[int, typer.Option(min=1, help="The most conditions in a rule of the list.")] = 4,
    balanced: Annotated[
        bool, typer.Option("--balanced", help="Let rare classes count as much as common ones.")
    ] = False,
    all_rows: Annotated[bool, typer.Option("--all-rows", help="Learn from every row, and test on none.")] = False,
    ignore: Ignore = None,
    model: Annotated[Path | None, typer.Option(help="Classify the table's rows with this saved model instead.")] = None,
    timezone: Timezone = None,
    day_first: DayFirst = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Learn readable rules from a table, and test them on rows held out."""
    from functools import partial

    from hubbub import rules
    from hubbub.readers import find_column, read_table
    from hubbub.storage import check_output
    from hubbub.tables import check_table_output

    if (target is None) == (model is None):
        raise HubbubError("Give --target COLUMN to learn rules, or --model FILE to apply saved ones, but not both.")
    if output:
        check = check_output if output.suffix.lower() in _EXPORTS and not model else check_table_output
        check(output, force=force, inputs=filter(None, [table, model]))
    read = partial(read_table, table, timezone=timezone, day_first=day_first, sheet=sheet, encoding=encoding, tell=tell)
    if model:
        saved = rules.load(model)
        _apply(saved, read(text_columns=saved.rules_.categories), output, force)
        return

    frame = read()
    column, *ignored = (str(find_column(frame.columns, given=name)) for name in (target, *(ignore or ())))
    estimator: RuleClassifier
    if learner == "list":
        estimator = rules.OE2Classifier(max_rules=max_rules, max_conditions=max_conditions, random_state=seed)
    elif learner.startswith("oe2-"):
        estimator = rules.OE2Classifier(learner.removeprefix("oe2-"), random_state=seed)
    else:
        estimator = {"c45": rules.C45Classifier, "prism": rules.PrismClassifier, "rise": rules.RiseClassifier}[
            learner
        ]()
    frame = frame.drop(set(ignored) - {column})
    found = rules.study(frame, column, estimator, hold_out=not all_rows, balanced=balanced, seed=seed)
    for note in found.notes:
        tell(note)
    if output:
        _write(found, output, table.name.partition(".")[0] or "data", force)
        tell(f"Wrote {output}.")
    else:
        say("\n".join(_lines(found, _MOST_SHOWN)) + "\n")
    say(safe(found.summary))


def _write(found: "Study", output: Path, table_name: str, force: bool) -> None:
    from hubbub.storage import atomic
    from hubbub.tables import write_table

    rules, ending = found.model.rules_, output.suffix.lower()
    if ending == ".hubbub":
        found.model.save(output, force=force)
    elif ending not in _EXPORTS:
        write_table(rules.to_frame(*found.held_out), output, force=force)
    else:
        texts = {
            ".json": lambda: rules.to_json(*found.held_out) + "\n",
            ".sql": lambda: rules.to_sql(table_name),
            ".txt": lambda: "\n".join([*_lines(found, len(rules)), "", safe(found.summary), ""]),
        }
        with atomic(output, force=force) as draft:
            draft.write_text(texts[ending](), encoding="utf-8", newline="\n")


def _lines(found: "Study", limit: int) -> list[str]:
    """The rules in order, each above its figures. Of too many that vote, those with most support."""
    rules = found.model.rules_
    tally = rules.tally(*found.held_out) if found.held_out else None

    def figures(rule: "Rule") -> str:
        text = f"support {rule.support:,.0f}" + (f", precision {rule.precision:.0%}" if rule.support else "")
        if tally is None:
            return text
        met, right = tally[0][rule.id], tally[1][rule.id]
        return f"{text}; held-out " + (f"precision {right / met:.0%} of {met:,.0f}" if met >= 0.5 else "rows: none")

    lines = ["The first rule that a row meets decides it." if rules.is_list else "The rules that a row meets vote.", ""]
    shown = list(rules) if rules.is_list or len(rules) <= limit else rules.strongest(limit)
    for rule in shown:
        lines += [safe(f"IF {rule.premise} THEN {rule.label}"), f"        {figures(rule)}"]
        for exception in rule.exceptions:
            lines += [safe(f"    EXCEPT {exception}"), f"        {figures(exception)}"]
    if len(shown) < len(rules):
        lines.append(f"... and {len(rules) - len(shown):,} rules with less support, which -o writes too")
    return [*lines, safe(rules.default), f"        {figures(rules.default)}"]


def _apply(model: "RuleClassifier", frame: "pl.DataFrame", output: Path | None, force: bool) -> None:
    """Give each row its class, the rules' share of the votes for it, and the strongest rule behind it."""
    import polars as pl

    from hubbub.cli.terminal import show_table
    from hubbub.tables import write_table

    strongest = [reasons[0] for reasons in model.explain(frame, limit=1)]
    texts = {id: str(replace(rule, exceptions=())) for id, rule in {rule.id: rule for rule in strongest}.items()}
    added = pl.DataFrame(
        {
            "predicted": model.predict(frame).tolist(),
            "confidence": model.predict_proba(frame).max(axis=1),
            "rule": [texts[rule.id] for rule in strongest],
        }
    )
    if output:
        renamed = {name: f"{name}_input" for name in added.columns if name in frame.columns}
        if taken := set(renamed.values()) & set(frame.columns):
            raise HubbubError(f"The output needs the column name {min(taken)!r}, which the table has. Rename that one.")
        write_table(frame.rename(renamed).hstack(added), output, force=force)
        tell(f"Wrote {output}.")
    else:
        counts = added.group_by("rule", maintain_order=True).len().sort("len", descending=True, maintain_order=True)
        show_table(["Strongest rule", "Rows"], counts.head(_MOST_SHOWN).rows())
