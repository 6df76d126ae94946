"""What the server counts. No label holds anything that a caller wrote."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from inure.runtime.verdicts import Verdict


class Metrics:
    def __init__(self) -> None:
        self.registry = own = CollectorRegistry()
        ProcessCollector(registry=own)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"inure_{name}", meaning, labels, registry=own)

        self.requests = counter("requests", "Requests for verdicts.", "path", "status")
        self.seconds = Histogram("inure_request_seconds", "Time to an answer.", registry=own)
        self.open = Gauge("inure_open_requests", "Requests not yet answered.", registry=own)
        self.waiting = Gauge("inure_waiting_requests", "Requests in the queue.", registry=own)
        self.batches = counter("batches", "Batches that the model was asked about.")
        self.texts = counter("texts", "Texts in those batches.")
        self._verdicts = counter("verdicts", "Texts that got each label.", "label")
        self._restored = counter("restored_texts", "Texts with each kind of disguise.", "kind")
        self._changed = counter(
            "changed_verdicts", "Verdicts that the bare model would not have given.", "reading"
        )

    def count(self, verdict: Verdict) -> None:
        for label in verdict.labels:
            self._verdicts.labels(label).inc()
        undone = (one for one in verdict.readings if one.kind == "restored")
        for kind in {edit.kind for one in (*undone, verdict.deciding) for edit in one.edits}:
            self._restored.labels(kind).inc()
        if verdict.written_labels not in (None, verdict.labels):
            self._changed.labels(verdict.deciding.kind).inc()
