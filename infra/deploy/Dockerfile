# From the repository's root:
#   docker build -f infra/deploy/Dockerfile --target cpu -t fashiondna:cpu .
#   docker build -f infra/deploy/Dockerfile --target gpu -t fashiondna:gpu .
FROM python:3.11-slim-bookworm AS base
ENV PYTHONUNBUFFERED=1 UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_SYSTEM_PYTHON=1 \
    FASHIONDNA_HOME=/data/home FASHIONDNA_CACHE=/data/cache HF_HOME=/data/cache/huggingface \
    FASHIONDNA_METRICS_HOST=0.0.0.0
COPY constraints.txt /opt/
# hadolint ignore=DL3013
RUN pip install --no-cache-dir --constraint /opt/constraints.txt uv \
    && useradd --uid 1000 --create-home fashiondna \
    && install --directory --owner fashiondna /data
EXPOSE 8128 9464
HEALTHCHECK --start-period=5m CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:9464/health')"]
ENTRYPOINT ["fashiondna"]

FROM base AS cpu
COPY . /opt/source
RUN uv pip install --constraint /opt/constraints.txt --torch-backend cpu /opt/source
USER 1000

# CUDA and TensorRT come as wheels, so the host needs only a driver. Triton needs a C compiler.
FROM base AS gpu
# hadolint ignore=DL3008
RUN apt-get update && apt-get install --yes --no-install-recommends g++ && rm -r /var/lib/apt/lists/*
COPY . /opt/source
RUN uv pip install --constraint /opt/constraints.txt "/opt/source[gpu]"
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 1000
