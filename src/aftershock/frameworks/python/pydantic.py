"""The fields of pydantic's models and settings, and of SQLModel's. Of an unknown version we assume the more lenient."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Final

from aftershock.frameworks.python.bases import DECLARATIVE
from aftershock.frameworks.rules import Base
from aftershock.languages.common.syntax.behaviour import ClassBody, Constructor, Fields, Lineage, Variable
from aftershock.languages.python.records import dataclass_fields, is_field, ordered, specifier
from aftershock.model.facts import Parameter, Passing, Signature

_MODEL: Final = """
construct copy dict from_orm json parse_file parse_obj parse_raw schema schema_json update_forward_refs validate Config
model_computed_fields model_config model_construct model_copy model_dump model_dump_json model_extra model_fields
model_fields_set model_json_schema model_parametrized_name model_post_init model_rebuild model_validate
model_validate_json model_validate_strings _*
"""
_ANY: Final = "?"
"""The value of an option that code which we do not read may set."""
_RECASES: Final = re.compile(r"(?i)camel|pascal|snake|lower|upper")
_SECOND_VERSION: Final = re.compile(
    r"""(?i)pydantic(\[[\w, -]*\])?["'\s={]*+(version)?["'\s=~^>]*+2|pydantic.settings"""
)
_NAMES_FIELDS: Final = re.compile(r"pydantic\.([\w.]+\.)?(validator|field_validator|field_serializer)")
_NAMED_METADATA: Final = re.compile(r"Annotated\[.*,\s*[\w.]+\s*[,\]]", re.DOTALL)
"""It may be a `Field` with a default."""
_OPTION: Final = re.compile(r"""\b(\w++)["']?\s*+[=:]\s*+([^,\n]+)""")


def _option(lineage: Lineage, *names: str) -> str:
    """The code that the nearest class sets an option to, in any of the three ways."""
    for body in lineage:
        config = body.variables.get("model_config", Variable("", "{}", ())).value
        options = {**dict(_OPTION.findall(config)), **body.options}
        options |= {key.removeprefix("Config."): it.value for key, it in body.variables.items() if "." in key}
        options |= {key.removeprefix("Config."): _ANY for key in body.methods if "." in key}
        if found := next((options[name] for name in names if name in options), ""):
            return found
        if "**" in config or "Config" in body.variables or not re.match(r"\{|([\w.]*Config)?[dD]ict\(", config):
            return _ANY
    return ""


def _takes_extras(lineage: Lineage) -> bool:
    extra = _option(lineage, "extra")
    return bool(extra) and not re.search("ignore|forbid", extra)


def _takes_setting(lineage: Lineage, name: str) -> bool:
    """Extra settings come from a file, never from the environment, and lose their capitals on the way."""
    return _takes_extras(lineage) and (name.islower() or _option(lineage, "case_sensitive") not in ("", "False"))


