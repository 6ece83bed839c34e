"""What Python's distributions are imported as, and what is known of those that act unseen."""

import re
from typing import Final

from aftershock.languages.common.project.packages import Ecosystem
from aftershock.languages.python.project.packages import read

_MODULES: Final = {
    "attrs": "attr",
    "beautifulsoup4": "bs4",
    "biopython": "bio",
    "django-cors-headers": "corsheaders",
    "django-filter": "django_filters",
    "djangorestframework": "rest_framework",
    "djangorestframework-simplejwt": "rest_framework_simplejwt",
    "dnspython": "dns",
    "google-api-python-client": "googleapiclient",
    "google-auth": "google.oauth2",
    "grpcio": "grpc",
    "matplotlib": "mpl_toolkits pylab",
    "mysqlclient": "mysqldb",
    "opencv": "cv2",
    "pillow": "pil",
    "protobuf": "google.protobuf",
    "pycryptodome": "crypto",
    "pycryptodomex": "cryptodome",
    "pymongo": "bson gridfs",
    "pymupdf": "fitz",
    "pywin32": "win32api win32com win32con",
    "scikit-image": "skimage",
    "scikit-learn": "sklearn",
    "setuptools": "pkg_resources",
    "websocket-client": "websocket",
}
"""Where the name does not tell."""
_AFFIXES: Final = re.compile(r"^(types-)?(python3?-|django-|py-?)?|(-?python|-?py|-binary|-headless|-stubs|-sdk)+$")


def _modules(name: str) -> set[str]:
    names = {name, name.removeprefix("types-"), _AFFIXES.sub("", name)}
    known = {module for each in names for module in _MODULES.get(each, "").split()}
    return known | {each.replace("-", joint) for each in names for joint in ("_", ".", "") if each}


_DRIVERS: Final = r"psycopg.* | asyncpg | pg8000 | mysql.* | pymysql | aiomysql | aiosqlite | pyodbc | oracledb"
_FOUNDATIONS: Final = """
aiohttp | anyio | certifi | cryptography | grpcio | httpx | numpy | protobuf | pydantic | requests | typing-extensions
| urllib3
"""
_SELF_CONTAINED: Final = rf"""{_FOUNDATIONS} | {_DRIVERS} | types-.* | .*-stubs
| alembic | arrow | attrs | babel | bcrypt | beautifulsoup4 | black | bleach | boto3 | celery | click | colorama
| coverage | django | djangorestframework | fastapi | flake8 | flask | freezegun | gevent | gunicorn | humanize | isort
| itsdangerous | jinja2 | lxml | markdown | markupsafe | marshmallow | mypy | openpyxl | orjson | packaging | pandas
| pillow | pygments | pyjwt | pytest(-(cov|django|mock|xdist|asyncio))? | python-(dateutil|dotenv|slugify) | pytz
| pyyaml | redis | rich | ruff | setuptools | six | sqlalchemy | tabulate | tenacity | toml.* | tqdm | typer | tzdata
| uvicorn | werkzeug | whitenoise
"""
"""Those that need none of the foundations, or for which `brings` and `loads` tell which."""

ECOSYSTEM = Ecosystem(
    read=read,
    modules=_modules,
    separator=".",
    tools=r"django.* | pytest.* | .*-pytest | nose2? | coverage | setuptools | gevent | eventlet | tzdata",
    stubs=r"types-.*|.*-stubs",
    brings={
        r"django": r"asgiref | sqlparse",
        r"alembic | sqlmodel | flask-sqlalchemy": r"sqlalchemy",
        r"flask | quart": r"werkzeug | jinja2 | itsdangerous | click | markupsafe | blinker",
        r"fastapi": r"starlette | pydantic | anyio",
        r"pydantic": r"typing-extensions | annotated-types",
        r"jinja2": r"markupsafe",
        r"requests": r"urllib3 | certifi | idna | charset-normalizer",
        r"httpx": r"certifi | idna | httpcore | anyio",
        r"boto3": r"botocore | urllib3 | python-dateutil",
        r"celery": r"kombu | click",
        r"pandas | scipy | matplotlib | scikit-.* | xarray": r"numpy",
        r"pandas | matplotlib": r"python-dateutil",
        r"scikit-.*": r"scipy",
        r"authlib | paramiko | pyopenssl": r"cryptography",
    },
    may_bring={rf"(?!({_SELF_CONTAINED})$).*": _FOUNDATIONS},
    loads={
        r"django": rf"{_DRIVERS} | pytz | jinja2 | pillow | redis | argon2-cffi | bcrypt",
        r"sqlalchemy | peewee | tortoise-orm | databases": _DRIVERS,
        r"fastapi | starlette": r"httpx | jinja2 | python-multipart | itsdangerous",
        r"pydantic | sqlmodel": r"pydantic | email-validator | python-dotenv",
        r"celery | rq | huey": r"redis",
        r"pandas": r"pytz | pyarrow | openpyxl",
        r"beautifulsoup4": r"lxml | html5lib",
        r"pyjwt | python-jose | passlib": r"cryptography | bcrypt",
        r"typer": r"click | rich",
        r"grpcio | google-.*": r"protobuf",
    },
    settings=r"(.*/)?([^/]*(settings|conf(ig|test)?)[^/]*\.py | settings/[^/]+\.py | (pytest|logging|alembic)\.ini)",
)
