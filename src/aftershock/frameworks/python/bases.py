"""The outside base classes and class decorators whose members are all known, so that any other is certainly missing.

A list errs towards too many names: it joins those of related classes and of several versions. `f()` is the result of
a call, as in `Base = declarative_base()`.
"""

from collections.abc import Iterator
from typing import Final

from aftershock.frameworks.rules import Base, within
from aftershock.languages.common.syntax.behaviour import ClassBody, Constructor, Fields, Lineage
from aftershock.languages.python.library import OF_ENUM, OF_INT, OF_STR
from aftershock.languages.python.records import Field, described, is_field, ordered, specifier
from aftershock.model.facts import Parameter


def _attrs_fields(body: ClassBody) -> Iterator[Field]:
    for decorator in (it for it in body.decorators if it.name.startswith(("attr.", "attrs."))):
        calls = {name: specifier(it, "field", "ib", "attrib", "attr") for name, it in body.variables.items()}
        is_modern = not decorator.name.endswith((".s", ".attrs", ".attributes"))
        all_annotated = all(body.variables[name].annotation for name in calls if calls[name])
        by_annotation = decorator.keywords.get("auto_attribs", str(is_modern and all_annotated)) == "True"
        decorators = {it.name for each in body.methods.values() for it in each}
        for name, variable in body.variables.items():
            if (call := calls[name]) or (by_annotation and is_field(name, variable)):
                alias = call.keywords.get("alias", "").strip("\"'") if call else ""
                it = described(
                    alias or name.lstrip("_"), variable, call, by_keyword=decorator.keywords.get("kw_only") == "True"
                )
                yield name, it and Parameter(it.name, it.passing, it.optional or f"{name}.default" in decorators)


def _attrs_constructor(lineage: Lineage, manifests: str) -> Constructor | None:
    is_computed = any({"these", "field_transformer"} & it.keywords.keys() for body in lineage for it in body.decorators)
    return None if is_computed else ordered(lineage, _attrs_fields)


_QUOTED: Final = r"""\W{0,20}(?:\w+\W{1,20})?["']{}["']"""
DECLARATIVE: Final = Fields(
    is_stored=True,
    added_by=rf"(?:backref|setattr){_QUOTED}",
    looked_up_by=r"""[rR]elationship\(\s*["']{}["']|\bMapped\[[^=\n]{0,80}\b{}\b"""
    r"""|["']{}["'][^=\n]{0,20}= Relationship\(""",
)
_DJANGO_FIELDS: Final = Fields(
    is_stored=True,
    derived=("{}_id", "get_{}_display", "get_next_by_{}", "get_previous_by_{}"),
    added_by=rf"(?:related_name|to_attr|add_to_class|contribute_to_class|setattr){_QUOTED}|class (?i:{{}})\(",
)

