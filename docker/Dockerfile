# Build from the repository's root: docker build -f docker/Dockerfile .
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY spaces spaces
COPY search search
COPY trainables trainables
COPY service service
RUN python -m venv /opt/swarmsift \
    && /opt/swarmsift/bin/pip install --no-cache-dir --constraint constraints.txt ".[cluster,server]"

FROM ${BASE}
# LightGBM's wheel needs OpenMP from the system.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/swarmsift /opt/swarmsift
COPY mlflow/start.py /opt/swarmsift/start-mlflow.py
# Ray asks cloud metadata addresses unless it finds the cluster file. A new volume takes its folder's owner.
RUN useradd --create-home --uid 10001 swarmsift \
    && echo "provider: {type: local}" > /home/swarmsift/ray_bootstrap_config.yaml \
    && install -d -o swarmsift -g swarmsift /srv/data /srv/mlflow
ENV PATH=/opt/swarmsift/bin:$PATH RAY_USAGE_STATS_ENABLED=0 MLFLOW_DISABLE_TELEMETRY=true
USER swarmsift
WORKDIR /srv/data
CMD ["swarmsift", "--help"]
