import logging
import signal
from contextlib import closing
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from app.client.commands import LOCAL, Key, Url


def mqtt(
    key: Key,
    broker: Annotated[
        str, typer.Option(envvar="SPANWATCH_MQTT_BROKER", help="Such as mqtts://user:password@host.")
    ] = "mqtt://127.0.0.1",
    topic: Annotated[
        list[str] | None, typer.Option(help="Such as 'site/{bridge}/{channel}'; repeatable.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A TOML file of mappings.")
    ] = None,
    client_id: Annotated[str, typer.Option(help="Names its session at the broker.")] = "spanwatch",
    mqtt_version: Annotated[int, typer.Option(min=3, max=5, help="5, or 3 for 3.1.1.")] = 5,
    data_dir: Annotated[Path, typer.Option(envvar="SPANWATCH_DATA_DIR")] = Path("~/.spanwatch"),
    retry: Annotated[
        bool, typer.Option("--retry", help="First try the messages that were set aside.")
    ] = False,
    url: Url = LOCAL,
) -> None:
    """Keep storing the readings that sensors publish to an MQTT broker."""
    from app.client.api import Api, CallFailed
    from app.mqtt.broker import Broker
    from app.mqtt.intake import Intake
    from app.mqtt.state import State
    from app.mqtt.topics import WrongSetup, read_mappings

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("app.mqtt").setLevel(logging.INFO)
    try:
        mappings = read_mappings(config, topic or [])
        source = Broker(broker, client_id, is_version_5=mqtt_version == 5)
        folder = data_dir.expanduser() / "mqtt" / quote(f"{client_id}-{source.host}-{source.port}", safe="")
        with closing(State(folder)) as state:
            intake = Intake(Api(url, key), mappings, state)
            if retry:
                intake.retry()
            for each in (signal.SIGINT, signal.SIGTERM):
                signal.signal(each, lambda *_: intake.stopping.set())
            intake.run(source)
    except (WrongSetup, CallFailed, OSError) as error:
        typer.echo(error, err=True)
        raise typer.Exit(1) from None
