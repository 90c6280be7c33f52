import io

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

from kglink.core.errors import SettingsError
from kglink.project import audits
from tests.project.weeks import week


def links_of(probability):
    names = pl.int_range(len(probability), eager=True).cast(pl.String)
    return pl.DataFrame({"source": names, "target": names, "probability": probability})


def judged(sample, is_right):
    return sample.with_columns(right=is_right[sample["source"].cast(int).to_numpy()])


@pytest.mark.parametrize("size", [1, 60, 99, 100, 500])
def test_the_strata_cover_every_link_once(size):
    sample = audits.draw(links_of([0.5] * 3 + [1.0] * 97), size, seed=0)
    assert (
        sample["source"].n_unique() == min(size, 100) and sample["weight"].sum() == 100 and sample["weight"].min() > 0
    )


def test_the_interval_at_its_edges():
    even = pl.DataFrame({"weight": 10**7, "right": [True] * 47 + [False] * 3})
    assert audits.estimate(even) == pytest.approx((0.94, *binomtest(47, 50).proportion_ci()), abs=1e-6)
    assert audits.estimate(pl.DataFrame({"weight": 1, "right": [True, True, False, None]})) == (2 / 3, 0.5, 0.75)


def test_a_sample_that_holds_every_wrong_link_implies_no_more():
    sample = pl.DataFrame({"weight": [3, 3, *[5] * 198], "right": [False, False, *[True] * 198]})
    assert audits.estimate(sample).high == pytest.approx(1 - 2 / 996)


def test_a_model_that_is_too_sure_is_found_out():
    chance = np.random.default_rng(0)
    probability = (1 - chance.beta(0.2, 3, 3000) / 2).round(4)
    is_right = chance.random(3000) < probability**6 * 0.99
    samples = [judged(audits.draw(links_of(probability), 200, seed), is_right) for seed in range(60)]
    found = [audits.estimate(sample) for sample in samples]
    assert np.mean([low <= is_right.mean() <= high < probability.mean() for _, low, high in found]) > 0.9
    reached = [is_right[probability >= audits.threshold_for(sample, 0.93)].mean() for sample in samples[:20]]
    assert is_right.mean() < 0.88 and np.mean(reached) == pytest.approx(0.93, abs=0.015)
    with pytest.raises(SettingsError, match="no threshold gives"):
        audits.threshold_for(samples[0], 0.9999)


def test_an_audit_from_the_command_line(run, project, tmp_path):
    here, file = ("--project", project.folder), tmp_path / "audit.xlsx"
    drawn = pl.read_csv(io.StringIO(run("audit", "--draw", 42, *here)[1]), separator="\t")
    assert "probability" not in drawn.columns  # it would sway the reviewer
    drawn.with_columns(decision=pl.Series(["different"] * 4 + ["unsure"] + ["same"] * 36 + [None])).write_excel(file)
    assert run("decide", "--file", file, *here)[0] == 0
    assert "Still to judge: 1." in run("audit", *here)[2]
    project.decide(drawn["source"][-1], None, "none")
    said = "36 were right, 5 wrong, 1 unsure. The precision is 0.878, "
    said += "with a 95% confidence interval of 0.857 to 0.881."
    assert said in run("audit", *here)[1]

    with pytest.raises(SettingsError, match="By the audit"):
        week(tmp_path, precision=0.9999)
    threshold = project.audits()[-1].threshold_for(0.8)
    status, _, notes = run("link", *here, "--precision", 0.8, "--report", tmp_path / "report.html")
    assert status == 0 and "By audit 1" in notes
    assert project.run().report.threshold == threshold > 0.5 and project.settings()["precision"] == 0.8
    assert said in (tmp_path / "report.html").read_text()
