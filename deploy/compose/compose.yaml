# The whole platform on one host, with the sandbox channel. Its ports are published on loopback only.
name: payloom

x-image: &image
  image: payloom
  build: {context: ../.., dockerfile: deploy/Dockerfile}
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-part: &part
  <<: *image
  restart: unless-stopped
  stop_grace_period: 45s
  environment:
    PAYLOOM_DATABASE_URL: &database postgres://payloom:${DATABASE_PASSWORD:?see docs/reference/deployment.md}@postgres/payloom
    PAYLOOM_TEMPORAL_ADDRESS: temporal:7233
    PAYLOOM_TEMPORAL_NAMESPACE: &namespace default
    PAYLOOM_TEMPORAL_ATTRIBUTE_SIZE: "8192" # As in temporal.yaml.
    PAYLOOM_PUBLIC_URL: ${PUBLIC_URL:-http://api:8080}
    PAYLOOM_CONFIG: /etc/payloom/payloom.yaml
    PAYLOOM_ENCRYPTION_KEY: ${ENCRYPTION_KEY:?see docs/reference/deployment.md}
    PAYLOOM_SANDBOX_SECRET: &sandbox-secret ${SANDBOX_SECRET:?see docs/reference/deployment.md}
    PAYLOOM_ALLOW_SANDBOX: "true"
  volumes:
    - ./payloom.yaml:/etc/payloom/payloom.yaml:ro
    - /tmp # On disk, since a statement of gigabytes passes through it.
  depends_on:
    migrate: {condition: service_completed_successfully}
    temporal-namespace: {condition: service_completed_successfully}

x-postgres: &postgres
  image: postgres:17
  restart: unless-stopped
  shm_size: 256mb
  healthcheck:
    # Over TCP, which is closed while a new cluster is set up.
    test: [CMD, pg_isready, --host, 127.0.0.1]
    interval: 2s
    retries: 60

x-temporal-tools: &temporal-tools
  image: temporalio/admin-tools:${TEMPORAL_VERSION:-1.31.0}
  entrypoint: [/bin/sh, -euc]

services:
  postgres:
    <<: *postgres
    command: [postgres, -c, max_connections=200, -c, max_locks_per_transaction=512]
    environment:
      POSTGRES_USER: payloom
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD}
    volumes: ["books:/var/lib/postgresql/data"]

  migrate:
    <<: *image
    command: [migrate]
    environment:
      PAYLOOM_DATABASE_URL: *database
    depends_on:
      postgres: {condition: service_healthy}

  api:
    <<: *part
    command: [api]
    ports: ["127.0.0.1:8080:8080"]

  worker:
    <<: *part
    command: [worker]

  sandbox:
    <<: *image
    restart: unless-stopped
    command: [sandbox, --data, /data]
    environment:
      PAYLOOM_SANDBOX_SECRET: *sandbox-secret
      PAYLOOM_SANDBOX_URL: http://127.0.0.1:8090
    volumes: ["sandbox:/data"]
    ports: ["127.0.0.1:8090:8090"]

  # Apart from the books, so that Temporal has neither their password nor their disk.
  temporal-postgres:
    <<: *postgres
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: ${TEMPORAL_PASSWORD:?see docs/reference/deployment.md}
    volumes: ["temporal:/var/lib/postgresql/data"]

  # Each step leaves alone what it has done before, so this runs at every start.
  temporal-schema:
    <<: *temporal-tools
    environment:
      SQL_PASSWORD: ${TEMPORAL_PASSWORD}
    command:
      - |
        sql() { temporal-sql-tool --plugin postgres12 --ep temporal-postgres --port 5432 --user temporal --db "$$@"; }
        migrate() {
          sql "$$1" setup-schema --version 0.0
          sql "$$1" update-schema --schema-dir "/etc/temporal/schema/postgresql/v12/$$2/versioned"
        }
        migrate temporal temporal
        sql temporal_visibility create
        migrate temporal_visibility visibility
    depends_on:
      temporal-postgres: {condition: service_healthy}

  temporal:
    image: temporalio/server:${TEMPORAL_VERSION:-1.31.0} # The same as the tools, which bring its schema.
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: temporal-postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${TEMPORAL_PASSWORD}
      NUM_HISTORY_SHARDS: "128" # Fixed at the first start.
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic.yaml
    volumes: ["./temporal.yaml:/etc/temporal/dynamic.yaml:ro"]
    depends_on:
      temporal-schema: {condition: service_completed_successfully}

  # Temporal's server makes no namespace by itself. This waits for the server, and makes one if it is missing.
  temporal-namespace:
    <<: *temporal-tools
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: *namespace
    command:
      - |
        for attempt in $$(seq 60); do
          temporal operator namespace describe --namespace "$$TEMPORAL_NAMESPACE" && exit
          temporal operator namespace create --namespace "$$TEMPORAL_NAMESPACE" || true
          sleep 2
        done
        echo "Temporal has no namespace after $$attempt attempts." >&2
        exit 1
    depends_on: [temporal]

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ["127.0.0.1:8233:8080"]
    depends_on: [temporal]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    volumes:
      - ../prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:12.2.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?see docs/reference/deployment.md}
    volumes:
      - ../grafana/datasource.yaml:/etc/grafana/provisioning/datasources/payloom.yaml:ro
      - ../grafana/provider.yaml:/etc/grafana/provisioning/dashboards/payloom.yaml:ro
      - ../grafana/dashboard.json:/etc/grafana/dashboards/payloom.json:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [prometheus]

volumes:
  books:
  temporal:
  sandbox:
  prometheus:
  grafana:
