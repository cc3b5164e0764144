"""The estimator and its backtest."""

from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import (
    check_estimator,
    check_no_attributes_set_in_init,
    check_parameters_default_constructible,
    check_set_params,
)

from hubbub.demo.network import START, simulate_moods
from hubbub.errors import HubbubError
from hubbub.moods import MoodCast, backtest, study
from hubbub.parallel import thread_limit
from hubbub.storage import open_model, save_model

SCALE = ["negative", "neutral", "positive"]
CUT, LATER = START + timedelta(80), START + timedelta(100)


def scores(tested, name="MoodCast"):
    return tested.scores.filter(forecaster=name).row(0, named=True)


def telling(log, values, seed=0):
    """A column whose value, one of `values`, gives away the mood in half of the records."""
    rng, truth = np.random.default_rng(seed), log["mood"].cast(pl.Enum(SCALE)).to_physical().to_numpy()
    return pl.Series(values).gather(np.where(rng.random(len(log)) < 0.5, truth, rng.integers(3, size=len(log))))


@pytest.fixture(scope="module")
def rich(diary):
    """A log with text, links that appear over time, and attributes that change."""
    log = diary.log.with_columns(text=telling(diary.log, ["not good at all", "went to the shop", "so good!"]))
    links = diary.links.with_columns(time=diary.log["time"].sample(len(diary.links), seed=0))
    return log, links, log.select("user", "time", place=telling(log, ["work", "bus", "park"], 1)).gather_every(3)


@pytest.mark.filterwarnings("ignore:Can't test estimator")  # exempt from every check on arrays: the input is a log
def test_scikit_learns_checks():
    check_estimator(MoodCast())
    check_no_attributes_set_in_init("MoodCast", MoodCast())
    check_parameters_default_constructible("MoodCast", MoodCast())
    check_set_params("MoodCast", MoodCast())


def test_it_beats_both_baselines_and_is_calibrated():
    planted = simulate_moods(100, 300, 12_000)
    tested = backtest(planted.log, CUT, planted.links)
    assert scores(tested)["log_loss"] < min(scores(tested, name)["log_loss"] for name in ("Last mood", "Usual mood"))
    assert scores(tested)["log_loss"] == pytest.approx(log_loss(tested.table["mood"], tested.table[:, 4:]))
    shares, felt = tested.table["p_positive"].to_numpy(), (tested.table["mood"] == "positive").to_numpy()
    for low in (0, 0.25, 0.5, 0.75):
        inside = (shares >= low) & (shares < low + 0.25)
        assert felt[inside].mean() == pytest.approx(shares[inside].mean(), abs=0.05)


@pytest.mark.parametrize("settings", [{}, {"max_records": 500}, {"solver": "metropolis", "max_iter": 3}])
def test_later_records_do_not_move_earlier_predictions(rich, settings):
    log, links, attributes = rich
    late = pl.col("time") >= LATER

    def changed(frame, *columns):
        others = frame.filter(late).with_columns(pl.col(columns).shuffle(1)).gather_every(2)
        return pl.concat([frame.filter(~late), others])

    log2 = changed(log, "mood", "text").with_columns(user=pl.when(late).then("a" + pl.col("user")).otherwise("user"))
    model = MoodCast(SCALE, **settings)
    first = backtest(log, CUT, links, attributes, model=model).table
    second = backtest(log2, CUT, changed(links, "source"), changed(attributes, "place"), model=model).table
    assert_frame_equal(first.filter(~late), second.filter(~late), rel_tol=0, abs_tol=1e-9)


@pytest.mark.parametrize("solver", ["exact", "metropolis"])
def test_a_mood_that_first_appears_later_moves_no_earlier_prediction(diary, solver):
    log, model = diary.log, MoodCast(solver=solver, max_iter=5)
    debut = log.filter(pl.col("time") >= LATER)["time"].min()
    late = pl.col("time") >= debut
    new = pl.when(pl.col("time") > debut + timedelta(9)).then(pl.lit("bored")).otherwise(pl.lit("afraid"))
    changed = log.with_columns(
        mood=pl.when(late & (pl.int_range(pl.len()) % 2 == 0) | (pl.col("time") == debut)).then(new).otherwise("mood")
    )
    first, second = (backtest(it, CUT, diary.links, model=model) for it in (log, changed))
    before, kept = pl.col("time") <= debut, first.table.drop("mood").columns
    assert_frame_equal(first.table.filter(before)[kept], second.table.filter(before)[kept], rel_tol=0, abs_tol=1e-9)
    np.testing.assert_allclose(second.table[:, 4:].sum_horizontal(), 1)
    assert (second.table.filter(~before)["p_afraid"] > 0).all()
    assert scores(second)["records"] == len(second.table) - 2


