"""Starts the tracer in each Python process of a recorded run, and then gives way to the environment's own file.

The files in this folder run in the project's interpreter. They import nothing of ours, and keep to Python 3.8.
"""

import os
import sys

_HERE = os.path.dirname(__file__)


def _load(name: str) -> None:
    """Under a file name that coverage.py passes over, as does `warnings` when it counts frames."""
    module = sys.modules[name] = type(sys)(name)
    with open(os.path.join(_HERE, f"{name}.py"), "rb") as file:
        exec(compile(file.read(), "<aftershock importlib._bootstrap>", "exec"), vars(module))


def start() -> None:
    if os.environ.get("AFTERSHOCK_RECORD_IN") and sys.version_info >= (3, 8) and "aftershock_tracer" not in sys.modules:
        for name in ("aftershock_probes", "aftershock_tracer", "aftershock_unittest"):
            _load(name)
        sys.modules["aftershock_tracer"].tracer.when_imported("pytest", _join_pytest)


def _join_pytest(_: object) -> None:
    _load("aftershock_pytest")
    if "execnet.gateway_base" in sys.modules:  # a worker of xdist, which has much to import yet
        sys.modules["aftershock_tracer"].tracer.expect_tests()


def _give_way() -> None:
    ours, path = sys.modules.pop(__name__), sys.path[:]
    sys.path[:] = [it for it in path if it != _HERE]
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.path.insert(path.index(_HERE), _HERE)
        sys.modules.setdefault(__name__, ours)


start()
if __name__ == "sitecustomize":
    _give_way()
