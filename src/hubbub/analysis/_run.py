"""The batch run: where the five subjects meet."""

import hashlib
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from hubbub import emotions, events, explain, moods, topics
from hubbub.analysis._result import SUBJECTS, Analysis
from hubbub.analysis._selection import Moment, Selection
from hubbub.analysis._workspace import Workspace
from hubbub.emotions import EmotionClassifier
from hubbub.errors import HubbubError, NotEnoughDataError
from hubbub.posts import to_posts
from hubbub.readers import Source
from hubbub.shards import SHARD_SIZE, Corpus
from hubbub.storage import PathLike
from hubbub.version import __version__
from hubbub.workers import DaskRunner

_EMOTION_WORD = 0.75  # the probability from which a word alone stands for an emotion


def analyse(
    posts: Any,
    *,
    since: Moment | None = None,
    until: Moment | None = None,
    query: str | None = None,
    model: EmotionClassifier | PathLike | None = None,
    skip: Iterable[str] = (),
    seed: int = 0,
    timezone: str | None = None,
    client: Any = None,
    work_folder: PathLike | None = None,
    shard_size: int = SHARD_SIZE,
) -> Analysis:
    """Run all five analyses. One that the posts cannot support is left out, and `left_out` says why.

    Parameters
    ----------
    posts
        A Polars or pandas frame, one or more paths, or a `hubbub.readers.Source`.
    since, until, query
        Keep only some posts; see `Selection`.
    model
        An emotion classifier, or the path of a saved one, in place of the shipped model.
    skip
        Analyses not to run: "emotions", "events", "topics", "moods" or "rules".
    seed
        The same seed gives the same result, on any number of threads or workers.
    timezone
        The zone of times that have none, of hours and weekdays in rules, and of the report's axes. By default UTC.
    client
        A `dask.distributed.Client`, whose workers then run the shard functions.
    work_folder
        Where shards are kept. A run on the same files and settings resumes from them. A cluster's workers must share
        it. The result reads its posts from there, until the folder is removed or given to another run.
    shard_size
        Posts a shard.
    """
    if isinstance(posts, str | os.PathLike | list | tuple):
        posts = Source(posts if isinstance(posts, list | tuple) else [posts], timezone=timezone)
    source = posts if isinstance(posts, Source) else None
    timezone = timezone or (source and source.timezone) or "UTC"
    selection, skipped, clock = Selection.of(since, until, query, timezone), _subjects(skip), _Clock()
    classifier = None if model is None else emotions.get_model(model)
    with clock.stage("reading"):
        files = source.files() if source else []
        run: dict[str, Any] = {
            "version": __version__,
            "simulated": False,
            "settings": {
                "seed": seed,
                "timezone": timezone,
                "since": selection.since and selection.since.isoformat(),
                "until": selection.until and selection.until.isoformat(),
                "query": selection.query,
                "model": _describe_model(model),
                "skip": skipped,
                "shard_size": shard_size,
                "reading": source.settings() if source else {},
            },
            "inputs": [_describe_file(path) for path in files],
        }
        repeatable = bool(source) and len(files) > 0 and not isinstance(model, EmotionClassifier)
        repeatable &= all(Path(path).is_file() or Path(path).is_dir() for path in (source.paths if source else ()))
        workspace = None if work_folder is None else Workspace.open(Path(work_folder), run if repeatable else None)
        runner = DaskRunner(client) if client else None
        if runner and workspace:
            runner.check(workspace.folder)
        corpus, about = (workspace and workspace.resume()) or _read(posts, selection, workspace, shard_size, timezone)
        run |= about
    if runner:
        corpus = replace(corpus, runner=runner)
    results = _Results(corpus, skipped, clock)
    results.add("emotions", emotions.analyse, seed=seed, model=classifier)
    results.add("events", events.analyse, seed=seed)
    results.add("topics", topics.analyse, seed=seed)
    results.add("moods", moods.analyse, needs_emotions=True, seed=seed)
    known = {**results.names(), "circular": results.circular(classifier)}
    results.add("rules", explain.analyse, needs_emotions=True, seed=seed, timezone=timezone, **known)
    inputs = (*files, *([model] if isinstance(model, str | os.PathLike) else []))
    return Analysis(
        results.corpus, **results.found, left_out=results.left_out, run=run | {"seconds": clock.seconds}, inputs=inputs
    )