def test_a_prediction_sees_neither_its_own_mood_nor_those_of_the_same_moment(diary):
    log = diary.log.with_columns(pl.col("time").dt.truncate("1d"))
    flipped = log.with_columns(mood=pl.when(pl.col("time") == LATER).then(pl.lit("neutral")).otherwise("mood"))
    first, second = (backtest(it, CUT, diary.links).table.drop("mood") for it in (log, flipped))
    assert_frame_equal(first.filter(pl.col("time") <= LATER), second.filter(pl.col("time") <= LATER))
    assert not first.equals(second)


def test_order_threads_and_pandas_change_nothing(rich):
    with thread_limit(1):
        expected = backtest(rich[0], CUT, *rich[1:]).table
    log, links, attributes = (frame.sample(fraction=1, shuffle=True, seed=0).to_pandas() for frame in rich)
    found = backtest(log, CUT, links, attributes).table
    assert found["time"].to_list() == [time for time in log["time"] if time >= CUT]
    assert_frame_equal(found.sort("time"), expected, abs_tol=1e-6)


@pytest.mark.parametrize(
    "values", [["work", "bus", "park"], ["I am not glad", "It is noon", "I am glad"], [-9.0, 0, 9]]
)
def test_a_logs_columns_are_attributes_unless_ignored(diary, values):
    column = telling(diary.log, values)
    name = "text" if values[0] == "I am not glad" else "extra"
    jitter = np.random.default_rng(0).random(len(column))
    log = diary.log.with_columns((column + jitter if column.dtype.is_numeric() else column).alias(name))
    plain, ignoring = backtest(diary.log, CUT), backtest(log, CUT, model=MoodCast(ignore=[name]))
    assert_frame_equal(plain.table, ignoring.table)
    assert scores(backtest(log, CUT))["log_loss"] < scores(plain)["log_loss"] - 0.05


def test_an_attribute_holds_until_it_changes(diary):
    places = diary.log.select("user", "time", name=pl.lit("place"), value=telling(diary.log, ["work", "bus", "park"]))
    changes = places.filter(pl.col("value").ne_missing(pl.col("value").shift().over("user")))
    with_changes = backtest(diary.log, CUT, attributes=changes)
    assert_frame_equal(with_changes.table, backtest(diary.log, CUT, attributes=places).table)
    assert scores(with_changes)["log_loss"] < scores(backtest(diary.log, CUT))["log_loss"] - 0.05


def test_undirected_links_are_links_both_ways(diary):
    both = pl.concat([diary.links, diary.links.select(source="target", target="source", influence="influence")])
    expected = MoodCast().fit(diary.log, both).influence_
    assert_frame_equal(MoodCast(directed=False).fit(diary.log, diary.links).influence_, expected)


def test_stability_tells_the_steady_from_the_fickle():
    rng = np.random.default_rng(0)
    kept = rng.random((20, 200)) < np.repeat([0.0, 0.8], 10)[:, None]
    moods = pl.Series(rng.integers(3, size=4000)).set(pl.Series(kept.ravel()), None).forward_fill()
    days = np.tile(np.arange(200), 20) * 86_400_000_000
    log = pl.DataFrame({"user": np.repeat(np.arange(10, 30), 200), "time": days, "mood": moods})
    stability = MoodCast().fit(log.cast({"time": pl.Datetime})).stability_["stability"]
    assert stability[:10].max() < stability[10:].min()


def test_numbers_are_an_ordered_scale_of_any_length(diary):
    levels = diary.log["mood"].cast(pl.Enum(SCALE)).to_physical() * 4 + np.random.default_rng(0).integers(4, size=3000)
    model = MoodCast().fit(diary.log.with_columns(mood=levels.cast(float)))
    assert model.classes_.tolist() == [str(level) for level in range(12)]
    assert model.graph_.temporal.shape == "squared"


@pytest.mark.parametrize("proposal", ["random", "heuristic"])
def test_metropolis_comes_near_the_exact_fit(diary, proposal):
    exact = backtest(diary.log, CUT, diary.links)
    sampled = backtest(diary.log, CUT, diary.links, model=MoodCast(solver="metropolis", proposal=proposal, max_iter=30))
    assert scores(sampled)["log_loss"] < scores(exact)["log_loss"] + 0.05
    assert sampled.table["predicted"].to_list() == [SCALE[k] for k in sampled.table[:, 4:].to_numpy().argmax(axis=1)]


def test_a_saved_model_takes_new_records_without_a_refit(rich, tmp_path):
    MoodCast(SCALE).fit(*(frame.filter(pl.col("time") < CUT) for frame in rich)).save(tmp_path / "model")
    model = MoodCast.load(tmp_path / "model").update(*rich).update(rich[0][-50:])
    expected = backtest(rich[0], CUT, *rich[1:], model=MoodCast(SCALE)).table
    new = rich[0].filter(pl.col("time") >= CUT)
    np.testing.assert_allclose(model.predict_proba(new), expected[:, 4:], atol=1e-6)
    assert model.predict(new).tolist() == expected["predicted"].to_list()
    with pytest.raises(HubbubError, match="fitted with the column text"):
        model.predict(new.drop("text"))


