"""What Django's models and SQLAlchemy's have in common. A model is a name, and its fields are that name's members."""

from collections.abc import Iterable
from typing import NamedTuple

from aftershock.frameworks.rules import call
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import Expression
from aftershock.model.facts import Ref
from aftershock.model.wiring import Lookup, Namespace, Used

MODEL = Namespace("model", is_certain=False)
"""What saving or deleting an instance of a class may run."""
ORM = Namespace("ORM name", Lookup.EXACT, errors="FieldError FieldDoesNotExist InvalidRequestError TypeError")


class Model(NamedTuple):
    """The model that a query is about."""

    name: str
    ref: Ref = ()
    """Its class, if the code names that."""
    is_likely: bool = False
    may_be_other: bool = False
    """Whether a method of the project's own is on the way, which may give another model's rows."""

    @classmethod
    def named_by(cls, written: Expression, *, is_likely: bool = False) -> "Model | None":
        is_class = written.name[:1].isupper() and not written.name.isupper() and written.ref
        return cls(class_name(written), written.ref, is_likely) if is_class else None

    def use(self, site: Site, steps: Iterable[str], line: int, doubt: str = "", *, is_optional: bool = False) -> None:
        used = Used(
            ORM, (self.name, *steps), self.ref, doubt, is_optional, self.is_likely, may_be_other=self.may_be_other
        )
        site.file.report(used, line or site.line)


def model_name(name: str) -> str:
    return name.rpartition(".")[2].lower()


def class_name(written: Expression) -> str:
    """Of a class that is named, under any alias, or spelled in a string."""
    return (written.literal or written.qualified).rpartition(".")[2]


def own_class(site: Site) -> str:
    """The title of the top-level class that the code at hand is in, or else of its function."""
    return site.build.owner.partition(".")[0]


def _construct(site: Site) -> None:
    """A model may have a constructor of its own, which takes other keywords."""
    keywords = [each for each in site.arguments if each.keyword]
    if keywords and (model := Model.named_by(site.expression.callee, is_likely=True)):
        for each in keywords:
            model.use(site, [each.keyword], each.line)


RULES = (call(lambda name: name[:1].isupper(), _construct, mentions=("models", "sqlalchemy")),)
