"""The indexed history and the solvers, against plain loops and general optimisers."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from hubbub.moods import MoodCast, correlations
from hubbub.moods._attributes import held_values
from hubbub.moods._factors import Pull, closeness
from hubbub.moods._history import MAX_FRIENDS, History, Queries, Seen, Tally
from hubbub.moods._softmax import Design, fit_softmax, softmax
from hubbub.moods.logs import TIME, answered, as_links

person, moment = st.integers(0, 3), st.integers(0, 40)


def history_of(records, links=()):
    log = pl.DataFrame(records, ["user", "time", "mood"], orient="row").cast({"user": str, "time": TIME})
    links = pl.DataFrame(links, dict.fromkeys(["source", "target", "time"], int), orient="row").cast({"time": TIME})
    return History.of(answered(log, ["0", "1", "2"]), as_links(links))[0]


@given(
    st.lists(st.tuples(person, moment, st.integers(0, 2)), min_size=1, max_size=90),
    st.lists(st.tuples(person, person, moment), max_size=8),
    moment,
)
def test_the_history_answers_as_a_plain_loop_does(records, links, cutoff):
    history = history_of(records, links)
    people, now = [int(name) for name in history.people], cutoff + 3
    queries = Queries(np.arange(len(people), dtype=np.int32), *(np.full(len(people), t) for t in (now, cutoff)))
    counts, _ = Tally(history.by_person, np.array([7, np.inf]), 3).read(queries)
    _, seen = history.friends(queries, 3, np.inf)

    earlier = sorted(record for record in records if record[1] < cutoff)
    expected = np.zeros_like(counts)
    for user, time, mood in earlier:
        expected[:, mood, people.index(user)] += np.exp((time - now) / 7), 1
    np.testing.assert_allclose(counts, expected, atol=1e-5)
    last = {user: (mood, now - time) for user, time, mood in earlier}
    live = {(source, target) for source, target, time in links if time < cutoff and source != target and source in last}
    found = [
        (people[history.link_source[tie]], people[row], mood, age) for tie, row, mood, age in zip(*seen, strict=True)
    ]
    assert sorted(found) == sorted((source, target, *last[source]) for source, target in live)


def test_a_person_listens_to_their_first_links_and_any_number_listen_to_them():
    crowd = range(1, 2 * MAX_FRIENDS)
    links = history_of([(0, 0, 0)], [(fan, 0, -fan) for fan in crowd] + [(0, fan, 0) for fan in crowd]).links()
    assert set(links.filter(target="0")["source"].cast(int)) == set(crowd[-MAX_FRIENDS:])
    assert len(links.filter(source="0")) == len(crowd)


@pytest.mark.parametrize(("linear", "weight"), [(False, np.exp(-2)), (True, 2)])
def test_the_squared_pull_is_the_papers_factor(linear, weight):
    seen = Seen(np.array([0]), np.array([0]), np.array([1]), np.array([20.0]))
    pull = Pull(10, "squared", linear).feature(seen, (4, 1))[:, 0]
    near = closeness(4, "squared")
    np.testing.assert_allclose((pull - pull[1]) / (near[0, 0] - near[0, 1]), -weight * np.array([1, 0, 1, 4]), 1e-6)


def test_the_shared_fit_is_logistic_regression_on_attributes():
    rng = np.random.default_rng(0)
    words = (rng.random((600, 30)) < 0.2).astype(np.float32)
    moods = (words @ rng.normal(size=(30, 3)) + rng.gumbel(size=(600, 3))).argmax(axis=1)
    design = Design(np.zeros((1, 3, 600), np.float32), np.full((1, 600), 3, np.float32), csr_array(words))
    features = np.c_[np.full(600, 3), words]
    expected = LogisticRegression(fit_intercept=False, tol=1e-8).fit(features, moods).predict_proba(features)
    np.testing.assert_allclose(softmax(fit_softmax(design, moods, 100).scores(design)).T, expected, atol=0.01)


def test_the_shared_fit_recovers_tied_weights():
    rng = np.random.default_rng(0)
    tied = rng.normal(1, 1, (2, 4, 20_000)).astype(np.float32)
    moods = (1.5 * tied[0] - 0.5 * tied[1] + rng.gumbel(size=(4, 20_000))).argmax(axis=0)
    design = Design(tied, np.full((1, 20_000), 3, np.float32), csr_array((20_000, 0), dtype=np.float32))
    np.testing.assert_allclose(fit_softmax(design, moods, 100).tied, [1.5, -0.5], atol=0.04)


@pytest.mark.parametrize("max_records", [100_000, 1000])
def test_a_persons_offsets_are_the_most_probable(diary, monkeypatch, max_records):
    monkeypatch.setattr("hubbub.moods._graph._spread", lambda *_: 0.5)
    model = MoodCast(max_records=max_records).fit(diary.log, diary.links)
    graph, history = model.graph_, model.history_
    user = history.n_friends.argmax()
    records, links = np.flatnonzero(history.user == user), slice(*history.link_starts[user : user + 2])
    reading = graph.read(queries := history.queries(records), model.features(queries))
    fitted = np.r_[graph.stability[user], graph.influence[links]]

    def loss(offsets):
        graph.stability[user], graph.influence[links] = offsets[0], offsets[1:]
        likelihood = log_softmax(graph.scores(reading), axis=0)[history.mood[records], np.arange(len(records))]
        return offsets @ offsets / (2 * 0.5**2) - likelihood.sum()

    np.testing.assert_allclose(fitted, minimize(loss, 0 * fitted.astype(float), options={"eps": 1e-4}).x, atol=0.01)


def test_correlations_count_what_they_say(diary):
    log = diary.log.with_columns(
        place=pl.when(pl.col("mood") == "positive").then(pl.lit("park")).otherwise(pl.lit("work"))
    )
    found = correlations(log, diary.links).filter(mood="positive")
    happy = pl.col("mood") == "positive"
    again = log.filter(happy.shift().over("user"))
    pairs = log.join(diary.links, left_on="user", right_on="target").sort("time")
    felt = log.select("time", source="user", theirs="mood")
    pairs = pairs.join_asof(felt, on="time", by="source", check_sortedness=False).filter(theirs="positive")
    for kind, records in (("temporal", again), ("social", pairs)):
        expected = len(records), records.select(happy.mean()).item(), log.select(happy.mean()).item()
        assert found.filter(kind=kind).row(0)[3:6] == pytest.approx(expected)
    assert found.filter(given="place: park")["dependent"].item() == 1
    assert found.filter(given="place: park")["z"].item() > 10


def test_two_cheerful_people_are_no_evidence_on_their_town(diary):
    few = pl.col("user").is_in(["user1", "user2"])
    log = diary.log.with_columns(town=few, mood=pl.when(few).then(pl.lit("positive")).otherwise("mood"))
    found = correlations(log).filter(given="town: true", mood="positive").row(0, named=True)
    assert found["dependent"] == 1
    assert found["records"] > 50
    assert found["z"] < 2


@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.none() | st.integers(0, 5), *[st.sampled_from("xy")] * 2), max_size=12
    ),
    st.lists(st.tuples(st.sampled_from([*"abcd", None]), st.integers(0, 5)), max_size=8),
)
def test_held_values_are_those_of_the_latest_change(changes, records):
    def held(user, time, name):
        known = [(-1 if at is None else at, value) for who, at, what, value in changes if (who, what) == (user, name)]
        return max((change for change in known if change[0] <= time), default=(0, None))[1]

    schema = {"user": pl.String, "time": pl.Int64, "name": pl.String, "value": pl.String}
    changed = pl.DataFrame(changes, schema, orient="row").cast({"time": TIME})
    asked = pl.DataFrame(records, list(schema.items())[:2], orient="row").cast({"time": TIME})
    found = {values.name: values.to_list() for values in held_values(changed, ["x", "y"], asked)}
    assert found == {name: [held(*record, name) for record in records] for name in "xy"}
