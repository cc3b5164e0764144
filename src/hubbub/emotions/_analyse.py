"""Emotions for all the posts, shard by shard."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from hubbub.display import Charted, chart_text, colours
from hubbub.emotions._classifier import EmotionClassifier, has_words
from hubbub.errors import NotEnoughDataError
from hubbub.shards import Corpus, Shard
from hubbub.storage import PathLike

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

# A language tag that does not rule out English. Twitter's own codes for "no language" start with q.
_MAYBE_ENGLISH = (
    r"(?i)(^|[^a-z])(en|eng|english)([^a-z]|$)|^(|und|unknown|undefined|none|na|n/a|zxx|art|mul|q[a-z]{2})$"
)


@dataclass(frozen=True, repr=False)
class Emotions(Charted):
    """How people feel. The labels are a model's."""

    #: A row a class: `emotion`, `posts`, `share` (of the labelled posts), and `texts` and `text_share`, which count the
    #: copies and reposts of a text once.
    table: pl.DataFrame
    n_without_words: int  #: posts with no emotion because they are empty, or only links and names
    n_other_language: int  #: posts with no emotion because the model knows only English
    scores: pl.DataFrame  #: the model's held-out `precision`, `recall`, `f1` and `n` for each `emotion`
    scores_source: str  #: what those were measured on
    shipped: bool  #: whether the model is hubbub's own

    def __repr__(self) -> str:
        top = self.table.sort("posts", descending=True, maintain_order=True).head(3)
        shares = ", ".join(f"{name} {share:.0%}" for name, share in top["emotion", "share"].rows())
        return f"Emotions({self.table['posts'].sum():,} posts: {shares})"

    def plot(self) -> "Figure":
        """The posts of each emotion."""
        from plotly.graph_objects import Bar, Figure

        names = self.table["emotion"].to_list()
        bars = Bar(
            x=[chart_text(name) for name in names],
            y=self.table["posts"].to_list(),
            marker_color=list(colours(names).values()),
        )
        return Figure(bars).update_layout(template="plotly_white", yaxis_title="Posts", xaxis_type="category")


def get_model(model: EmotionClassifier | PathLike | None) -> EmotionClassifier:
    """A classifier as it is, the one saved at a path, or by default the shipped one."""
    if model is None:
        return EmotionClassifier.pretrained()
    return model if isinstance(model, EmotionClassifier) else EmotionClassifier.load(model)


def analyse(posts: Any, *, seed: int = 0, model: EmotionClassifier | PathLike | None = None) -> tuple[Corpus, Emotions]:
    """Label a frame or corpus of posts. Nothing here is random, so `seed` changes nothing.

    The corpus comes back with `emotion`, `confidence` and a `p_<emotion>` for each class.
    """
    classifier = get_model(model)
    corpus = Corpus.of(posts).add_columns("emotions", label_shard, classifier)
    names = pl.Enum([str(name) for name in classifier.classes_])
    parts, empty = zip(*corpus.map(_tally, names, doing="Counting emotions"), strict=True)
    texts = pl.concat(parts)
    n_labelled, n_without_words = int(texts["posts"].sum()), sum(empty)
    if len(corpus) == 0:
        raise NotEnoughDataError("There are no posts to label. Check the input and the filters.")
    distinct = texts.unique("fingerprint", keep="first").group_by("emotion").len("texts")
    table = (
        pl.DataFrame({"emotion": names.categories.cast(names)})
        .join(texts.group_by("emotion").agg(pl.col("posts").sum()), "emotion", "left", maintain_order="left")
        .join(distinct, "emotion", "left", maintain_order="left")
        .select(pl.col("emotion").cast(pl.String), pl.col("posts", "texts").fill_null(0).cast(pl.Int64))
        .with_columns(
            share=pl.col("posts") / max(n_labelled, 1), text_share=pl.col("texts") / max(distinct["texts"].sum(), 1)
        )
    )
    n_other_language = len(corpus) - n_labelled - n_without_words
    return corpus, Emotions(
        table,
        n_without_words,
        n_other_language,
        classifier.scores_,
        classifier.scores_source_,
        classifier.is_pretrained,
    )


def label_shard(shard: Shard, model: EmotionClassifier) -> pl.DataFrame:
    """The emotion columns of a shard's posts. Each distinct text is labelled once."""
    labels = model.label(shard.texts, shard.tokens)[shard.text_of]
    languages = shard.select("lang")["lang"]
    if model.english_only_ and languages.null_count() < len(languages):
        return labels.select(
            pl.when(languages.str.strip_chars().str.contains(_MAYBE_ENGLISH).fill_null(True)).then(pl.all())
        )
    return labels


def _tally(shard: Shard, names: pl.Enum) -> tuple[pl.DataFrame, int]:
    labelled = shard.select("emotion").cast(names).with_columns(fingerprint=shard.fingerprints).drop_nulls()
    texts = labelled.group_by("fingerprint", "emotion", maintain_order=True).len("posts")
    return texts, int(np.sum(~has_words(shard.tokens)[shard.text_of]))
