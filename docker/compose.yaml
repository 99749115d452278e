# A Ray head, workers, MLflow and PostgreSQL on one machine. See docs/docker.md.
name: swarmsift

x-swarmsift: &swarmsift
  build:
    context: ..
    dockerfile: docker/Dockerfile
    args:
      BASE: ${BASE:-python:3.11-slim}
  init: true
  restart: unless-stopped

x-health: &health
  interval: 10s
  timeout: 60s
  retries: 6
  start_period: 10m  # For a busy machine. It ends with the first check that passes.

services:
  head:
    <<: *swarmsift
    # Ray would ask for 30% of the machine's memory, find less in /dev/shm, and keep its objects on disk.
    command: >-
      ray start --head --block --port=6379 --num-cpus=0 --dashboard-host=0.0.0.0 --disable-usage-stats
      --object-store-memory=1000000000
    environment:
      RAY_AUTH_TOKEN: &token ${RAY_AUTH_TOKEN:?set it in docker/.env}
      MLFLOW_TRACKING_URI: http://mlflow:5000
      MLFLOW_TRACKING_USERNAME: admin
      MLFLOW_TRACKING_PASSWORD: &admin-password ${MLFLOW_ADMIN_PASSWORD:?set it in docker/.env}
    shm_size: 2gb
    ports: ["127.0.0.1:8265:8265"]
    volumes: ["data:/srv/data", "kernels:/srv/kernels"]
    healthcheck:
      <<: *health
      test: [CMD, ray, health-check, --address=head:6379]

  worker:
    <<: *swarmsift
    command: >-
      ray start --block --address=head:6379 --num-cpus=${WORKER_CPUS:-2} --disable-usage-stats
      --object-store-memory=1000000000
    environment:
      RAY_AUTH_TOKEN: *token
    shm_size: 2gb
    volumes: ["kernels:/srv/kernels"]
    depends_on:
      head: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import psutil; assert 'raylet' in [p.name() for p in psutil.process_iter()]"]

  mlflow:
    <<: *swarmsift
    command: python /opt/swarmsift/start-mlflow.py --host=0.0.0.0 --state=/srv/mlflow --workers=2
    environment:
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg2://mlflow@postgres/mlflow
      PGPASSWORD: &database-password ${POSTGRES_PASSWORD:?set it in docker/.env}
      MLFLOW_AUTH_ADMIN_PASSWORD: *admin-password
      MLFLOW_SERVER_ALLOWED_HOSTS: mlflow:5000,localhost:5000,127.0.0.1:5000,${MLFLOW_NAME:-localhost}:5000
    ports: ["${MLFLOW_ADDRESS:-127.0.0.1}:5000:5000"]
    volumes: ["mlflow:/srv/mlflow"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:5000/health')"]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_DB: mlflow
      POSTGRES_PASSWORD: *database-password
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mlflow]

volumes:
  data:
  kernels:  # Shared, so that each is compiled once on this machine, and not once in each new container.
  mlflow:
  postgres:
