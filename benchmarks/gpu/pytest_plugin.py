"""What pytest needs to run within a check."""

import os

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--no-memory-pool",
        action="store_true",
        help="allocate each GPU array on its own, so that compute-sanitizer knows its bounds",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_FailurePrinter(config))
    # These warn about their own set-up on a card, which is no fault of vsmcore's.
    config.addinivalue_line("filterwarnings", r"default:::(cuda|cupy|cupyx|torch)(\.|$)")
    if config.option.no_memory_pool:
        import cupy

        cupy.cuda.set_allocator(None)
        cupy.cuda.set_pinned_memory_allocator(None)
        os.environ["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"


class _FailurePrinter:
    """Prints each traceback at once, since a run that times out never reaches pytest's summary."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        if report.failed:
            terminal = self._config.get_terminal_writer()
            terminal.line(f"\nFAILED {report.nodeid}\n{report.longreprtext}")
            terminal.flush()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.pytest_runtest_logreport(report)
