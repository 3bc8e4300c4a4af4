# A team's server. docs/guides/server.md says how to write the .env that it needs.
name: twinread

x-twinread: &twinread
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Any other variable in .env, such as a model's key, reaches Twinread too.
  env_file: [{ path: .env, required: false }]
  environment: &environment
    TWINREAD_URL: ${TWINREAD_URL:-http://localhost:8000}
    TWINREAD_SECRET_KEY: ${TWINREAD_SECRET_KEY:?see docs/guides/server.md}
    TWINREAD_JSON_LOG: "true"
    DATABASE_URL: postgres://twinread:${POSTGRES_PASSWORD:?see docs/guides/server.md}@postgres:5432/twinread
    REDIS_URL: redis://:${REDIS_PASSWORD:?see docs/guides/server.md}@redis:6379
    TWINREAD_S3_BUCKET: twinread
    AWS_S3_ENDPOINT_URL: http://store:8333
    AWS_ACCESS_KEY_ID: twinread
    AWS_SECRET_ACCESS_KEY: &store-password ${STORE_PASSWORD:?see docs/guides/server.md}
  # One cache of figures for all, so that an erasure clears it everywhere.
  volumes: ["data:/data"]
  networks: [default, inner]
  # In a container, localhost is the container. This name reaches a model's server on the host.
  extra_hosts: ["host.docker.internal:host-gateway"]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
    store: { condition: service_healthy }
  logging: &logging
    driver: local

x-service: &service
  restart: unless-stopped
  networks: [inner]
  logging: *logging

services:
  web:
    <<: *twinread
    command: twinread web --host 0.0.0.0 --processes ${WEB_PROCESSES:-2}
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')
      start_period: 2m

  worker:
    <<: *twinread
    command: twinread worker
    healthcheck: &worker-health
      test: [CMD, twinread, worker, --check]
      interval: 1m
      start_period: 2m

  gpu-worker:
    <<: *twinread
    profiles: [gpu]
    build:
      context: .
      args: { EXTRAS: "[ocr,local]" }
    command: twinread worker --queue gpu
    # Naming the GPU makes a run fail, rather than use the CPU, if torch cannot use it.
    environment: { <<: *environment, CUDA_VISIBLE_DEVICES: "0" }
    healthcheck: *worker-health
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  postgres:
    <<: *service
    image: postgres:15
    command: postgres -c max_connections=300
    shm_size: 256m
    environment:
      POSTGRES_USER: twinread
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/guides/server.md}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, twinread]
      interval: 5s
      start_period: 1m

  # It keeps nothing, since a job's truth is in PostgreSQL.
  redis:
    <<: *service
    image: redis:7
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?see docs/guides/server.md}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?see docs/guides/server.md}
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s

  # Browsers never reach it: the web server passes images on. Its other servers ask for no key,
  # so only the S3 gateway leaves loopback.
  store:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    command: >-
      server -dir=/data -ip=127.0.0.1 -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
      -master.telemetry=false -master.raftHashicorp -master.volumePreallocate=false
      -master.volumeSizeLimitMB=1024 -volume.max=10000 -volume.preStopSeconds=0
    environment:
      AWS_ACCESS_KEY_ID: twinread
      AWS_SECRET_ACCESS_KEY: *store-password
    volumes: ["store:/data"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 1m

networks:
  inner:
    internal: true

volumes:
  data:
  postgres:
  store:
