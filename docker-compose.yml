# Needs POSTGRES_PASSWORD in the environment or in .env; see docs/deployment.md.
name: spanwatch

x-spanwatch: &spanwatch
  build: .
  init: true
  environment:
    SPANWATCH_DATABASE_URL: ${SPANWATCH_DATABASE_URL:-postgresql://spanwatch@postgres/spanwatch}
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD, for example to the output of openssl rand -hex 24}
    SPANWATCH_REDIS_URL: ${SPANWATCH_REDIS_URL:-redis://redis:6379/0}
    # An empty setting has its default.
    SPANWATCH_ADMIN_KEY: ${SPANWATCH_ADMIN_KEY:-}
    SPANWATCH_ROOT_PATH: ${SPANWATCH_ROOT_PATH:-}
    SPANWATCH_PUBLIC_URL: ${SPANWATCH_PUBLIC_URL:-}
    SPANWATCH_PARALLEL_JOBS: ${SPANWATCH_PARALLEL_JOBS:-}
    SPANWATCH_JOB_THREADS: ${SPANWATCH_JOB_THREADS:-}
    SPANWATCH_LEASE_SECONDS: ${SPANWATCH_LEASE_SECONDS:-}
    SPANWATCH_MAX_ATTEMPTS: ${SPANWATCH_MAX_ATTEMPTS:-}
    SPANWATCH_WEBHOOKS_ALLOW_PRIVATE: ${SPANWATCH_WEBHOOKS_ALLOW_PRIVATE:-}
    SPANWATCH_LOG_LEVEL: ${SPANWATCH_LOG_LEVEL:-}
    SPANWATCH_MAX_UPLOAD_BYTES: ${SPANWATCH_MAX_UPLOAD_BYTES:-}
    SPANWATCH_MAX_JSON_BYTES: ${SPANWATCH_MAX_JSON_BYTES:-}
    SPANWATCH_MAX_ANSWER_CELLS: ${SPANWATCH_MAX_ANSWER_CELLS:-}
    SPANWATCH_MAX_QUEUED_JOBS: ${SPANWATCH_MAX_QUEUED_JOBS:-}
    SPANWATCH_MAX_REQUESTS_PER_SECOND: ${SPANWATCH_MAX_REQUESTS_PER_SECOND:-}

x-after-migration: &after-migration
  restart: unless-stopped
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: spanwatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD, for example to the output of openssl rand -hex 24}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=spanwatch]
      interval: 3s
      retries: 40

  redis:
    image: redis:7
    restart: unless-stopped
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 3s
      retries: 20

  migrate:
    <<: *spanwatch
    command: [spanwatch, migrate]
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: [*spanwatch, *after-migration]
    command: [spanwatch, serve, --host, 0.0.0.0]
    ports:
      - ${SPANWATCH_LISTEN:-127.0.0.1:8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 20s

  worker:
    <<: [*spanwatch, *after-migration]
    command: [spanwatch, worker]
    healthcheck:
      test: [CMD, spanwatch, check]
      interval: 60s
      start_period: 20s

  # These two start only with `--profile mqtt`, and need MQTT_PASSWORD and SPANWATCH_MQTT_KEY; see docs/integration.md.
  mosquitto:
    profiles: [mqtt]
    image: eclipse-mosquitto:2
    restart: unless-stopped
    user: mosquitto
    environment:
      MQTT_PASSWORD: ${MQTT_PASSWORD:-}
    command:
      - sh
      - -c
      - >-
        rm -f /tmp/passwords && mosquitto_passwd -b -c /tmp/passwords sensors "$${MQTT_PASSWORD:?set MQTT_PASSWORD}"
        && exec mosquitto -c /mosquitto/config/mosquitto.conf
    ports:
      - ${MQTT_LISTEN:-127.0.0.1:1883}:1883
    volumes:
      - ./examples/mosquitto.conf:/mosquitto/config/mosquitto.conf:ro
      - mosquitto:/mosquitto/data

  mqtt:
    profiles: [mqtt]
    build: .
    init: true
    restart: unless-stopped
    command: [spanwatch, mqtt]
    environment:
      SPANWATCH_URL: http://api:8000
      SPANWATCH_KEY: ${SPANWATCH_MQTT_KEY:-}
      SPANWATCH_MQTT_BROKER: mqtt://sensors:${MQTT_PASSWORD:-}@mosquitto
    volumes:
      - mqtt:/data
    depends_on: [api, mosquitto]

volumes:
  postgres:
  redis:
  mosquitto:
  mqtt:
