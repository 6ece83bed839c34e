"""Add to the gate's inputs what the system map, and the repositories that it leads to, say of a change."""

from pathlib import Path

from aftershock.api.surfaces import Surfaces, own_offers
from aftershock.api.workspace import Progress, Workspace
from aftershock.gate.evidence.inputs import Inputs
from aftershock.model.system.map import MapChoice, SystemMap
from aftershock.model.system.surface import Offers, Surface, Unread
from aftershock.model.tree import Tree
from aftershock.system.survey import survey


class System:
    """A map with the repositories that it names. Each is read once, however many changes are surveyed."""

    def __init__(
        self, workspace: Workspace, chosen: tuple[MapChoice, Path], cache: bool, progress: Progress | None
    ) -> None:
        """`chosen` is the map, and the folder that its checkouts and surfaces start from."""
        self._workspace, (self._choice, folder) = workspace, chosen
        self._surfaces = Surfaces(workspace, folder, cache=cache, progress=progress)
        self._loaded: dict[str, Surface | Unread] = {}

    def surveyed(self, inputs: Inputs, base: Tree, head: Tree) -> Inputs:
        def offers() -> Offers:
            if inputs.orbit:
                return Offers()
            return own_offers(self._workspace, base, head, inputs.policy, inputs.graph, inputs.change)

        def load(name: str) -> Surface | Unread:
            entry = (self._choice.map or SystemMap()).entry(name)
            if not entry.checkout and not entry.surface:
                return Unread(name, "")
            if inputs.orbit:
                return Unread(name, "Orbit's graph does not show what we offer. Check without --graph orbit.")
            if name not in self._loaded:
                self._loaded[name] = self._surfaces.load(name, entry)
            return self._loaded[name]

        return inputs._replace(system=survey(self._choice, inputs.graph, inputs.change, offers, load))
