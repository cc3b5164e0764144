"""`hubbub forecast`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

from hubbub.cli.options import Force, Output, Seed, reads_posts
from hubbub.cli.terminal import safe, say, show_table, tell
from hubbub.errors import HubbubError

if TYPE_CHECKING:
    import polars as pl

    from hubbub.moods import Backtest, Forecast, Study
    from hubbub.readers import Source

_LABELLED = "The moods are model-labelled: an emotion model read them from the posts' texts."


class _Input(NamedTuple):
    log: "pl.DataFrame"
    links: "pl.DataFrame | None" = None
    from_posts: bool = False
    model_labelled: bool = False


@reads_posts
def command(
    source: "Source",
    links: Annotated[Path | None, typer.Option(help="A table of source, target and perhaps time.")] = None,
    attributes: Annotated[Path | None, typer.Option(help="A table of user, time, name and value.")] = None,
    scale: Annotated[str | None, typer.Option(help="The moods from low to high, such as bad,fair,good.")] = None,
    ignore: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Leave a column or attribute out.")] = None,
    backtest_from: Annotated[
        str | None, typer.Option(metavar="TIME", help="Predict each record from this time on, one step ahead.")
    ] = None,
    output: Output = None,
    community: Annotated[Path | None, typer.Option(help="Write the community's history and forecast here.")] = None,
    influence: Annotated[Path | None, typer.Option(help="Write the links that carry mood here.")] = None,
    save: Annotated[Path | None, typer.Option(help="Save the fitted model, with its people's moods, here.")] = None,
    load: Annotated[Path | None, typer.Option(help="Add the records to this saved model, without a refit.")] = None,
    study: Annotated[
        bool,
        typer.Option("--study", help="With --backtest-from: print the paper's baselines, ablation and convergence."),
    ] = False,
    undirected: Annotated[bool, typer.Option("--undirected", help="Each link works both ways.")] = False,
    solver: Annotated[Literal["exact", "metropolis"], typer.Option(help="The paper's is metropolis.")] = "exact",
    mood_column: Annotated[str | None, typer.Option(help="The log's column of moods.")] = None,
    model: Annotated[Path | None, typer.Option(help="For posts: your own emotion model, from hubbub train.")] = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Forecast moods, beside a backtest, from posts or from a log of user, time and mood.

    -o gets each person's next mood, or with --backtest-from a prediction for each record.
    """
    from dataclasses import replace

    import polars as pl

    from hubbub import moods
    from hubbub.moods import logs
    from hubbub.storage import check_output
    from hubbub.tables import check_table_output, write_table

    if backtest_from and (community or influence or save or load):
        raise HubbubError("--community, --influence, --save and --load belong to a forecast. Drop --backtest-from.")
    if study and not backtest_from:
        raise HubbubError("--study needs records to test on. Add --backtest-from.")
    if load and (scale or ignore or undirected or solver != "exact"):
        raise HubbubError("A saved model keeps its settings. Drop --scale, --ignore, --undirected and --solver.")
    written = [path.resolve() for path in (output, community, influence, save) if path]
    if len(set(written)) < len(written):
        raise HubbubError("Two outputs have the same name. Give each its own.")
    inputs = [*source.files(), *filter(None, (links, attributes, load, model))]
    for path in filter(None, (output, community, influence)):
        check_table_output(path, force=force, inputs=inputs)
    if save:
        check_output(save, force=force, inputs=inputs)
    clock: dict[str, Any] = {"timezone": source.options.timezone, "day_first": source.options.day_first}
    start = backtest_from and pl.Series([logs.as_time(backtest_from, **clock)]).cast(logs.TIME).item()

    ties = logs.as_links(links and _table(links, source), **clock)
    changes = logs.as_attributes(attributes and _table(attributes, source), **clock)
    given = _read_log(source, mood_column) or _read_posts(source, model)
    log = logs.as_records(given.log, **clock)
    if given.links is not None:
        ties = pl.concat([ties.cast(given.links.schema), given.links])
    ignored = _ignored(ignore or [], [*log.columns, *changes["name"].unique().drop_nulls()])
    _remark(log, ties)
    settings = moods.MoodCast(scale, solver=solver, directed=not undirected, ignore=ignored, random_state=seed)

    if start:
        if given.from_posts:  # a post's mood was read from the post, so nothing of it may be used
            log = log.select("user", "time", "mood")
        if study:
            _print_study(moods.study(log, start, ties, changes, model=settings))
        tested = moods.backtest(log, start, ties, changes, model=settings)
        if given.model_labelled:
            tell(_LABELLED)
        if output:
            write_table(tested.table, output, force=force)
            tell(f"Wrote {output}: {len(tested.table):,} predictions. {_compared(tested.scores)}")
        else:
            _print_backtest(tested)
        return

    result = moods.forecast(log, ties, changes, model=moods.MoodCast.load(load) if load else settings)
    result = replace(result, model_labelled=given.model_labelled)
    if output:
        write_table(result.next_moods(), output, force=force)
        tell(f"Wrote {output}. {_compared(result.people_backtest) or result.verdict}")
        if result.people_shown:
            tell(f"The probabilities are those of: {result.people_shown}.")
        if result.model_labelled:
            tell(_LABELLED)
    else:
        _print_forecast(result)
    if community:
        write_table(result.table, community, force=force)
        tell(f"Wrote {community}. {result.verdict}")
    if influence:
        write_table(result.influence, influence, force=force)
        tell(f"Wrote {influence}. {result.influence_verdict}")
    if save and result.model:
        result.model.save(save, force=force)
        tell(f"Wrote {save}.")


