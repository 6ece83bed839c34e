"""All that a question can return, and a renderer can print."""

from aftershock.model.answers.calibration import Calibration
from aftershock.model.answers.context import ReviewContext
from aftershock.model.answers.footprints import FootprintsInfo
from aftershock.model.answers.maps import MapCheck, MapDraft, MapView
from aftershock.model.answers.memory import History, Recorded
from aftershock.model.answers.report import Explanation, GraphExport, Impact, Report, Stats
from aftershock.model.answers.selection import Selection

Answer = (
    Report
    | Selection
    | Impact
    | Explanation
    | Stats
    | GraphExport
    | Calibration
    | History
    | Recorded
    | ReviewContext
    | MapCheck
    | MapView
    | MapDraft
    | FootprintsInfo
)
