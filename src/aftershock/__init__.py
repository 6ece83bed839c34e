"""Tells a team what a code change can break.

The names in `__all__` are the public API; the modules beneath are not. Each name is imported on first use.
PYTEST_DONT_REWRITE: pytest would otherwise warn, of the package of any plugin, if it was imported first.
"""

from aftershock.model.version import __version__

# Not taken from `typing`: under `python -m`, this file runs while the analysed folder is still on the path.
TYPE_CHECKING = False

if TYPE_CHECKING:
    from aftershock.api import check, dumps, export_graph, graph_stats, impact, replay, select_tests, why
    from aftershock.api.cache import cache_info, clear_cache, prune_cache
    from aftershock.api.calibration import calibrate
    from aftershock.api.context import review_context
    from aftershock.api.forges import find_merge_request, init_pipeline, publish, register_duo
    from aftershock.api.maps import check_map, show_map, suggest_map
    from aftershock.api.memory import dismiss_finding, export_memory, forget_author, import_memory, show_memory
    from aftershock.api.reviews import learn_history, open_review, record_review, sync_memory
    from aftershock.api.snapshots import (
        export_snapshots,
        import_snapshots,
        list_snapshots,
        prune_snapshots,
        show_snapshot,
    )
    from aftershock.api.surfaces import export_surface
    from aftershock.model.answers.cache import CacheInfo
    from aftershock.model.answers.calibration import Calibration
    from aftershock.model.answers.context import ReviewContext
    from aftershock.model.answers.maps import MapCheck, MapDraft, MapView
    from aftershock.model.answers.memory import History, Recorded
    from aftershock.model.answers.pipelines import PipelineSetup
    from aftershock.model.answers.publishing import MergeRequest, Published
    from aftershock.model.answers.report import Explanation, GraphExport, Impact, Report, Stats
    from aftershock.model.answers.selection import Selection
    from aftershock.model.answers.snapshots import Pruned, SavedCheck, Snapshot
    from aftershock.model.errors import AftershockError
    from aftershock.model.system.surface import Exported
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'aftershock' has no attribute {name!r}")
        from importlib import import_module

        apart = {
            "AftershockError": "model.errors",
            "CacheInfo": "model.answers.cache",
            "Selection": "model.answers.selection",
        }
        apart |= {"Calibration": "model.answers.calibration", "calibrate": "api.calibration"}
        apart |= dict.fromkeys(["History", "Recorded"], "model.answers.memory")
        apart |= dict.fromkeys(["learn_history", "open_review", "record_review", "sync_memory"], "api.reviews")
        apart |= dict.fromkeys(["dismiss_finding", "export_memory", "forget_author"], "api.memory")
        apart |= dict.fromkeys(["import_memory", "show_memory"], "api.memory")
        apart |= {"ReviewContext": "model.answers.context", "review_context": "api.context"}
        apart |= {"PipelineSetup": "model.answers.pipelines", "init_pipeline": "api.forges"}
        apart |= dict.fromkeys(["find_merge_request", "publish"], "api.forges")
        apart |= dict.fromkeys(["MergeRequest", "Published"], "model.answers.publishing")
        apart |= dict.fromkeys(["MapCheck", "MapDraft", "MapView"], "model.answers.maps")
        apart |= dict.fromkeys(["check_map", "show_map"], "api.maps") | {"suggest_map": "api.maps"}
        apart |= {"register_duo": "api.forges"}
        apart |= {name: "api.snapshots" for name in __all__ if name.endswith(("_snapshot", "_snapshots"))}
        apart |= dict.fromkeys(["Pruned", "SavedCheck", "Snapshot"], "model.answers.snapshots")
        apart |= {"export_surface": "api.surfaces", "Exported": "model.system.surface"}
        home = apart.get(name, "model.answers.report" if name[0].isupper() else "api")
        return getattr(import_module(f"aftershock.{home}"), name)

    def __dir__():
        return __all__


__all__ = [
    "AftershockError",
    "CacheInfo",
    "Calibration",
    "Explanation",
    "Exported",
    "GraphExport",
    "History",
    "Impact",
    "MapCheck",
    "MapDraft",
    "MapView",
    "MergeRequest",
    "PipelineSetup",
    "Pruned",
    "Published",
    "Recorded",
    "Report",
    "ReviewContext",
    "SavedCheck",
    "Selection",
    "Snapshot",
    "Stats",
    "__version__",
    "cache_info",
    "calibrate",
    "check",
    "check_map",
    "clear_cache",
    "dismiss_finding",
    "dumps",
    "export_graph",
    "export_memory",
    "export_snapshots",
    "export_surface",
    "find_merge_request",
    "forget_author",
    "graph_stats",
    "impact",
    "import_memory",
    "import_snapshots",
    "init_pipeline",
    "learn_history",
    "list_snapshots",
    "open_review",
    "prune_cache",
    "prune_snapshots",
    "publish",
    "record_review",
    "register_duo",
    "replay",
    "review_context",
    "select_tests",
    "show_map",
    "show_memory",
    "show_snapshot",
    "suggest_map",
    "sync_memory",
    "why",
]
