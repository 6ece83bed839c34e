"""Binds one Java file, by the declared types of all the others."""

import re
from collections.abc import Iterator

from aftershock.languages.common.lower.classes import ClassInfo, Is, dotted
from aftershock.languages.common.resolve.binding import Bound, Claim, Declarations, Unmet
from aftershock.languages.common.resolve.nominal import index
from aftershock.languages.common.resolve.nominal.absence import CALLS, HasMember
from aftershock.languages.common.resolve.nominal.binder import NominalBinder, decode
from aftershock.languages.common.resolve.nominal.members import Members
from aftershock.languages.common.resolve.nominal.types import Type
from aftershock.languages.common.resolve.uses import Uses
from aftershock.languages.common.sites import Matcher
from aftershock.languages.common.sites.classes import ClassSites
from aftershock.languages.java.project.layout import source_set
from aftershock.languages.java.resolve import properties
from aftershock.languages.java.resolve.dialect import JAVA, RULES
from aftershock.languages.java.resolve.junit import JUnit
from aftershock.model.facts import Facts
from aftershock.model.graph import Dangling, Definition, FileGraph
from aftershock.model.paths import basename, dirname


class JavaBinder(NominalBinder):
    def __init__(self, declarations: Declarations, matcher: Matcher) -> None:
        super().__init__(declarations, JAVA, RULES)
        self._junit, self._matcher = JUnit(self.model), matcher

    def bind(self, file: FileGraph, facts: Facts) -> Bound:
        sites = ClassSites(Uses(file), self.model, self._matcher)
        classes = self.bind_classes(sites, facts)
        cases = [cls for cls in classes if file.role == "test" and self._junit.holds_tests(cls)]
        file.tests += [test for cls in cases for test in self._junit.tests(cls)]
        return Bound({cls.id for cls in cases}, sites.endpoint_facts)

    def claim(self, use: Dangling) -> Claim[Members]:
        is_property = use.specifier.startswith(properties.CLAIM)
        return properties.HasProperty.of(use.holder, use.name, use.specifier) if is_property else super().claim(use)

    def unmet(self, path: str, use: Dangling) -> Unmet | None:
        found, classes, claim = super().unmet(path, use), self.classes, self.claim(use)
        cls = classes.find(use.holder, path) if isinstance(claim, HasMember) else None
        if not found or not cls:
            return found
        if cls.info.flags & Is.ANNOTATION and use.name == "annotationType":  # which every annotation inherits
            return None
        own = [*classes.top_level(dirname(path), basename(path).removesuffix(".java"))]
        is_extended = any(it.info.annotation("ExtensionMethod") for it in own)
        is_method = isinstance(claim, HasMember) and claim.kind in CALLS and not self.model.methods(cls, use.name)
        if is_method and not is_extended and not cls.simple.endswith("Builder"):
            return found  # we know the names of all that Lombok adds, but for those of a builder
        imports = (classes.imports(it) for it in (*self.model.ancestry(cls), *own) if it.path)
        has_lombok = any(it.startswith("lombok") for each in imports for it in (*each.types.values(), *each.wildcards))
        return found._replace(doubt=found.doubt or "Lombok makes it good") if has_lombok else found

    def supplies(self, holder: Definition, name: str) -> bool:
        stem, need = re.sub(r"\A(get|is)(?=[A-Z])", "", name), properties.Need(properties.Access.READ)
        return any(
            properties.find(self.model, Type(it), stem[0].lower() + stem[1:], need) for it in self.classes_of(holder)
        )

    def refusals(self, file: FileGraph, facts: Facts) -> Iterator[tuple[int, Unmet]]:
        """What `javac` refuses of a file as a whole: its name, or a class that is declared twice."""
        path, root = file.path, source_set(file.path)
        if not facts.code or root.endswith("/resources/"):
            return
        code, doubt = decode(facts.code), "" if root else "it is run as a single source file"
        for key in code.top_level:
            name, line = dotted(code.package, key), next(body.line for body in code.bodies if body.holder == key)
            found = dict(self.classes.declarations.find(index.CLASS + name, ClassInfo))
            if path in found and found[path].flags & Is.PUBLIC and basename(path) != f"{key}.java":
                yield line, Unmet(name, f"declares the public class {key}, which must be in {key}.java", doubt)
            for other in (each for each in found if root and each != path and source_set(each) == root):
                yield line, Unmet(name, f"declares {name}, which {other} declares too")
