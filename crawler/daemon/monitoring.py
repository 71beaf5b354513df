"""`/healthz` and Prometheus `/metrics`."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from crawler.errors import CrawlerError, SettingsError
from crawler.store.database import Database
from crawler.store.overview import read_overview

COUNTERS = {"requests": "Requests sent", "query_sessions": "Pages of results asked for"}
GAUGES = {
    "documents": "Documents held",
    "documents_lacking_text": "Documents held without their whole text",
    "pending_documents": "Documents waiting to be fetched",
    "failed_documents": "Documents that could not be fetched",
    "failed_queries": "Pages of results that could not be read",
    "coverage": "Estimated share of the source that is held",
    "coverage_low": "Low end of the estimate's range",
    "coverage_high": "High end of the estimate's range",
    "mean_degree": "Hits for each distinct document in this round",
}


class SourceCollector(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[Metric]:
        overview = read_overview(self._database)
        yield GaugeMetricFamily("crawler_daemons", "Daemons on this database", overview.daemons)
        for key, about in (COUNTERS | GAUGES).items():
            kind = CounterMetricFamily if key in COUNTERS else GaugeMetricFamily
            family = kind(f"crawler_{key}", about, labels=["source"])
            for source in overview.sources:
                if source[key] is not None:
                    family.add_metric([source["name"]], source[key])
            yield family
        labels = ["source", "state", "stop_reason"]
        states = GaugeMetricFamily("crawler_source_state", "Always 1", labels=labels)
        active = GaugeMetricFamily(
            "crawler_last_commit_timestamp_seconds", "When it last committed", labels=["source"]
        )
        for source in overview.sources:
            states.add_metric([source["name"], source["state"], source["stop_reason"] or ""], 1)
            if moment := source["updated_at"]:
                active.add_metric([source["name"]], moment.replace(tzinfo=UTC).timestamp())
        yield from (states, active)


class Monitor(ThreadingHTTPServer):
    def __init__(
        self, host: str, port: int, database: Database, is_healthy: Callable[[], bool]
    ) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), Endpoints)
        self.is_healthy = is_healthy
        self.registry = CollectorRegistry()
        self.registry.register(SourceCollector(database))
        ProcessCollector(registry=self.registry)

    def handle_error(self, request: object, client_address: object) -> None:
        """A scraper that hangs up is no news."""


class Endpoints(BaseHTTPRequestHandler):
    server: Monitor
    timeout = 10

    def do_GET(self) -> None:
        status, body = self._answer(self.path.partition("?")[0])
        self.send_response(status)
        self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """A line for each scrape would bury the rest."""

    def _answer(self, path: str) -> tuple[int, bytes]:
        if path == "/healthz":
            healthy = self.server.is_healthy()
            return (200, b"ok\n") if healthy else (503, b"the database is out of reach\n")
        if path != "/metrics":
            return 404, b"try /healthz or /metrics\n"
        try:
            return 200, generate_latest(self.server.registry)
        except CrawlerError:
            return 503, b"the database is out of reach\n"


@contextmanager
def monitoring(
    host: str, port: int, database: Database, is_healthy: Callable[[], bool]
) -> Iterator[None]:
    try:
        monitor = Monitor(host, port, database, is_healthy)
    except OSError as error:
        raise SettingsError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --metrics-port"
        ) from None
    with monitor:
        threading.Thread(target=monitor.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            monitor.shutdown()