def test_as_of_hides_what_came_later(diary):
    asked, earlier = diary.log[-20:], diary.log.filter(pl.col("time") < CUT)
    expected = MoodCast().fit(earlier, diary.links).predict_proba(asked)
    found = MoodCast().fit(diary.log, diary.links, until=CUT).predict_proba(asked, as_of=CUT)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_a_model_of_the_first_format_still_opens():
    model = MoodCast.load(Path(__file__).parents[1] / "fixtures" / "moods-v1.hubbub")
    asked = pl.DataFrame({"user": ["user1", "a newcomer"], "time": START + timedelta(121), "place": ["park", "work"]})
    np.testing.assert_allclose(
        model.predict_proba(asked), [[0.086, 0.0882, 0.8259], [0.6253, 0.2137, 0.161]], atol=1e-3
    )


def test_a_damaged_model_is_refused(diary, tmp_path):
    MoodCast().fit(diary.log, diary.links).save(path := tmp_path / "model")
    with open_model(path, "moods") as (meta, arrays):
        save_model(path, "moods", meta, arrays | {"link_source": arrays["link_source"] + 1000}, force=True)
    with pytest.raises(HubbubError, match="damaged"):
        MoodCast.load(path)


def test_strangers_newcomers_and_blanks_just_work(diary):
    odd = pl.DataFrame({"user": ["new", None, "user1"], "time": LATER, "mood": ["Positive ", "neutral", "NA"]})
    links = pl.concat([diary.links[:, :2], pl.DataFrame({"source": ["ghost", "user1"], "target": ["user1", "ghost"]})])
    table = backtest(pl.concat([diary.log, odd]), CUT, links).table
    assert table["mood"][-3:].to_list() == ["positive", "neutral", None]
    np.testing.assert_allclose(table[:, 4:].sum_horizontal(), 1)


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda log: log.with_columns(log["mood"].clone().scatter(6, "meh")), {"scale": SCALE}, "Row 7 .* 'meh'"),
        (lambda log: log.drop("mood"), {}, "No mood column"),
        (lambda log: log.with_columns(time=pl.lit("soon")), {}, "'soon' in row 1"),
        (lambda log: log.with_columns(mood=pl.lit("fine")), {}, "two different moods"),
        (lambda log: log.with_columns(mood=pl.int_range(pl.len())), {}, "limit is 128"),
        (lambda log: log.clear(), {"scale": SCALE}, "fewer than two records"),
        (lambda log: log, {"scale": ["good", "Good"]}, "different moods"),
        (lambda log: log, {"solver": "gibbs"}, "exact, metropolis"),
        (lambda log: log, {"factors": ["weather"]}, "'weather'"),
    ],
)
def test_bad_input_is_named(diary, change, settings, message):
    with pytest.raises(HubbubError, match=message):
        MoodCast(**settings).fit(change(diary.log))


def test_the_study_has_the_papers_experiments(rich):
    found = study(rich[0], CUT, *rich[1:])
    f1 = dict(found.table.filter(mood="average").select("method", "f1").rows())
    assert list(f1) == ["MoodCast", "SVM-Simple", "SVM-Net", "NB-Simple", "NB-Net"]
    assert f1["MoodCast"] > f1["SVM-Simple"] < f1["SVM-Net"]
    assert found.ablation["f1"][0] == found.convergence["f1"][-1] == f1["MoodCast"]
    assert found.ablation["log_loss"][-1] > found.ablation["log_loss"][0] < found.convergence["log_loss"][0]
    assert found.plot().data


@pytest.mark.parametrize(
    ("name", "scale", "boosting_loss", "boosting_accuracy"),
    [
        ("covidaffect", "very_negative,negative,neutral,positive,very_positive", 0.803, 0.687),
        ("couples", "negative,flat,mild,good,very_good", 1.058, 0.551),
        ("meld", SCALE, 0.797, 0.661),
        ("airline", SCALE, 0.547, 0.793),
    ],
)
def test_it_beats_gradient_boosting_on_real_logs(data, name, scale, boosting_loss, boosting_accuracy):
    paths = (data / "mood" / name / f"{part}.parquet" for part in ("moods", "links", "attributes"))
    log, *others = (pl.read_parquet(path) if path.exists() else None for path in paths)
    found = scores(
        backtest(log, log.filter(split="test")["time"].min(), *others, model=MoodCast(scale, ignore="split"))
    )
    assert found["log_loss"] < boosting_loss
    assert found["accuracy"] > boosting_accuracy - 0.005
