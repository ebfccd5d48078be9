"""Settings, from the environment. docs/admin.md lists the variables."""

import zlib
from importlib.util import find_spec
from pathlib import Path

from annotator import environment

MIYAR_HOME = environment.private_folder("MIYAR_HOME", "~/.miyar")
MIYAR_CRAWL_ALLOW = environment.words("MIYAR_CRAWL_ALLOW")
MIYAR_CRAWL_ONLY = environment.words("MIYAR_CRAWL_ONLY")
MIYAR_CRAWL_DELAY = environment.seconds("MIYAR_CRAWL_DELAY", 1.0)

DEBUG = environment.flag("MIYAR_DEBUG")
SECRET_KEY = environment.secret("MIYAR_SECRET_KEY", kept_in=MIYAR_HOME / "secret-key")

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
MIYAR_URL = ""
if _public := environment.address("MIYAR_URL"):
    MIYAR_URL = _public.geturl()
    ALLOWED_HOSTS.append(str(_public.hostname))
    CSRF_TRUSTED_ORIGINS = [MIYAR_URL]
# Miyar speaks plain HTTP, so an https address means that a proxy stands in front of it.
MIYAR_PROXIES = environment.count("MIYAR_PROXIES", int(MIYAR_URL.startswith("https:")))
if _public and _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = _public.netloc
    SECURE_REDIRECT_EXEMPT = [r"^health/$"]
    # Short of the year that browsers' preload lists ask for, so nobody can list the name uninvited.
    SECURE_HSTS_SECONDS = 180 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "annotator",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "annotator.web.middleware.protective_headers",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "annotator.web.middleware.LimitUploads",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "annotator.web.middleware.ExplainRefusals",
]
ROOT_URLCONF = "annotator.web.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "annotator.web.tags",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "annotator.web.forms.Renderer"

DATABASES = {
    "default": environment.postgresql("DATABASE_URL")
    or {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": MIYAR_HOME / "miyar.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            # The usual cache of 2 MB holds too few of these pages for a large study's summaries.
            "init_command": (
                "PRAGMA page_size=16384; PRAGMA cache_size=-8000; PRAGMA journal_mode=WAL; "
                "PRAGMA journal_size_limit=32000000"
            ),
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "annotator.User"
AUTHENTICATION_BACKENDS = ["annotator.web.sessions.Backend"]
SESSION_ENGINE = "annotator.web.sessions"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "annotator.web.accounts.LongEnough", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"

LANGUAGE_CODE = "en"
LANGUAGES = [("ar", "العربية"), ("en", "English")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LANGUAGE_COOKIE_SAMESITE = "Lax"
LOCALE_PATHS = [Path(__file__).parent / "locale"]
FORMAT_MODULE_PATH = "annotator.locale"
TIME_ZONE = environment.time_zone("MIYAR_TIME_ZONE")

MEDIA_ROOT = MIYAR_HOME / "files"
STORAGES = {
    "default": environment.s3("MIYAR_S3")
    or {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
# django-ninja's own copy of Swagger UI, found without the cost of importing the library.
_ninja = Path(find_spec("ninja").origin)  # type: ignore[union-attr, arg-type]
STATICFILES_DIRS = [_ninja.parent / "static"]
# The address changes with the files, or with django-ninja's version, so no browser keeps old ones.
_static = [_ninja, *sorted((Path(__file__).parent / "static").rglob("*"))]
_contents = (path.read_bytes() for path in _static if path.is_file())
STATIC_URL = f"/static/{zlib.crc32(b''.join(_contents)):08x}/"
# Served straight from the package, so there is no collectstatic step.
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 365 * 24 * 3600
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000
DATA_UPLOAD_MAX_NUMBER_FILES = 500
# A table is read into memory anyway, so a trip through the disk would only cost time.
FILE_UPLOAD_MAX_MEMORY_SIZE = 100 * 10**6
FILE_UPLOAD_HANDLERS = ["annotator.web.uploads.InMemory", "annotator.web.uploads.OnDisk"]

CELERY_BROKER_URL = (
    environment.broker("CELERY_BROKER_URL") or f"sqla+sqlite:///{MIYAR_HOME / 'broker.sqlite3'}"
)
if CELERY_BROKER_URL.startswith("redis"):
    # A request that queues a job must not hang on a broker that has gone.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 10}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
# A worker holds no job in reserve that an idle one could run. Lost messages are sent again.
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}},
}
