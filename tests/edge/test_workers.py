"""The edge's end of a remote worker, on a clock that the test holds."""

from types import SimpleNamespace

import pytest

from common.messages.workers import Finding, JobDone, WorkerStatus
from edge.workers import LONGEST_JOB_S, PATIENCE_S, REST_S, RemoteWorker, Task


@pytest.fixture
def busy():
    jobs = []
    worker = RemoteWorker(SimpleNamespace(publish=lambda job: not jobs.append(job)), "attic")

    def beat(at_s, job=None):
        worker.hear(WorkerStatus(worker="attic", detector="d", provider="p", job=job), at_s)
        worker.check(at_s)

    beat(0)
    finding = worker.submit(Task(b"picture", (1,)), 0)
    return SimpleNamespace(worker=worker, beat=beat, finding=finding, job=jobs[0].id)


def test_a_job_that_never_arrived_is_taken_back_though_the_worker_lives(busy):
    busy.beat(PATIENCE_S)
    assert not busy.finding.done()
    assert not busy.worker.is_ready(PATIENCE_S)
    busy.beat(PATIENCE_S + 0.5)
    assert busy.finding.exception()


def test_a_hung_detector_loses_its_job_and_gets_no_other_until_it_is_free(busy):
    busy.beat(LONGEST_JOB_S, busy.job)
    assert not busy.finding.done()
    busy.beat(LONGEST_JOB_S + 1, busy.job)
    assert "too long" in str(busy.finding.exception())
    busy.beat(later_s := LONGEST_JOB_S + REST_S + 2, busy.job)
    assert not busy.worker.is_ready(later_s)
    busy.beat(later_s)
    assert busy.worker.is_ready(later_s)


def test_a_late_finding_is_not_taken_for_the_next_jobs(busy):
    busy.beat(LONGEST_JOB_S + 1)
    second = busy.worker.submit(Task(b"another", (1,)), 20)
    busy.worker.finish(JobDone(worker="attic", id=busy.job, finding=Finding()), 20)
    assert not second.done()
