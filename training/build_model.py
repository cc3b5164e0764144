"""Rebuild the four files of the shipped model, in about half an hour on two cores.

    pip install -e ".[training]"   # in an environment of its own: transformers needs an older tokenizers
    HUBBUB_DATA=path/to/data python training/build_model.py

Users' saved models rest on the lexicon and the network. New weights for those need a new model format that keeps the
old ones readable; the fixtures under tests/ fail otherwise.
"""

import logging

import corpora
import feeling
import language
import meaning
import numpy as np
import teacher
import torch
import vote

from hubbub.emotions import _classifier, _network
from hubbub.text import _lexicon, english_odds, tokenize

GOLD_SHARE = 0.4  # of a labelled row's target; the rest is the teacher's opinion


def main() -> None:
    """Build the files in the order in which they need each other."""
    labelled, gold = corpora.labelled("train")
    tweets = corpora.tweets()
    texts = labelled + tweets

    def encode(model: teacher.Teacher, some: list[str]) -> np.ndarray:
        return teacher.sentence_vectors(model, model.pieces([meaning.named_emoji(text) for text in some]))

    minilm = teacher.Teacher(teacher.MEANING).eval()
    wordpieces = minilm.tokenizer.get_vocab()
    pieces = meaning.choose_pieces(sorted(wordpieces, key=wordpieces.get), tokenize(texts))
    singly = meaning.spelled(pieces, minilm.tokenizer)
    meant = teacher.sentence_vectors(minilm, singly)
    sentences = texts + meaning.made_up(texts, pieces, meant)
    lexicon = meaning.train(pieces, meant, tokenize(sentences), encode(minilm, sentences))
    lexicon.save(_lexicon.SHIPPED)
    language.build(labelled, tweets, pieces[:26_000])

    tuned = teacher.fine_tune(labelled, gold)

    def opinion(vectors: np.ndarray) -> np.ndarray:
        return tuned.head(torch.tensor(vectors).float()).softmax(1).detach().numpy()

    felt = teacher.sentence_vectors(tuned, singly)
    lessons = texts + feeling.made_up(texts, pieces, opinion(felt))
    vectors = encode(tuned, lessons)
    targets = opinion(vectors)
    targets[: len(gold)] += GOLD_SHARE * (gold - targets[: len(gold)])
    english = np.flatnonzero(english_odds(tokenize(lessons)) > _classifier._FOREIGN)
    known = np.hstack([feeling.whiten(felt, 96), feeling.whiten(meant, 160)])
    feeling.train(lexicon, known, [lessons[row] for row in english], targets[english], vectors[english]).save(
        _network.SHIPPED
    )
    vote.build().save(_classifier.SHIPPED, force=True)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    main()
