import re
from concurrent.futures import ThreadPoolExecutor

import httpx

from app.simulation.cable_stayed import simulate_cable_stayed
from tests.support.calls import new_bridge, ok, train
from tests.support.jobs import children, needs_proc
from tests.support.servers import AUTHORIZATION, Server, is_listening, wait_until


@needs_proc
def test_several_processes_share_the_jobs_and_the_counts_and_end_with_their_server(tmp_path):
    with Server({"SPANWATCH_DATA_DIR": str(tmp_path)}, "--workers", "2") as server:
        wait_until(lambda: server.output.count("Application startup complete") == 2)
        bridge = new_bridge(server.client, simulate_cable_stayed(rows=600).readings)
        train(server.client, "m", kind="deflection", bridge=bridge, targets=["D"], temperatures=["T1"])
        assert len(children(server, "workers.watcher")) == 1

        def ask(path):
            return httpx.get(f"{server.address}/v1{path}", headers=AUTHORIZATION, trust_env=False, timeout=60)

        with ThreadPoolExecutor(4) as pool:
            answers = list(pool.map(ask, ["/models/m/control-values"] * 12))
        assert all(ok(each) == ok(answers[0]) for each in answers)
        counted = re.findall(r'seconds_count\{operation="get_control_values".*} (.*)', ask("/metrics").text)
        assert counted == ["12.0"]
        server.kill()
        wait_until(lambda: not is_listening(server.port))
