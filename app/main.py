"""The HTTP application."""

import asyncio
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI
from fastapi_offline import FastAPIOffline

from app.access import routes as access
from app.access.guards import Authenticate
from app.access.polling import LongPolls
from app.alarms import routes as alarms
from app.bridges import events
from app.bridges import routes as bridges
from app.budgets import routes as budgets
from app.console import routes as console
from app.core import problems
from app.core.bodies import LARGE_FILES_AT_ONCE, LimitBodies
from app.core.caches import Cache
from app.core.database import Database
from app.core.http import KeepEscapedSlashes, refuse_unknown_parameters
from app.core.json_bodies import LimitJson
from app.core.lookups import Lookups
from app.core.memory import ShareMemory
from app.core.prefix import UnderPrefix
from app.costs import routes as costs
from app.derived import routes as derived
from app.estimates import routes as estimates
from app.integrations import routes as integrations
from app.integrations import webhook_routes as webhooks
from app.jobs import routes as jobs
from app.kinds import routes as kinds
from app.models import routes as models
from app.models.loading import LoadedVersions
from app.notifications import routes as notifications
from app.onboarding import routes as onboarding
from app.operations import health
from app.operations import routes as operation
from app.operations.tracing import Trace
from app.period_reports import routes as period_reports
from app.portfolio import routes as portfolio
from app.predictions import routes as predictions
from app.predictions.readings import CACHED_BYTES
from app.profiles import routes as profiles
from app.readings import exploration_routes as exploration
from app.readings import routes as readings
from app.readings import trace_routes as traces
from app.retention import routes as retention
from app.schedules import routes as schedules
from app.settings import Settings
from app.vibration import routes as vibration

_DESCRIPTION = """Create a bridge, upload a logger's file, train a model, and ask it for control values
and flags. Press **Authorize** and enter an API key first."""
_FIRST_TAGS = ("bridges", "readings", "vibration", "costs", "models", "predictions")


def create_app(settings: Settings, database: Database, lifespan: Any = None) -> FastAPI:
    app = FastAPIOffline(
        title="Spanwatch",
        version=version("spanwatch"),
        description=_DESCRIPTION,
        redoc_url=None,
        openapi_tags=[{"name": name} for name in _FIRST_TAGS],
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
        # The explorer would otherwise send the document's address to an outside validator.
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.state.settings = settings
    app.state.database = database
    app.state.lookups = Lookups(database.engine)
    app.state.long_polls = LongPolls(app.state.lookups)
    app.state.readings = Cache(CACHED_BYTES)
    app.state.versions = LoadedVersions()
    app.state.large_files = asyncio.Semaphore(LARGE_FILES_AT_ONCE)

    refusal = {"content": {problems.MEDIA_TYPE: {"schema": problems.Problem.model_json_schema()}}}
    failures: dict[int | str, dict[str, Any]] = {
        "4XX": refusal | {"description": "Refused; `detail` says why"},
        "5XX": refusal | {"description": "Unavailable; try again after `Retry-After`"},
    }
    # Routers are tried in turn, so the most frequent calls come first.
    features = [predictions, estimates, readings, bridges, vibration, exploration, costs, models, kinds]
    features += [budgets, alarms, portfolio, schedules, events, jobs, integrations, webhooks, operation]
    features += [traces, derived, retention, notifications, profiles, onboarding, period_reports, access]
    for feature in features:
        app.include_router(
            feature.router,
            prefix="/v1",
            dependencies=[Depends(refuse_unknown_parameters)],
            responses=failures,
        )
    app.include_router(health.router, responses={"5XX": failures["5XX"]})

    app.include_router(console.router)
    app.mount("/static", console.ConsoleFiles())

    for failure in (*problems.EXPECTED, Exception):
        app.add_exception_handler(failure, problems.answer_with_problem)
    app.add_middleware(LimitJson, settings=settings)
    app.add_middleware(ShareMemory)
    app.add_middleware(LimitBodies, settings=settings)
    app.add_middleware(Authenticate, lookups=app.state.lookups, settings=settings)
    app.add_middleware(KeepEscapedSlashes)
    app.add_middleware(Trace, database=database)
    if settings.root_path:
        app.add_middleware(UnderPrefix, prefix=settings.root_path)
    return app
