# One image for the head and the workers. From the project's root:
#   docker build --file deploy/Dockerfile --tag REGISTRY/selfplay-league:0.1.0 .
#   docker push REGISTRY/selfplay-league:0.1.0
# It has PyTorch's CPU build. For learners on GPUs, add --build-arg TORCH_BACKEND=cu130
FROM python:3.11-slim

# KubeRay's health checks use wget; the cluster launcher uses rsync, and ssh from the head to its workers.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends openssh-client rsync wget \
    && rm -rf /var/lib/apt/lists/*
# uv can choose PyTorch's build. On Linux, pip's default one brings gigabytes of CUDA libraries.
RUN pip install --no-cache-dir uv

WORKDIR /src
COPY pyproject.toml README.md constraints.txt ./
COPY actors actors
COPY cluster cluster
COPY configs configs
COPY games games
COPY league league
COPY learners learners
ARG TORCH_BACKEND=cpu
RUN uv pip install --system --no-cache --compile-bytecode --torch-backend "$TORCH_BACKEND" \
    --constraint constraints.txt '.[connect-four,openspiel,pettingzoo,s3]'

# The caches are writable whichever user a pod runs as.
ENV NUMBA_CACHE_DIR=/tmp/numba \
    SELFPLAY_CACHE=/tmp/selfplay \
    MLFLOW_DISABLE_TELEMETRY=true \
    RAY_USAGE_STATS_ENABLED=0
WORKDIR /runs
CMD ["selfplay", "--help"]