def _constructor(lineage: Lineage, manifests: str, *, is_settings: bool = False) -> Constructor | None:
    generator = _option(lineage, "alias_generator", "fields")
    if (generator and not _RECASES.search(generator)) or _option(lineage, "table"):
        return None
    is_second = any("model_config" in it.variables for it in lineage) or bool(_SECOND_VERSION.search(manifests))
    is_second &= not any(".v1." in base for base in lineage[0].bases)
    by_name = _option(lineage, "populate_by_name", "validate_by_name", "allow_population_by_field_name")
    fold = (lambda name: name.replace("_", "").lower()) if generator or is_settings else str
    spellings: dict[str, str] = {}

    def fields_of(body: ClassBody) -> Iterator[tuple[str, Parameter]]:
        for name, variable in body.variables.items():
            if name.isidentifier() and not name.startswith("_") and "ClassVar" not in variable.annotation:
                options = {
                    key: it
                    for call in variable.calls
                    if call.name.endswith("Field")
                    for key, it in call.keywords.items()
                }
                alias = options.get("validation_alias") or options.get("alias") or repr(name)
                names = re.findall(r"""["'](\w+)["']""", alias)
                is_plain = len(names) == 1 and len(alias) == len(names[0]) + 2
                accepted = names if is_plain and by_name in ("", "False") else [*names, name]
                spellings.update(dict.fromkeys(map(fold, accepted), accepted[0]))
                is_lenient = not is_second and (
                    not body.bases or re.search(r"None|Optional|Any\b", variable.annotation)
                )
                is_optional = is_settings or not is_plain or is_lenient or _has_default(name, variable)
                yield name, Parameter(accepted[0], Passing.KEYWORD, bool(is_optional))

    made, extra = ordered(lineage, fields_of), _option(lineage, "extra")
    if made is None:
        return None
    # A validator that runs first may take other keywords, and fill any field.
    validators = (it for body in lineage for each in body.methods.values() for it in each)
    is_prepared = any(
        re.search("(model|root)_validator", it.name)
        and re.search("before|wrap|True", it.keywords.get("mode") or it.keywords.get("pre", ""))
        for it in validators
    )
    rest = (Parameter("", Passing.REST_KEYWORDS, True),) if _takes_extras(lineage) else ()
    return Constructor(
        Signature((*made.signature.parameters, *rest)),
        "a validator prepares the arguments" if is_prepared else "",
        drops_extras="forbid" not in (extra or "forbid" * is_settings),
        spelling=lambda keyword: "" if is_settings and keyword[0] == "_" else spellings.get(fold(keyword), keyword),
    )


def _has_default(name: str, variable: Variable) -> bool:
    calls = [it for it in variable.calls if it.name.endswith("Field") or not it.name]
    defaults = [it.keywords.get("default") or "".join(it.arguments[:1]) or "..." for it in calls]
    if not specifier(variable, "Field"):
        defaults.append(variable.value or "...")
    is_open = any(not it.name or {"default_factory", "**"} & it.keywords.keys() for it in calls)
    is_open |= bool(_NAMED_METADATA.search(variable.annotation))
    return is_open or not is_field(name, variable) or any(it != "..." for it in defaults)


def _dataclass(lineage: Lineage, manifests: str) -> Constructor | None:
    is_plain = not any(specifier(it, "Field") for body in lineage for it in body.variables.values())
    made = ordered(lineage, dataclass_fields) if is_plain else None
    return made and made._replace(drops_extras=True)


def _checked(body: ClassBody) -> Iterator[tuple[str, str]]:
    for method, decorators in body.methods.items():
        for it in decorators:
            if _NAMES_FIELDS.fullmatch(it.name) and it.keywords.get("check_fields", "True") == "True":
                yield from ((method, name[1:-1]) for name in it.arguments if re.fullmatch(r"""["']\w+["']""", name))


_FIELDS: Final = Fields(
    _constructor,
    is_sealed=lambda lineage: not _takes_extras(lineage),
    takes_extra=lambda lineage, name: _takes_extras(lineage),
    checked=_checked,
    reads_annotations=True,
)

RULES = (
    Base(
        "pydantic.BaseModel pydantic.main.BaseModel pydantic.v1.BaseModel pydantic.generics.GenericModel",
        has=_MODEL,
        fields=_FIELDS,
    ),
    Base(
        "pydantic_settings.BaseSettings pydantic.BaseSettings pydantic.v1.BaseSettings",
        has=f"{_MODEL} settings_*",
        fields=replace(_FIELDS, constructor=partial(_constructor, is_settings=True), takes_extra=_takes_setting),
    ),
    Base("pydantic.dataclasses.dataclass", has="", fields=Fields(_dataclass, reads_annotations=True)),
    Base(
        "sqlmodel.SQLModel",
        has=f"{_MODEL} metadata sqlmodel_update",
        fields=replace(
            _FIELDS, reads_annotations=False, added_by=DECLARATIVE.added_by, looked_up_by=DECLARATIVE.looked_up_by
        ),
    ),
)
