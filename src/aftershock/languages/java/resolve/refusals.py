"""What `javac` refuses of a file as a whole: its name, or a class that is declared twice."""

from collections.abc import Iterator

from aftershock.languages.common.resolve.binding import Unmet
from aftershock.languages.java.lower import declared
from aftershock.languages.java.lower.code import Code
from aftershock.languages.java.lower.declared import ClassInfo, Is, dotted
from aftershock.languages.java.project.layout import source_set
from aftershock.languages.java.resolve.names import Names


def of(names: Names, path: str, code: Code) -> Iterator[tuple[int, Unmet]]:
    root = source_set(path)
    doubt = "" if root else "it is run as a single source file"
    if root.endswith("/resources/"):
        return
    for key in code.top_level:
        name = dotted(code.package, key)
        found, line = dict(names.declarations.find(declared.CLASS + name, ClassInfo)), code.classes[key].line
        if path in found and found[path].flags & Is.PUBLIC and path.rpartition("/")[2] != f"{key}.java":
            yield (
                line,
                Unmet(name, f"declares the public class {key}, which must be in {key}.java", doubt),
            )
        for other in (each for each in found if root and each != path and source_set(each) == root):
            yield line, Unmet(name, f"declares {name}, which {other} declares too")
