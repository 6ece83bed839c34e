"""Tells a team what a code change can break.

The names in `__all__` are the public API; the modules beneath are not. Each name is imported on first use.
PYTEST_DONT_REWRITE: pytest would otherwise warn, of the package of any plugin, if it was imported first.
"""

from aftershock.model.version import __version__

# Not taken from `typing`: under `python -m`, this file runs while the analysed folder is still on the path.
TYPE_CHECKING = False

if TYPE_CHECKING:
    from aftershock.api.cache import cache_info, clear_cache, prune_cache
    from aftershock.api.calibration import calibrate
    from aftershock.api.context import review_context
    from aftershock.api.footprints import (
        clear_footprints,
        export_footprints,
        import_footprints,
        pull_footprints,
        push_footprints,
        show_footprints,
    )
    from aftershock.api.forges import find_merge_request, init_pipeline, publish, register_duo
    from aftershock.api.maps import check_map, export_surface, show_map, suggest_map
    from aftershock.api.memory import dismiss_finding, export_memory, forget_author, import_memory, show_memory
    from aftershock.api.questions import check, dumps, export_graph, graph_stats, impact, why
    from aftershock.api.replay import replay
    from aftershock.api.resident import Resident
    from aftershock.api.reviews import learn_history, open_review, record_review, sync_memory
    from aftershock.api.selection import select_tests
    from aftershock.api.snapshots import (
        export_snapshots,
        import_snapshots,
        list_snapshots,
        prune_snapshots,
        show_snapshot,
    )
    from aftershock.model.answers.cache import CacheInfo
    from aftershock.model.answers.calibration import Calibration
    from aftershock.model.answers.context import ReviewContext
    from aftershock.model.answers.footprints import FootprintsInfo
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
    _HOMES = {
        "api.cache": "cache_info clear_cache prune_cache",
        "api.calibration": "calibrate",
        "api.context": "review_context",
        "api.footprints": (
            "clear_footprints export_footprints import_footprints pull_footprints push_footprints show_footprints"
        ),
        "api.forges": "find_merge_request init_pipeline publish register_duo",
        "api.maps": "check_map export_surface show_map suggest_map",
        "api.memory": "dismiss_finding export_memory forget_author import_memory show_memory",
        "api.questions": "check dumps export_graph graph_stats impact why",
        "api.replay": "replay",
        "api.resident": "Resident",
        "api.reviews": "learn_history open_review record_review sync_memory",
        "api.selection": "select_tests",
        "api.snapshots": "export_snapshots import_snapshots list_snapshots prune_snapshots show_snapshot",
        "model.answers.cache": "CacheInfo",
        "model.answers.calibration": "Calibration",
        "model.answers.context": "ReviewContext",
        "model.answers.footprints": "FootprintsInfo",
        "model.answers.maps": "MapCheck MapDraft MapView",
        "model.answers.memory": "History Recorded",
        "model.answers.pipelines": "PipelineSetup",
        "model.answers.publishing": "MergeRequest Published",
        "model.answers.report": "Explanation GraphExport Impact Report Stats",
        "model.answers.selection": "Selection",
        "model.answers.snapshots": "Pruned SavedCheck Snapshot",
        "model.errors": "AftershockError",
        "model.system.surface": "Exported",
    }

    def __getattr__(name):
        from importlib import import_module

        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"aftershock.{home}"), name)
        raise AttributeError(f"module 'aftershock' has no attribute {name!r}")

    def __dir__():
        return __all__


__all__ = [
    "AftershockError",
    "CacheInfo",
    "Calibration",
    "Explanation",
    "Exported",
    "FootprintsInfo",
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
    "Resident",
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
    "clear_footprints",
    "dismiss_finding",
    "dumps",
    "export_footprints",
    "export_graph",
    "export_memory",
    "export_snapshots",
    "export_surface",
    "find_merge_request",
    "forget_author",
    "graph_stats",
    "impact",
    "import_footprints",
    "import_memory",
    "import_snapshots",
    "init_pipeline",
    "learn_history",
    "list_snapshots",
    "open_review",
    "prune_cache",
    "prune_snapshots",
    "publish",
    "pull_footprints",
    "push_footprints",
    "record_review",
    "register_duo",
    "replay",
    "review_context",
    "select_tests",
    "show_footprints",
    "show_map",
    "show_memory",
    "show_snapshot",
    "suggest_map",
    "sync_memory",
    "why",
]
