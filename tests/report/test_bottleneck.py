import pytest

from webcrawl.model.records import WorkerReport
from webcrawl.options import Options
from webcrawl.report.bottleneck import bottleneck_of


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"cpu": 0.95, "waits": {"a shared address": 500}}, "CPU"),
        ({"cpu": 0.7, "store_wait": 0.25, "waits": {"DNS": 200}}, "CPU"),
        ({"cpu": 0.2, "store_wait": 0.7, "waits": {"DNS": 200}}, "the store"),
        ({"cpu": 0.1, "store_wait": 0.3, "waits": {"the delay": 9}}, "politeness"),
        ({"cpu": 0.5, "waits": {"a shared address": 30, "the delay": 300}}, "a shared address"),
        ({"waits": {"a shared address": 1, "the delay": 300}}, "politeness"),
        ({"waits": {"the delay": 3, "Crawl-delay": 3, "replies": 4}}, "politeness"),
        ({"waits": {"the delay": 1000}, "full": True}, "concurrency"),
        ({"waits": {"rate": 5, "the delay": 5}}, "rate"),
        ({"waits": {"DNS": 200, "replies": 9}}, "DNS"),
        ({"waits": {"the share of unproven hosts": 99, "replies": 200}}, "unproven hosts"),
        ({"waits": {"replies": 9, "the delay": 1}}, "slow replies"),
        ({"waits": {"back-off": 9}, "outage": True}, "our own network"),
        ({"waits": {"DNS": 200, "the delay": 9}, "failing": {"DNS": 200}}, "politeness"),
        ({"waits": {"a shared address": 9}, "failing": {"a shared address": 9}}, "failing hosts"),
        ({"waits": []}, "long pauses"),
    ],
)
def test_what_is_named(fields, name):
    assert bottleneck_of([WorkerReport(**fields)], Options(), has_work=True).name == name


def test_an_idle_or_stopped_crawl_has_none():
    assert bottleneck_of([WorkerReport()], Options(), has_work=False) is None
    assert bottleneck_of([], Options(), has_work=True) is None


def test_a_shared_address_is_named_with_the_connections_of_all_workers():
    report = WorkerReport(waits={"a shared address": 9}, crowded={"127.0.0.9": 6})
    advice = bottleneck_of([report, report], Options(), has_work=True).advice
    assert "127.0.0.9 (12 connections)" in advice
