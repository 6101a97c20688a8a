"""First schema"""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "api_keys",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("bridges", sa.JSON(), nullable=True),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("revoked_at", TIME, nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_api_keys")),
        sa.UniqueConstraint("sha256", name=op.f("uq_api_keys_sha256")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "audit_entries",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("at", TIME, nullable=False),
        sa.Column("by", sa.Text(), nullable=False),
        sa.Column("key_id", INTEGER, nullable=True),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("request_id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_audit_entries")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "bridges",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("timezone", sa.Text(), nullable=True),
        sa.Column("owner", sa.Text(), nullable=True),
        sa.Column("structure_type", sa.Text(), nullable=True),
        sa.Column("in_service", sa.Boolean(), nullable=False),
        sa.Column("deck_area_m2", sa.Double(), nullable=True),
        sa.Column("year_built", INTEGER, nullable=True),
        sa.Column("length_m", sa.Double(), nullable=True),
        sa.Column("span_m", sa.Double(), nullable=True),
        sa.Column("location", sa.Text(), nullable=True),
        sa.Column("highway_grade", sa.Text(), nullable=True),
        sa.Column("superstructure", sa.Text(), nullable=True),
        sa.Column("stale_after", sa.Text(), nullable=True),
        sa.Column("import_settings", sa.JSON(), nullable=True),
        sa.Column("revision", INTEGER, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_bridges")),
    )
    op.create_index(op.f("ix_bridges_revision"), "bridges", ["revision"], unique=False)

    op.create_table(
        "changes",
        sa.Column("position", INTEGER, autoincrement=False, nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("bridge", sa.Text(), nullable=True),
        sa.Column("at", TIME, nullable=False),
        sa.Column("data", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_changes")),
    )
    op.create_table(
        "cost_records",
        sa.Column("record_id", sa.Text(), nullable=False),
        sa.Column("bridge", sa.Text(), nullable=True),
        sa.Column("project", sa.Text(), nullable=True),
        sa.Column("year", INTEGER, nullable=False),
        sa.Column("cost", sa.Text(), nullable=False),
        sa.Column("currency", sa.Text(), nullable=False),
        sa.Column("deck_area_m2", sa.Double(), nullable=False),
        sa.Column("condition", sa.Double(), nullable=True),
        sa.Column("condition_scale", sa.Text(), nullable=True),
        sa.Column("highway_grade", sa.Text(), nullable=True),
        sa.Column("gdp_growth", sa.Double(), nullable=True),
        sa.Column("year_built", INTEGER, nullable=True),
        sa.Column("length_m", sa.Double(), nullable=True),
        sa.Column("span_m", sa.Double(), nullable=True),
        sa.Column("superstructure", sa.Text(), nullable=True),
        sa.Column("location", sa.Text(), nullable=True),
        sa.Column("work_type", sa.Text(), nullable=True),
        sa.Column("complete", sa.Boolean(), nullable=True),
        sa.Column("further", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("record_id", name=op.f("pk_cost_records")),
    )
    op.create_index(op.f("ix_cost_records_bridge"), "cost_records", ["bridge"], unique=False)

    op.create_table(
        "counters",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", INTEGER, nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_counters")),
    )
    op.create_table(
        "economic_series",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("unit", sa.Text(), nullable=False),
        sa.Column("values", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_economic_series")),
    )
    op.create_table(
        "forecasts",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("summary", sa.JSON(), nullable=False),
        sa.Column("bridges", sa.JSON(), nullable=False),
        sa.Column("works", sa.LargeBinary(), nullable=False),
        sa.Column("costs", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_forecasts")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "webhooks",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("types", sa.JSON(), nullable=True),
        sa.Column("bridges", sa.JSON(), nullable=True),
        sa.Column("position", INTEGER, nullable=False),
        sa.Column("failures", INTEGER, nullable=False),
        sa.Column("next_try_at", TIME, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_webhooks")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "workers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("seen_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_workers")),
    )
    op.create_table(
        "alarms",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("bridge", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=True),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("version", INTEGER, nullable=True),
        sa.Column("severity", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("started_at", INTEGER, nullable=False),
        sa.Column("confirmed_at", INTEGER, nullable=False),
        sa.Column("last_seen_at", INTEGER, nullable=False),
        sa.Column("ended_at", INTEGER, nullable=True),
        sa.Column("is_withdrawn", sa.Boolean(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("work_order", sa.Text(), nullable=True),
        sa.Column("raised_at", TIME, nullable=False),
        sa.Column("why", sa.JSON(), nullable=False),
        sa.Column("history", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["bridge"], ["bridges.id"], name=op.f("fk_alarms_bridge"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_alarms")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_alarms_bridge_ended_at"), "alarms", ["bridge", "ended_at"], unique=False)
    op.create_index(op.f("ix_alarms_state"), "alarms", ["state"], unique=False)

    op.create_table(
        "channels",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("bridge", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("unit", sa.Text(), nullable=True),
        sa.Column("quantity", sa.Text(), nullable=True),
        sa.Column("valid_range", sa.JSON(), nullable=True),
        sa.Column("warning", sa.JSON(), nullable=True),
        sa.Column("alarm", sa.JSON(), nullable=True),
        sa.Column("is_described", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["bridge"], ["bridges.id"], name=op.f("fk_channels_bridge"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_channels")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_channels_bridge_name"), "channels", ["bridge", "name"], unique=True)

    op.create_table(
        "datasets",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("bridge", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("revision", INTEGER, nullable=True),
        sa.Column("filename", sa.Text(), nullable=True),
        sa.Column("rows", INTEGER, nullable=False),
        sa.Column("start", INTEGER, nullable=False),
        sa.Column("end", INTEGER, nullable=False),
        sa.Column("options", sa.JSON(), nullable=True),
        sa.Column("checksum", sa.Text(), nullable=True),
        sa.Column("report", sa.JSON(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("written_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["bridge"], ["bridges.id"], name=op.f("fk_datasets_bridge"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_datasets")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        op.f("ix_datasets_bridge_kind_identity"), "datasets", ["bridge", "kind", "identity"], unique=False
    )
    op.create_index(op.f("ix_datasets_state"), "datasets", ["state"], unique=False)

    op.create_table(
        "deliveries",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("webhook_id", INTEGER, nullable=False),
        sa.Column("position", INTEGER, nullable=True),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("at", TIME, nullable=False),
        sa.Column("status", INTEGER, nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["webhook_id"], ["webhooks.id"], name=op.f("fk_deliveries_webhook_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_deliveries")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_deliveries_at"), "deliveries", ["at"], unique=False)
    op.create_index(op.f("ix_deliveries_webhook_id"), "deliveries", ["webhook_id"], unique=False)

    op.create_table(
        "events",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("bridge", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("start", INTEGER, nullable=False),
        sa.Column("end", INTEGER, nullable=False),
        sa.Column("channels", sa.JSON(), nullable=True),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("new_baseline", sa.Boolean(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["bridge"], ["bridges.id"], name=op.f("fk_events_bridge"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_events")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_events_bridge"), "events", ["bridge"], unique=False)

    op.create_table(
        "inspections",
        sa.Column("bridge", sa.Text(), nullable=False),
        sa.Column("year", INTEGER, nullable=False),
        sa.Column("condition", sa.Double(), nullable=False),
        sa.Column("condition_scale", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["bridge"], ["bridges.id"], name=op.f("fk_inspections_bridge"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("bridge", "year", name=op.f("pk_inspections")),
    )
    op.create_table(
        "jobs",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("bridge", sa.Text(), nullable=True),
        sa.Column("payload", sa.JSON(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("result", sa.JSON(), nullable=True),
        sa.Column("attempts", INTEGER, nullable=False),
        sa.Column("lease_token", sa.Text(), nullable=True),
        sa.Column("lease_until", TIME, nullable=True),
        sa.Column("handed_out_at", TIME, nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("started_at", TIME, nullable=True),
        sa.Column("finished_at", TIME, nullable=True),
        sa.ForeignKeyConstraint(["bridge"], ["bridges.id"], name=op.f("fk_jobs_bridge"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_jobs")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_jobs_bridge"), "jobs", ["bridge"], unique=False)
    op.create_index(op.f("ix_jobs_status"), "jobs", ["status"], unique=False)

    op.create_table(
        "modal_analyses",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("bridge", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.Column("dataset_id", INTEGER, nullable=False),
        sa.Column("references", sa.JSON(), nullable=False),
        sa.Column("is_settled", sa.Boolean(), nullable=False),
        sa.Column("seen_revision", INTEGER, nullable=False),
        sa.Column("job_id", INTEGER, nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["bridge"], ["bridges.id"], name=op.f("fk_modal_analyses_bridge"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_modal_analyses")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_modal_analyses_bridge_name"), "modal_analyses", ["bridge", "name"], unique=True)

    op.create_table(
        "models",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("bridge", sa.Text(), nullable=True),
        sa.Column("latest_version", INTEGER, nullable=False),
        sa.Column("live_version", INTEGER, nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["bridge"], ["bridges.id"], name=op.f("fk_models_bridge"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_models")),
    )
    op.create_index(op.f("ix_models_bridge"), "models", ["bridge"], unique=False)

    op.create_table(
        "planned_works",
        sa.Column("bridge", sa.Text(), nullable=False),
        sa.Column("forecast", INTEGER, nullable=False),
        sa.Column("scenario", sa.Text(), nullable=False),
        sa.Column("year", INTEGER, nullable=False),
        sa.Column("probability", sa.Double(), nullable=False),
        sa.Column("cost", sa.Double(), nullable=False),
        sa.Column("currency", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["bridge"], ["bridges.id"], name=op.f("fk_planned_works_bridge"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["forecast"], ["forecasts.id"], name=op.f("fk_planned_works_forecast"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("bridge", name=op.f("pk_planned_works")),
    )
    op.create_index(op.f("ix_planned_works_forecast"), "planned_works", ["forecast"], unique=False)

    op.create_table(
        "touches",
        sa.Column("bridge", sa.Text(), nullable=False),
        sa.Column("revision", INTEGER, nullable=False),
        sa.Column("start", INTEGER, nullable=False),
        sa.Column("end", INTEGER, nullable=False),
        sa.Column("channels", sa.JSON(), nullable=True),
        sa.Column("at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["bridge"], ["bridges.id"], name=op.f("fk_touches_bridge"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("bridge", "revision", name=op.f("pk_touches")),
    )
    op.create_index(op.f("ix_touches_at"), "touches", ["at"], unique=False)

    op.create_table(
        "watches",
        sa.Column("bridge", sa.Text(), nullable=False),
        sa.Column("seen_revision", INTEGER, nullable=False),
        sa.Column("due_at", TIME, nullable=True),
        sa.Column("taken_until", TIME, nullable=True),
        sa.Column("scored_until", INTEGER, nullable=True),
        sa.Column("judged", sa.JSON(), nullable=False),
        sa.Column("latest_reading", INTEGER, nullable=True),
        sa.ForeignKeyConstraint(
            ["bridge"], ["bridges.id"], name=op.f("fk_watches_bridge"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("bridge", name=op.f("pk_watches")),
    )
    op.create_index(op.f("ix_watches_due_at"), "watches", ["due_at"], unique=False)

    op.create_table(
        "blocks",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("bridge", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("dataset_id", INTEGER, nullable=True),
        sa.Column("revision", INTEGER, nullable=True),
        sa.Column("start", INTEGER, nullable=False),
        sa.Column("end", INTEGER, nullable=False),
        sa.Column("count", INTEGER, nullable=False),
        sa.Column("is_open", sa.Boolean(), nullable=False),
        sa.Column("summary", sa.LargeBinary(), nullable=True),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["bridge"], ["bridges.id"], name=op.f("fk_blocks_bridge"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["datasets.id"], name=op.f("fk_blocks_dataset_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_blocks")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        op.f("ix_blocks_bridge_channel_end_start"),
        "blocks",
        ["bridge", "channel", "end", "start"],
        unique=False,
    )
    op.create_index(op.f("ix_blocks_dataset_id"), "blocks", ["dataset_id"], unique=False)
    op.create_index(
        "ix_blocks_open",
        "blocks",
        ["bridge"],
        unique=False,
        sqlite_where=sa.text("is_open = 1"),
        postgresql_where=sa.text("is_open"),
    )

    op.create_table(
        "modal_stretches",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("analysis_id", INTEGER, nullable=False),
        sa.Column("start", INTEGER, nullable=False),
        sa.Column("end", INTEGER, nullable=False),
        sa.Column("taken_by_job", INTEGER, nullable=True),
        sa.ForeignKeyConstraint(
            ["analysis_id"],
            ["modal_analyses.id"],
            name=op.f("fk_modal_stretches_analysis_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_modal_stretches")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_modal_stretches_analysis_id"), "modal_stretches", ["analysis_id"], unique=False)

    op.create_table(
        "modal_windows",
        sa.Column("analysis_id", INTEGER, nullable=False),
        sa.Column("start", INTEGER, nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("found", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["analysis_id"],
            ["modal_analyses.id"],
            name=op.f("fk_modal_windows_analysis_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("analysis_id", "start", name=op.f("pk_modal_windows")),
    )
    op.create_table(
        "schedules",
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("every", sa.Text(), nullable=False),
        sa.Column("next_at", TIME, nullable=False),
        sa.Column("last_job", INTEGER, nullable=True),
        sa.Column("last_refusal", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["model"], ["models.name"], name=op.f("fk_schedules_model"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("model", name=op.f("pk_schedules")),
    )
    op.create_table(
        "versions",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("number", INTEGER, nullable=False),
        sa.Column("job_id", INTEGER, nullable=False),
        sa.Column("data_hash", sa.Text(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("libraries", sa.JSON(), nullable=False),
        sa.Column("request", sa.JSON(), nullable=False),
        sa.Column("results", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["model"], ["models.name"], name=op.f("fk_versions_model"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_versions")),
        sa.UniqueConstraint("job_id", name=op.f("uq_versions_job_id")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_versions_model_number"), "versions", ["model", "number"], unique=True)

    op.create_table(
        "version_files",
        sa.Column("version_id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name=op.f("fk_version_files_version_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version_id", "name", name=op.f("pk_version_files")),
    )

    op.execute("INSERT INTO counters (name, value) VALUES ('changes', 0)")
    if op.get_bind().dialect.name == "postgresql":
        # Blocks are compressed already; trying again only costs time.
        op.execute("ALTER TABLE blocks ALTER COLUMN data SET STORAGE EXTERNAL")
