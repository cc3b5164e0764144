import json
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import scipy.sparse
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from hubbub import HubbubError, emotions
from hubbub.demo import simulate
from hubbub.emotions import EmotionClassifier
from hubbub.emotions._ngrams import NGrams
from hubbub.emotions._svm import fit_svm
from hubbub.parallel import thread_limit
from hubbub.shards import Corpus
from hubbub.text import Tfidf, tokenize

FIXTURES = Path(__file__).parents[1] / "fixtures"
FEW = {"rain floods the street": "weather", "storm and rain tonight": "weather", "goal in the match": "sport"}
FEW |= {"the team won the match": "sport"}


@pytest.fixture(scope="module")
def town():
    community = simulate(3000)
    return community.posts.hstack(community.truth.select(truth="emotion")).drop_nulls("truth")


@pytest.fixture(scope="module")
def model(town):
    return EmotionClassifier().fit(town["text"][:2000], town["truth"][:2000], town["id"][:2000])


def test_the_shipped_model_knows_each_emotion():
    examples = {
        "anger": "I am furious, these idiots cancelled my train again",
        "disgust": "The toilets were filthy, absolutely disgusting",
        "fear": "I'm terrified that the water will reach our house",
        "joy": "So happy today, what a wonderful evening!",
        "neutral": "The meeting starts at 9 in room 4",
        "sadness": "I miss her so much, I can't stop crying",
        "shame": "I'm so embarrassed and ashamed of what I said",
        "surprise": "Wow, I did not expect that, what a shock",
    }
    assert EmotionClassifier.pretrained().predict(list(examples.values())).tolist() == list(examples)


def test_negation_turns_joy_off():
    assert EmotionClassifier.pretrained().predict(["I am not happy with this"])[0] != "joy"


@pytest.mark.parametrize("shipped", [True, False])
def test_a_label_depends_on_the_text_alone(model, town, shipped):
    model = EmotionClassifier.pretrained() if shipped else model
    together = model.predict_proba(town["text"])
    with thread_limit(1):
        for row in (0, 7, len(town) - 1):
            np.testing.assert_allclose(model.predict_proba(town["text"][row : row + 1])[0], together[row], atol=1e-6)
    np.testing.assert_allclose(together.sum(axis=1), 1)


def test_empty_and_foreign_posts_get_no_emotion():
    posts = pl.DataFrame(
        [
            ("I love this", None, True),
            ("I love this", "en-GB", True),
            ("😭😭", "und", True),
            ("I love this", "de", False),
            ("estoy muy triste por el terremoto", None, False),
            ("RT @a: http://b.example", None, False),
            ("", None, False),
            (None, None, False),
        ],
        ["text", "lang", "labelled"],
        orient="row",
    )
    corpus, found = emotions.analyse(posts)
    labels = corpus.scan().collect()
    for column in ("emotion", "confidence", "p_joy"):
        assert labels[column].is_not_null().to_list() == posts["labelled"].to_list()
    assert (found.n_without_words, found.n_other_language) == (3, 2)
    assert (found.table["posts"].sum(), found.table["texts"].sum()) == (3, 2)


def test_the_shipped_model_is_known_however_it_is_given(tmp_path):
    texts = ["so happy today", "what a happy life", "so sad today", "what a sad life"]
    EmotionClassifier.pretrained().save(path := tmp_path / "model")
    models = [None, EmotionClassifier.pretrained(), path, EmotionClassifier.pretrained().fit(texts, list("aabb"))]
    assert [emotions.analyse(texts, model=model)[1].shipped for model in models] == [True, True, True, False]


def test_a_model_trained_on_another_language_labels_it():
    texts = ["estoy muy feliz hoy", "que feliz es la vida", "estoy muy triste hoy", "que triste es la vida"]
    model = EmotionClassifier().fit(texts, ["bien", "bien", "mal", "mal"])
    assert model.label(["una noche muy triste"])["emotion"].to_list() == ["mal"]


def test_counts_do_not_depend_on_the_shards(town):
    whole, cut = (emotions.analyse(Corpus.of(town, size)) for size in (10_000, 700))
    assert whole[1].table.equals(cut[1].table)
    assert whole[0].select("emotion").equals(cut[0].select("emotion"))
    assert dict(whole[0].select("emotion").drop_nulls()["emotion"].value_counts().rows()) == dict(
        whole[1].table.filter(pl.col("posts") > 0)["emotion", "posts"].rows()
    )


def test_probabilities_are_calibrated(town):
    rng = np.random.default_rng(0)
    town = town.unique("text", maintain_order=True)
    noisy = np.where(rng.random(len(town)) < 0.4, rng.permutation(town["truth"]), town["truth"])
    model = EmotionClassifier().fit(town["text"][::2], noisy[::2])
    probabilities = model.predict_proba(town["text"][1::2])
    right = model.classes_[probabilities.argmax(axis=1)] == noisy[1::2]
    assert right.mean() > 0.55
    assert abs(probabilities.max(axis=1).mean() - right.mean()) < 0.05


