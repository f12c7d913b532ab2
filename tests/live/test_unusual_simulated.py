"""`view=unusual` in one seeded home. `scripts/bench unusual_quality` scores twenty others."""

from scripts.harness.simulated.score import Score
from scripts.harness.simulated.street import street


def test_planted_faults_are_found_and_few_are_invented(tmp_path):
    score = Score()

    with street(tmp_path, [1]) as (server, (truth,)):
        score.add(server.api, truth)

    assert score.planted.total() == 7
    assert score.misses == []
    assert score.entity_days > 150
    assert len(score.false) <= 1, score.false
