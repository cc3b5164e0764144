"""`hubbub read`."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from hubbub.cli.options import Force, Output, reads_posts
from hubbub.cli.terminal import say, show_table, tell
from hubbub.progress import track

if TYPE_CHECKING:
    import polars as pl

    from hubbub.readers import Source


@reads_posts
def command(source: "Source", output: Output = None, force: Force = False) -> None:
    """Read exports and tables into one table of posts (.parquet, .csv, .tsv, .jsonl or .xlsx)."""
    from hubbub.tables import check_table_output, write_table

    if output:
        check_table_output(output, force=force, inputs=source.files())
    with TemporaryDirectory(prefix="hubbub-") as folder:
        posts = _on_disk(track(source.batches(), "Reading"), Path(folder))
        if output:
            write_table(posts, output, force=force)
            tell(f"Wrote {output}.")
        else:
            _summarise(posts, source.timezone or "UTC")


def _on_disk(batches: Iterable["pl.DataFrame"], folder: Path) -> "pl.LazyFrame":
    """All batches as one table. Its columns are known only after the last batch, so they wait in `folder`."""
    from concurrent.futures import ThreadPoolExecutor

    import polars as pl

    from hubbub.posts import SCHEMA
    from hubbub.storage import writing

    def store(batch: pl.DataFrame, path: Path) -> None:
        with writing(path):
            batch.write_parquet(path, compression="lz4", statistics=False, row_group_size=50_000)

    empty, schemas = pl.DataFrame(schema=SCHEMA), {}
    with ThreadPoolExecutor(1) as writer:  # which stores a batch while the next is read
        stored = writer.submit(lambda: None)
        for number, batch in enumerate(batches):
            stored.result()
            stored = writer.submit(store, batch, path := folder / str(number))
            empty, schemas[path] = pl.concat([empty, batch.clear()], how="diagonal_relaxed"), batch.schema
        stored.result()
    for path in (path for path, schema in schemas.items() if schema != empty.schema):
        store(pl.concat([empty, pl.read_parquet(path.read_bytes())], how="diagonal_relaxed"), path)
    return pl.scan_parquet(list(schemas), glob=False) if schemas else empty.lazy()


def _summarise(posts: "pl.LazyFrame", zone: str) -> None:
    import polars as pl

    from hubbub.posts import SCHEMA, list_columns, plausible_span

    filled = posts.select(pl.col(*SCHEMA).count()).collect().row(0, named=True)
    n_authors = posts.select(pl.col("author").drop_nulls().hash().n_unique()).collect().item()
    headline = f"{filled['id']:,} posts" + (f" by {n_authors:,} authors" if n_authors else "")
    if span := plausible_span(posts.select("created_at").collect().to_series()):
        first, last = pl.Series(span).cast(pl.Datetime("us", zone)).dt.strftime("%Y-%m-%d %H:%M")
        headline += f", from {first} to {last} {zone}"
    say(f"{headline}.")
    say(f"Filled: {', '.join(f'{name} {count:,}' for name, count in filled.items() if count) or 'nothing'}.")
    if others := posts.collect_schema().names()[len(SCHEMA) :]:
        say(f"Other columns: {list_columns(others)}.")
    if filled["id"]:
        time = pl.col("created_at").dt.convert_time_zone(zone).dt.strftime("%Y-%m-%d %H:%M")
        say()
        show_table(
            ["time", "author", "text"],
            posts.head(5).select(time, "author", pl.col("text").str.head(100)).collect().rows(),
        )