def test_cross_validated_scores_see_no_signal_in_shuffled_labels(town):
    texts = town["text"].unique(maintain_order=True)[:400]
    labels = np.random.default_rng(0).integers(2, size=400)
    model = EmotionClassifier().fit(pl.concat([texts, texts]), np.tile(labels, 2))
    assert model.scores_["recall"].mean() < 0.6


def test_a_handful_of_texts_is_enough():
    model = EmotionClassifier().fit(list(FEW), list(FEW.values()))
    assert model.predict([*FEW, "more rain", "a late goal"]).tolist() == [*FEW.values(), "weather", "sport"]


def test_neighbours_are_named_by_id(model, town):
    found = model.neighbours(["I am so scared"]).join(town, "id")
    assert len(found) == model.n_neighbors
    assert (found["label"] == found["truth"]).all()
    assert found["label"].mode().to_list() == ["fear"]


def test_the_papers_space_is_plain_knn(town):
    train, test = town[:1500].unique("text", maintain_order=True), town[1500:1700]
    tfidf = Tfidf().fit(tokenize(train["text"]))
    peer = KNeighborsClassifier(metric="cosine").fit(tfidf.transform(tokenize(train["text"])), train["truth"])
    ours = EmotionClassifier(space="tfidf").fit(train["text"], train["truth"])
    assert (ours.predict(test["text"]) == peer.predict(tfidf.transform(tokenize(test["text"])))).mean() > 0.97


def test_the_solver_finds_linear_svcs_weights():
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(300, 12)) * (rng.random((300, 12)) < 0.5)).astype(np.float32)
    y = (X[:, [0, 1, 11]] + rng.normal(size=(300, 3))).argmax(axis=1)
    signs = np.where(y[:, None] == np.arange(3), 1, -1).astype(np.float32)
    ours = fit_svm(scipy.sparse.csr_array(X[:, :8]), X[:, 8:].copy(), signs, np.arange(300), 0.05, 1e-5)
    np.testing.assert_allclose(ours.T, LinearSVC(C=0.05, fit_intercept=False, tol=1e-8).fit(X, y).coef_, atol=1e-3)


def test_the_factored_product_is_the_plain_one(town):
    ngrams, tokens = NGrams.fit(tokenize(town["text"][:300])), tokenize(town["text"][300:400])
    weights = np.random.default_rng(0).normal(size=(ngrams.size, 3)).astype(np.float32)
    np.testing.assert_allclose(ngrams.dot(tokens, weights), ngrams.transform(tokens) @ weights, atol=1e-4)


def test_it_works_inside_scikit_learn(town):
    assert cross_val_score(EmotionClassifier(), town["text"][:600].to_list(), town["truth"][:600], cv=2).min() > 0.6


@pytest.mark.parametrize("space", ["learned", "tfidf"])
def test_a_saved_model_gives_the_same_answers_and_holds_no_text(tmp_path, town, space):
    model = EmotionClassifier(space=space).fit(town["text"][:300], town["truth"][:300])
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(
        EmotionClassifier.load(tmp_path / "model").predict_proba(town["text"]), model.predict_proba(town["text"])
    )
    with zipfile.ZipFile(tmp_path / "model") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert not any(text[:20].encode() in content for text in town["text"][:300] if len(text) > 20)


@pytest.mark.parametrize("name", ["emotions-v1.hubbub", "emotions-tfidf-v1.hubbub"])
def test_a_released_model_still_opens(name):
    expected = json.loads((FIXTURES / "emotions-v1.json").read_text())
    found = EmotionClassifier.load(FIXTURES / name).predict_proba(expected["texts"])
    np.testing.assert_allclose(found, expected[name], atol=1e-3)


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (["a cat", "a dog"], ["x", "x"], "1 different values"),
        (["a cat", "a dog"], ["x"], "one label a text"),
        (["a cat", "a dog"], ["x", None], "missing"),
        (["a cat", "a dog"], ["x", "y"], "Label more"),
        (["", "12"], ["x", "y"], "no words"),
    ],
)
def test_bad_training_data_is_named(texts, labels, message):
    with pytest.raises(HubbubError, match=message):
        EmotionClassifier().fit(texts, labels)


def test_a_multilingual_stream_is_labelled_only_where_it_is_english(data):
    posts = emotions.analyse(pl.read_parquet(data / "events/crisislex_t26.parquet"))[0].scan().collect()
    missing = dict(posts.group_by("event").agg(pl.col("emotion").is_null().mean()).rows())
    assert next(share for name, share in missing.items() if name and "italy" in name.lower()) > 0.7
    assert next(share for name, share in missing.items() if name and "alberta" in name.lower()) < 0.05
