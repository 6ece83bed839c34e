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

ECOSYSTEM = Ecosystem(
    read=read,
    modules=_modules,
    separator=".",
    tools=r"django.* | pytest.* | .*-pytest | nose2? | coverage | setuptools | gevent | eventlet | tzdata",
    stubs=r"types-.*|.*-stubs",
    loads={
        r"django": rf"{_DRIVERS} | asgiref | sqlparse | pytz | jinja2 | pillow | redis | argon2-cffi | bcrypt",
        r"sqlalchemy | peewee | tortoise-orm | databases": _DRIVERS,
        r"alembic | sqlmodel": r"sqlalchemy | pydantic",
        r"flask | quart": r"werkzeug | jinja2 | itsdangerous | click | markupsafe | blinker",
        r"fastapi | starlette": r"starlette | pydantic | anyio | httpx | jinja2 | python-multipart | itsdangerous",
        r"pydantic": r"typing-extensions | email-validator | annotated-types | python-dotenv",
        r"jinja2": r"markupsafe",
        r"requests | httpx": r"urllib3 | certifi | idna | charset-normalizer | chardet | httpcore | anyio",
        r"boto3": r"botocore | urllib3 | python-dateutil",
        r"celery | rq | huey": r"kombu | redis",
        r"pandas | scipy | matplotlib | scikit-.* | torch | xarray": r"numpy | scipy",
        r"pandas": r"python-dateutil | pytz | pyarrow | openpyxl",
        r"beautifulsoup4": r"lxml | html5lib | soupsieve",
        r"pyjwt | authlib | paramiko | pyopenssl | python-jose | passlib": r"cryptography | bcrypt",
        r"typer": r"click | rich",
        r"grpcio | google-.*": r"protobuf",
    },
    settings=r"(.*/)?([^/]*(settings|conf(ig|test)?)[^/]*\.py | settings/[^/]+\.py | (pytest|logging|alembic)\.ini)",
)
