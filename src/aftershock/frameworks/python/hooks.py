"""The outside base classes of which it is known what methods of a subclass they, or their frameworks, call.

A list errs towards too many names: it joins those of several versions, and those that popular packages look for.
Special, private and decorated methods need no listing. Any other base may call every public method.
"""

import re

from aftershock.frameworks.actions import Uses
from aftershock.frameworks.rules import Base, Models, Wrappers, call, method, string, subclass, variable, within
from aftershock.languages.common.sites import Site
from aftershock.languages.protocol import Effect
from aftershock.model.wiring import SUBCLASSES, Introspected


def _takes_members(site: Site) -> None:
    site.report(Introspected(spelled=tuple(name for it in site.arguments for name in (it.literal or "*").split("."))))


def _formats(site: Site) -> None:
    """A template or a format in a string reads members."""
    if names := {*_IN_BRACES.findall(site.expression.code)}:
        site.report(Introspected(spelled=tuple(sorted(names))))


def members_spelled(code: str) -> tuple[str, ...]:
    """The names in its strings such as `"author.name"` or `"author__name"`, which may be a model's members."""
    return tuple(sorted({name for it in _MEMBER_PATH.findall(code) for name in re.split(r"\.|__", it)} - {""}))


def _spells(site: Site) -> None:
    if names := members_spelled(site.expression.code):
        site.report(Introspected(spelled=names))


_AUTH = "django.contrib.auth.models django.contrib.auth.base_user"
_MANAGERS = "django.db.models django.db.models.manager django.db.models.query"
_IN_BRACES = re.compile(r"(?:\.|\[[\"']|attribute=[\"'])([a-z]\w*)(?=[^{}]{0,200}\})")
_MEMBER_PATH = re.compile(r"""["'](_?[a-z][\w.]*+)["']""")
_WITH_BRACES = r"""[rR]?["'][^{]{0,2000}+\{"""
_READERS = ("admin", "erializer", "django_tables2", "import_export", "graphene", "ninja", "marshmallow")
"""What marks a file whose strings may name a model's members."""
_MODEL = """
adelete arefresh_from_db asave check clean clean_fields date_error_message delete from_db full_clean get_constraints
get_deferred_fields pk prepare_database_save refresh_from_db resolve_expression save save_base serializable_value
unique_error_message validate_constraints validate_unique get_absolute_url natural_key get_*_display id
"""
_USER = """
*check_password email email_user *get_*_permissions get_email_field_name get_full_name get_session_auth_* get_short_name
get_username *has_module_perms *has_perm *has_perms has_usable_password is_active is_anonymous is_authenticated is_staff
is_superuser normalize_username password set_password set_unusable_password username first_name last_name last_login
"""
_QUERIES = """
aggregate alias all annotate as_manager bulk_create bulk_update complex_filter contains count create dates datetimes
delete difference distinct earliest exclude exists explain extra filter first get get_or_create in_bulk intersection
iterator last latest none only defer order_by prefetch_related raw reverse select_for_update select_related union update
update_or_create using values values_list create_superuser create_user get_by_natural_key
"""
_MANAGER = f"""
{_QUERIES} {" ".join(f"a{name}" for name in _QUERIES.split())} db ordered query resolve_expression check
contribute_to_class db_manager deconstruct from_queryset get_queryset get_prefetch_queryset* normalize_email
with_perm
"""
_FORM = """
add_error add_initial_prefix add_prefix as_* changed_data clean clean_* errors full_clean get_context get_user
get_initial_for_field has_changed has_error hidden_fields is_multipart is_valid media non_field_errors order_fields
render save save_m2m signup template_name* validate_* visible_fields
"""
_PYDANTIC = """
model_* settings_customise_sources construct copy dict from_orm json parse_file parse_obj parse_raw schema schema_json
update_forward_refs validate @property
"""
_LOGIN = "get_id is_active is_anonymous is_authenticated"
_CLIENT = "*_cookie delete get head open options patch post put resolve_redirect run_wsgi_app trace"

RULES = (
    Base(within("django.db.models django.contrib.gis.db.models", "Model"), calls=f"{_MODEL} {_USER}", registers=True),
    Base(within(_AUTH, "AbstractUser AbstractBaseUser PermissionsMixin"), calls=f"{_MODEL} {_USER}", registers=True),
    # Django makes a manager of the same class for each relation.
    Base(within(_MANAGERS, "Manager QuerySet"), calls=_MANAGER, registers=True),
    Base(within(_AUTH, "BaseUserManager UserManager"), calls=_MANAGER, registers=True),
    Base(within("django.db.models", "TextChoices IntegerChoices Choices"), calls="choices label* name* value*"),
    Base(within("django.forms django.forms.forms django.forms.models", "Form ModelForm BaseForm"), calls=_FORM),
    Base(within("pydantic pydantic.main pydantic.v1", "BaseModel RootModel BaseSettings"), calls=_PYDANTIC),
    Base("pydantic_settings.BaseSettings", calls=_PYDANTIC),
    Base("sqlmodel.SQLModel", calls=f"{_PYDANTIC} sqlmodel_update", registers=True),
    Base(within("sqlalchemy.orm", "DeclarativeBase MappedAsDataclass"), calls=_LOGIN, registers=True),
    Base(within("flask_login flask_login.mixins", "UserMixin AnonymousUserMixin"), calls=_LOGIN),
    Base(within("werkzeug werkzeug.test", "Client"), calls=_CLIENT),
    Base("threading.Thread", calls="daemon ident is_alive join name run start"),
    Base("json.JSONEncoder json.JSONDecoder", calls="decode default encode iterencode raw_decode"),
    Wrappers(
        "functools.wraps django.contrib.auth.decorators. django.views.decorators. django.db.transaction.atomic "
        "django.utils.decorators.method_decorator django.contrib.admin.views.decorators. flask_login.login_required "
        "asgiref.sync. tenacity.retry backoff.on_ cachetools.cached typing_extensions.deprecated warnings.deprecated"
    ),
    # These keep nothing of the class that they decorate.
    Models(f"dataclasses.dataclass functools.total_ordering {within('attr attrs', 's define frozen')}", Effect.PLAIN),
    call("attrgetter methodcaller", _takes_members, package=("operator.",)),
    string(_formats, starts=_WITH_BRACES, mentions=(".format", "Template(", "_string(")),
    subclass("*", _spells, mentions=_READERS),
    method("register", _spells, mentions=("admin",)),
    variable("*FIELD* *COLUMN* *ATTR* *DISPLAY*", _spells),
    method("__subclasses__", Uses(SUBCLASSES)),
)
