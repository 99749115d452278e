# Build from the repository's root: docker build -f docker/Dockerfile .
ARG BASE=python:3.11-slim
FROM ${BASE}

# LightGBM's wheel needs OpenMP from the system.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

# The libraries come first, so that a change to the source does not install them again.
ENV VIRTUAL_ENV=/opt/swarmsift PATH=/opt/swarmsift/bin:$PATH
WORKDIR /usr/src/swarmsift
COPY pyproject.toml constraints.txt ./
RUN python -m venv /opt/swarmsift \
    && pip install --no-cache-dir --constraint constraints.txt uv \
    && uv pip install --no-cache --compile-bytecode --constraint constraints.txt \
        --requirement pyproject.toml --extra cluster --extra server \
    && pip uninstall --yes uv

COPY README.md ./
COPY spaces spaces
COPY search search
COPY trainables trainables
COPY service service
RUN pip install --no-cache-dir --no-deps . && rm -r build
COPY mlflow/start.py /opt/swarmsift/start-mlflow.py

# Ray asks cloud metadata addresses unless it finds the cluster file. A new volume takes its folder's owner.
RUN useradd --create-home --uid 10001 swarmsift \
    && echo "provider: {type: local}" > /home/swarmsift/ray_bootstrap_config.yaml \
    && install -d -o swarmsift -g swarmsift /srv/data /srv/kernels /srv/mlflow
ENV NUMBA_CACHE_DIR=/srv/kernels RAY_USAGE_STATS_ENABLED=0 MLFLOW_DISABLE_TELEMETRY=true
USER swarmsift
WORKDIR /srv/data
CMD ["swarmsift", "--help"]