def _table(path: Path, source: "Source", said: list[str] | None = None) -> "pl.DataFrame":
    """A log, links or attributes. Names stay as they are written, so that 007 is not 7 in one file only."""
    from hubbub.moods.logs import NAMES
    from hubbub.readers import read_table

    options = source.options
    return read_table(
        path,
        timezone=options.timezone,
        day_first=options.day_first,
        sheet=None if said is None else options.sheet,
        encoding=options.encoding,
        text_columns=[*NAMES["user"], *NAMES["source"], *NAMES["target"], options.given.get("author", "user")],
        tell=tell if said is None else said.append,
    )


def _read_log(source: "Source", mood_column: str | None) -> _Input | None:
    """The files as a mood log, or None if they hold posts."""
    import polars as pl

    from hubbub.moods.logs import usual_column
    from hubbub.posts import USUAL_NAMES, find_column, free_name
    from hubbub.readers import table_columns

    files, options, given = source.files(), source.options, source.options.given
    if not mood_column:
        try:
            columns = table_columns(files[0], sheet=options.sheet, encoding=options.encoding) if files else []
        except HubbubError:
            return None  # an archive or an export; the reader of posts says what is wrong with it, if anything is
        mood_column = usual_column(columns, "mood")
        has_text = "text" in given or find_column(columns, USUAL_NAMES["text"])
        if mood_column is None or (has_text and mood_column == "emotion"):
            return None
    said: list[str] = []
    log = pl.concat([_table(path, source, said) for path in files] or [pl.DataFrame()], how="diagonal_relaxed")
    for role, name in {"mood": mood_column, "user": given.get("author"), "time": given.get("created_at")}.items():
        if (column := find_column(log.columns, given=name)) and column != role:
            log = log.rename({role: free_name(role, log.columns)}, strict=False).rename({column: role})
    for sentence in said:
        tell(sentence)
    return _Input(log)


