"""Each release's stored data, with a version of every method, opens in this code and answers the same."""

import gzip
import json
from pathlib import Path

import pytest

from tests.support.calls import ok
from tests.support.servers import Server


def assert_holds(now, then, where):
    """Answers may gain fields. Numbers may differ in their last served digit, as processors round."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert_holds(now[name], value, f"{where}.{name}")
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair, where)
    else:
        tolerance = 1e-3 if where.endswith(".score") else 2e-6
        assert now == (pytest.approx(then, rel=1e-6, abs=tolerance) if isinstance(then, float) else then), (
            where
        )


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_releases_data_opens_and_predicts_the_same(release, tmp_path):
    database, answers = (
        gzip.decompress(Path(__file__).with_name(f"{release}.{part}.gz").read_bytes())
        for part in ("db", "answers")
    )
    (tmp_path / "spanwatch.db").write_bytes(database)
    with Server({"SPANWATCH_DATA_DIR": str(tmp_path)}) as server:
        for method, path, body, then in json.loads(answers):
            assert_holds(ok(server.client.request(method, path, json=body)), then, path)
        for model in ok(server.client.get("/models"))["items"]:
            assert server.client.get(f"/models/{model['name']}/versions/1/report").is_success
