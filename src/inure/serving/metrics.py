"""What the server counts. No label holds anything that a caller wrote."""

import os

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.multiprocess import MultiProcessCollector

from inure.runtime.verdicts import Verdict

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
"""Where workers keep their counts, so that any of them can give the sums."""


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        is_shared = SHARED_FOLDER in os.environ
        (MultiProcessCollector if is_shared else ProcessCollector)(registry=self.registry)
        own = None if is_shared else self.registry

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"inure_{name}", meaning, labels, registry=own)

        def gauge(name: str, meaning: str) -> Gauge:
            return Gauge(f"inure_{name}", meaning, registry=own, multiprocess_mode="livesum")

        self.requests = counter("requests", "Requests for verdicts.", "path", "status")
        self.seconds = Histogram("inure_request_seconds", "Time to an answer.", registry=own)
        self.open = gauge("open_requests", "Requests not yet answered.")
        self.waiting = gauge("waiting_requests", "Requests in the queue.")
        self.batches = counter("batches", "Batches that the model was asked about.")
        self.texts = counter("texts", "Texts in those batches.")
        self._verdicts = counter("verdicts", "Texts that were given each label.", "label")
        self._restored = counter("restored_texts", "Texts with each kind of disguise.", "kind")
        self._changed = counter("changed_verdicts", "Verdicts unlike the bare model's.", "reading")

    def count(self, verdict: Verdict, given: Verdict) -> None:
        """`given` is what the caller gets, which in a shadow is not the guard's verdict."""
        for label in given.labels:
            self._verdicts.labels(label).inc()
        for kind in {edit.kind for edit in verdict.deciding.edits}:
            self._restored.labels(kind).inc()
        if verdict.written_labels not in (None, verdict.labels):
            self._changed.labels(verdict.deciding.kind).inc()
