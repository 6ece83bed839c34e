"""The stages of the selection, surest first. A test is listed under the first that finds it."""

from enum import IntEnum, auto


class Stage(IntEnum):
    """In lower case, each name is a `SelectedTest.why`."""

    CHANGED = auto()  # the test itself is edited
    REACHES = auto()  # along calls, references and inheritance that the graph is sure of
    MAY_REACH = auto()  # along hooks, calls on unknown receivers and computed names too
    IMPORTS = auto()  # from code that runs on import, to everything that imports its file
    NAMES = auto()  # from the code that imports or names a changed file which is not source, and from a snapshot
    FRAMEWORK = auto()  # from a file that a framework loads by name, to the tests of its site
    UNANALYSED = auto()  # from what a file that we could not read last defined, or from the code around it
    DATA = auto()  # from the code that neighbours a changed data file
    POLICY = auto()  # its always-run tests and path rules
    CONFIGURATION = auto()  # a build's files select the tests of its code; a runner's settings, all
