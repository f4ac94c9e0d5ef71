import os

import pytest

import testkit.spark
from testkit import WEB_PAGES
from testkit.bucket import Bucket

testkit.spark.activate()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI everything is installed, so a skip means that a test did not run by mistake."""
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
    return report


def pytest_collection_modifyitems(items):
    """Marks what must be run again on each version of Spark."""
    for item in items:
        if "spark" in item.fixturenames:
            item.add_marker("spark")


@pytest.fixture(scope="session")
def spark():
    session = testkit.spark.start(
        {
            "spark.master": "local[2,2]",  # a second try, for the tests of retried tasks
            "spark.sql.shuffle.partitions": "2",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",  # starts in half the time
        }
    )
    yield session
    session.stop()


@pytest.fixture
def bucket():
    with Bucket() as started:
        yield started


@pytest.fixture(scope="session")
def web_pages():
    """The folder of 990 real pages."""
    if not WEB_PAGES.exists():
        pytest.skip("the real pages are not in .cache/data")
    return WEB_PAGES / "pages"