@dataclass
class _Clock:
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[name] = round(time.perf_counter() - started, 3)


@dataclass
class _Results:
    """The analyses so far, and the corpus with their columns."""

    corpus: Corpus
    skipped: list[str]
    clock: _Clock
    found: dict[str, Any] = field(default_factory=lambda: dict.fromkeys(SUBJECTS))
    left_out: dict[str, str] = field(default_factory=dict)

    def add(
        self, name: str, run: Callable[..., tuple[Corpus, Any]], needs_emotions: bool = False, **settings: Any
    ) -> None:
        if name in self.skipped:
            self.left_out[name] = "This analysis was skipped on request."
        elif needs_emotions and self.found["emotions"] is None:
            self.left_out[name] = "This analysis rests on the emotions, which were left out."
        else:
            with self.clock.stage(name):
                try:
                    self.corpus, self.found[name] = run(self.corpus, **settings)
                except NotEnoughDataError as error:
                    self.left_out[name] = str(error)

    def names(self) -> dict[str, dict[int, str]]:
        """What the rules call each topic and event."""
        names = {}
        if (found := self.found["topics"]) is not None:
            names["topic_names"] = dict(found.table["topic", "label"].rows())
        if (found := self.found["events"]) is not None:
            names["event_names"] = {
                rank: ", ".join(words[:3]) for rank, words in found.table["rank", "keywords"].rows()
            }
        return names

    def circular(self, model: EmotionClassifier | None) -> list[tuple[int, str]]:
        """Topics and emotions where a leading keyword, read alone, is a word of that emotion, like "cry" or "love"."""
        if self.found["topics"] is None or self.found["emotions"] is None or "rules" in self.skipped:
            return []
        words = self.found["topics"].table.select("topic", pl.col("keywords").list.head(3)).explode("keywords")
        read = emotions.get_model(model).label(words["keywords"]).with_columns(words["topic"])
        return read.filter(pl.col("confidence") > _EMOTION_WORD)["topic", "emotion"].rows()


def _read(
    posts: Any, selection: Selection, workspace: Workspace | None, shard_size: int, timezone: str
) -> tuple[Corpus, dict[str, Any]]:
    """The chosen posts as shards, and what reading them found."""
    n_read = 0

    def chosen() -> Iterator[pl.DataFrame]:
        nonlocal n_read
        for batch in posts.batches() if isinstance(posts, Source) else [to_posts(posts, timezone=timezone)]:
            n_read += len(batch)
            yield selection.apply(batch)

    corpus = Corpus.from_batches(chosen(), workspace.folder if workspace else None, shard_size)
    if len(corpus) == 0:
        cause = f"None of the {n_read:,} posts is left by --since, --until and --query. Widen them."
        raise HubbubError(cause if n_read else "There are no posts in the input. Check that it is the right file.")
    log = [record.to_json() for record in posts.log] if isinstance(posts, Source) else []
    about = {"reading": log, "n_posts": len(corpus), "n_filtered": n_read - len(corpus)}
    if workspace:
        workspace.finish_reading(corpus, about)
    return corpus, about


def _subjects(names: Iterable[str]) -> list[str]:
    listed = ",".join([names] if isinstance(names, str) else names).lower().replace("forecast", "moods")
    asked = set(listed.replace(",", " ").split())
    if unknown := asked - set(SUBJECTS):
        raise HubbubError(f"There is no analysis named {min(unknown)} to skip. Choose from {', '.join(SUBJECTS)}.")
    return [name for name in SUBJECTS if name in asked]


def _describe_file(path: PathLike) -> dict[str, Any]:
    with Path(path).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return {"name": Path(path).name, "bytes": Path(path).stat().st_size, "sha256": digest}


def _describe_model(model: EmotionClassifier | PathLike | None) -> dict[str, Any] | None:
    if isinstance(model, EmotionClassifier):
        return {"name": "a classifier in memory"}
    return None if model is None else _describe_file(model)
