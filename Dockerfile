FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/opt/crawler
COPY pyproject.toml uv.lock README.md ./
RUN uv sync --locked --no-dev --extra parquet --no-install-project
COPY crawler crawler
COPY migrations migrations
RUN uv sync --locked --no-dev --extra parquet --no-editable

FROM python:3.12-slim AS plain
RUN useradd --uid 10001 --home-dir /data --create-home crawler && chmod 700 /data
COPY --from=build /opt/crawler /opt/crawler
ENV PATH=/opt/crawler/bin:$PATH CRAWLER_METRICS_PORT=9310
USER 10001
WORKDIR /data
VOLUME /data
HEALTHCHECK --interval=30s --timeout=10s --start-period=20s CMD ["python", "-c", \
    "import http.client, os, sys; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['CRAWLER_METRICS_PORT']), timeout=5); c.request('GET', '/healthz'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["crawler"]
CMD ["run", "--json-logs"]

# For sites built by JavaScript, and for scans: docker build --target browser .
FROM plain AS browser
# Tesseract's data for languages beside English, such as "tesseract-ocr-deu tesseract-ocr-fra"
ARG OCR_PACKAGES=""
USER root
RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium tesseract-ocr $OCR_PACKAGES \
    && rm -rf /var/lib/apt/lists/*
USER 10001

# The last stage is the one that is built by default.
FROM plain