_MODEL: Final = """
DoesNotExist MultipleObjectsReturned NotUpdated Meta adelete arefresh_from_db asave check clean clean_fields
date_error_message delete from_db full_clean get_constraints get_deferred_fields id objects pk prepare_database_save
refresh_from_db save save_base serializable_value unique_error_message validate_constraints validate_unique
*_set *_ptr *_ptr_id get_*_order set_*_order get_*_in_order _*
"""
_USER: Final = """
EMAIL_FIELD REQUIRED_FIELDS USERNAME_FIELD *check_password date_joined email email_user first_name *get_*_permissions
get_email_field_name get_full_name get_*_by_date_joined get_session_auth_* get_short_name get_username groups
*has_module_perms *has_perm *has_perms has_usable_password is_active is_anonymous is_authenticated is_staff is_superuser
last_login last_name natural_key normalize_username password set_password set_unusable_password user_permissions
username username_validator backend
"""
_CHOICES: Final = f"choices do_not_call_in_templates label labels names values {OF_ENUM} {OF_STR} {OF_INT}"
_FORM: Final = """
Meta add_error add_initial_prefix add_prefix as_div as_p as_table as_ul auto_id base_fields bound_field_class
changed_data clean cleaned_data data declared_fields default_renderer empty_permitted error_class errors field_order
fields files full_clean get_context get_initial_for_field has_changed has_error hidden_fields initial instance is_bound
is_multipart is_valid label_suffix media non_field_errors order_fields prefix render renderer save save_m2m
template_name template_name_* use_required_attribute validate_constraints validate_unique visible_fields _*
"""
_VIEW: Final = """
args as_view dispatch head http_method_names http_method_not_allowed kwargs options request setup view_is_async _*
"""
_GENERIC_VIEW: Final = """
allow_empty content_type context_object_name delete extra_context fields form_class form_invalid form_valid get
get_allow_empty get_context_data get_context_object_name get_form get_form_class get_form_kwargs get_initial get_object
get_ordering get_paginate_by get_paginate_orphans get_paginator get_prefix get_queryset get_redirect_url get_slug_field
get_success_url get_template_names initial model object object_list ordering page_kwarg paginate_by paginate_orphans
paginate_queryset paginator_class patch pattern_name permanent pk_url_kwarg post prefix put query_pk_and_slug
query_string queryset render_to_response response_class slug_field slug_url_kwarg success_url template_engine
template_name template_name_field template_name_suffix url
"""
_ACCESS: Final = """
dispatch get_login_url get_permission_denied_message get_permission_required get_redirect_field_name get_test_func
handle_no_permission has_permission login_url permission_denied_message permission_required raise_exception
redirect_field_name test_func
"""
_COMMAND: Final = """
add_arguments add_base_argument base_stealth_options check check_migrations create_parser execute get_check_kwargs
get_version handle help missing_args_message output_transaction print_help requires_* run_from_argv stderr stdout
stealth_options style suppressed_base_arguments _*
"""
_QUERY_SET: Final = """
aaggregate abulk_* acontains acount acreate adelete aearliest aexists aexplain afirst aget aget_or_create aggregate
ain_bulk aiterator alast alatest alias all annotate as_manager aupdate aupdate_or_create bulk_create bulk_update
complex_filter contains count create dates datetimes db defer delete difference distinct earliest exclude exists explain
extra filter first get get_or_create in_bulk intersection iterator last latest model none only order_by ordered
prefetch_related query raw resolve_expression reverse select_for_update select_related union update update_or_create
using values values_list _*
"""
_MANAGER: Final = """
auto_created check contribute_to_class creation_counter db_manager deconstruct from_queryset get_queryset name
use_in_migrations instance core_filters add remove clear set
"""
_GENERIC_VIEWS: Final = "TemplateView RedirectView DetailView ListView FormView CreateView UpdateView DeleteView"
_GENERIC: Final = " ".join(f"django.views.generic{it}" for it in ("", ".base", ".detail", ".list", ".edit"))

RULES = (
    Base(
        within("attr attrs", "s attrs attributes dataclass define frozen mutable"),
        has="",
        fields=Fields(_attrs_constructor),
    ),
    Base(within("django.db.models django.contrib.gis.db.models", "Model"), has=_MODEL, fields=_DJANGO_FIELDS),
    Base(
        within(
            "django.contrib.auth.models django.contrib.auth.base_user", "AbstractUser AbstractBaseUser PermissionsMixin"
        ),
        has=_MODEL + _USER,
        fields=_DJANGO_FIELDS,
    ),
    Base(within("django.db.models", "TextChoices IntegerChoices Choices"), has=_CHOICES, fields=Fields()),
    Base(within("django.db.models django.db.models.query", "QuerySet"), has=_QUERY_SET),
    Base(within("django.db.models django.db.models.manager", "Manager"), has=_QUERY_SET + _MANAGER),
    Base(within("django.forms django.forms.forms django.forms.models", "Form ModelForm"), has=_FORM),
    Base(within(f"django.views {_GENERIC}", "View"), has=_VIEW),
    Base(within(_GENERIC, _GENERIC_VIEWS), has=_VIEW + _GENERIC_VIEW),
    Base(
        within(
            "django.contrib.auth.mixins", "AccessMixin LoginRequiredMixin PermissionRequiredMixin UserPassesTestMixin"
        ),
        has=_ACCESS,
    ),
    Base(within("django.core.management django.core.management.base", "BaseCommand"), has=_COMMAND),
    Base(
        within(
            "sqlalchemy.orm sqlalchemy.ext.declarative",
            "DeclarativeBase DeclarativeBaseNoMeta declarative_base() as_declarative registry().generate_base()",
        ),
        has="metadata registry type_annotation_map _sa_*",
        fields=DECLARATIVE,
    ),
    Base("sqlalchemy.ext.asyncio.AsyncAttrs", has="awaitable_attrs"),
    Base("flask_sqlalchemy.SQLAlchemy().Model", has="metadata query query_class registry _sa_*", fields=DECLARATIVE),
    Base(
        "flask_login.UserMixin flask_login.mixins.UserMixin",
        has="get_id is_active is_anonymous is_authenticated",
    ),
    Base(
        within("flask.views", "View MethodView"),
        has="as_view decorators dispatch_request init_every_request methods provide_automatic_options",
    ),
)