def _read_posts(source: "Source", model: Path | None) -> _Input:
    """Posts as a log with links. Their own `emotion` column is used, unless a model is named."""
    from tempfile import TemporaryDirectory

    from hubbub import emotions, moods
    from hubbub.shards import Corpus

    with TemporaryDirectory(prefix="hubbub-") as folder:
        try:
            corpus = Corpus.from_batches(source.batches(), Path(folder))
        except HubbubError as error:
            raise HubbubError(f"{error} For a mood log, name a column mood, or give --mood-column.") from None
        if model or "emotion" not in corpus.schema:
            corpus, _ = emotions.analyse(corpus, model=model)
        return _Input(*moods.mood_log(corpus), from_posts=True, model_labelled="confidence" in corpus.schema)


def _ignored(names: list[str], known: list[str]) -> list[str]:
    from hubbub.posts import matching

    wanted = [part for name in names for part in ([name] if matching(known, [name]) else name.split(","))]
    for name in wanted:
        if not matching(known, [name]):
            tell(f"There is no column or attribute {name!r} to ignore.")
    return matching(known, wanted)


def _remark(log: "pl.DataFrame", links: "pl.DataFrame") -> None:
    """Say what will be passed over."""
    if n_blank := len(log) - len(log.drop_nulls(["time", "mood"])):
        tell(f"{n_blank:,} records have no time or no mood, and are not learned from.")
    people = log["user"].unique().drop_nulls().cast(str)
    if people.is_empty():
        tell("The records name nobody, so only the community is forecast.")
    elif len(links) and not links["target"].unique().cast(str).is_in(people.implode()).any():
        tell("No link leads to a person in the log. Check that both files write the names alike.")


def _compared(scores: "pl.DataFrame") -> str:
    figures = [f"{name} {loss:.3f}" for name, loss in scores.select("forecaster", "log_loss").rows()]
    return f"Backtested log-loss, lower being better: {', '.join(figures)}." if figures else ""


def _print_frame(title: str, table: "pl.DataFrame") -> None:
    say(f"\n{title}")
    rows = [[f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row] for row in table.rows()]
    show_table([name.replace("_", " ") for name in table.columns], rows)


def _print_study(study: "Study") -> None:
    _print_frame("Beside the paper's baselines", study.table)
    _print_frame("With factors removed in turn", study.ablation)
    _print_frame("By the number of iterations", study.convergence)
    say()


def _print_backtest(tested: "Backtest") -> None:
    used = ", ".join(attribute.name for attribute in tested.model.attributes_.coded) or "none"
    say(f"{len(tested.table):,} records, each predicted one step ahead. Attributes used: {safe(used)}.")
    _print_frame("Beside the forecasts that need no model", tested.scores)


def _print_forecast(result: "Forecast") -> None:
    import polars as pl

    people = f" of {result.n_people:,} people" if result.n_people else ""
    say(f"{result.n_records:,} moods{people}. {_LABELLED if result.model_labelled else ''}".strip())
    say(f"\nThe community's mood for each coming {result.interval_name} (UTC), in % with its 90% band")
    form = "%Y-%m-%d" if result.interval.days else "%Y-%m-%d %H:%M"
    cells = pl.format("{} ({}-{})", *((100 * pl.col(name)).round().cast(int) for name in ("forecast", "low", "high")))
    coming = result.table.filter("future").select(pl.col("time").dt.strftime(form), "mood", cell=cells)
    rows = coming.group_by("mood", maintain_order=True).agg("cell").rows()
    show_table(["mood", *coming["time"].unique(maintain_order=True)], [(mood, *row) for mood, row in rows])
    say(f"\n{result.verdict}")
    if result.people_shown:
        _print_frame(f"A person's next mood: {result.people_shown} did best", result.people_backtest)
    z = pl.col("z")
    clearest = result.correlations.filter(z > 3, z.rank("ordinal", descending=True).over("kind") <= 3).drop("z")
    if len(clearest):
        _print_frame("What goes with a mood", clearest[:, 1:].rename({"dependent": "share", "average": "usual share"}))
    say(f"\n{result.influence_verdict}")
    if len(result.influence):
        _print_frame("Who sways whom, surest first", result.influence.head(10))
