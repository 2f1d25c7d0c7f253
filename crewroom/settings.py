"""One code path, two sizes: DATABASE_URL and REDIS_URL choose the database, channel layer and broker."""

import os
import warnings
from ipaddress import ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.utils.csp import CSP

from crewroom import data_folder
from crewroom.observing import logs
from crewroom.pooling import pool_options
from crewroom.sign_on_settings import passwords_in, sign_on_in
from workspace.errors import Problem

env = environ.Env()


def _number(name: str, usual: int) -> int:
    try:
        return int(env.str(name, "").strip() or usual)
    except ValueError:
        raise Problem(f"{name} should be a whole number, such as {usual}.") from None


# A wheel carries templates and static files inside the package; a checkout has them at its root.
_PACKAGE = Path(__file__).resolve().parent
ASSETS = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
DATA_DIR = data_folder.prepare(data_folder.locate())

DEBUG = False
ROLE = env.str("CREWROOM_ROLE", "")  # each production command sets it
SECRET_KEY = env.str("CREWROOM_SECRET_KEY", "") or data_folder.key(DATA_DIR / "secret.key")
ENCRYPTION_KEY, ENCRYPTION_KEY_FILE = env.str("CREWROOM_ENCRYPTION_KEY", ""), DATA_DIR / "encryption.key"
if not ENCRYPTION_KEY:
    data_folder.key(ENCRYPTION_KEY_FILE)

# Addresses

PUBLIC_URL = env.str("CREWROOM_PUBLIC_URL", "")
LOCAL_URL = env.str("CREWROOM_LOCAL_URL", "http://127.0.0.1:8420")
BASE_URL = PUBLIC_URL or LOCAL_URL
_host = urlsplit(BASE_URL).hostname or ""
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", f"[{_host}]" if ":" in _host else _host]
ALLOWED_HOSTS += env.str("CREWROOM_ALLOWED_HOSTS", "").replace(",", " ").split()
CSRF_TRUSTED_ORIGINS = [BASE_URL]
PRIVATE_HOSTS = [host.strip().lower() for host in env.list("CREWROOM_PRIVATE_HOSTS", default=[])]
APPEND_SLASH = False
_proxies = env.str("CREWROOM_TRUSTED_PROXIES", "").replace(",", " ").split()
TRUSTED_PROXIES = [ip_network(proxy, strict=False) for proxy in _proxies]
SECURE_HSTS_SECONDS = _number("CREWROOM_HSTS_SECONDS", 365 * 86400)  # sent only when a trusted proxy says HTTPS
DRAIN_SECONDS = _number("CREWROOM_DRAIN_SECONDS", 20)
DRAIN_DELAY_SECONDS = _number("CREWROOM_DRAIN_DELAY_SECONDS", 0)

SIRENE_URL = env.str("CREWROOM_SIRENE_URL", "") or "https://recherche-entreprises.api.gouv.fr"
RNE_URL = env.str("CREWROOM_RNE_URL", "") or "https://registre-national-entreprises.inpi.fr"
BODACC_URL = env.str("CREWROOM_BODACC_URL", "") or "https://bodacc-datadila.opendatasoft.com"
GELS_AVOIRS_URL = env.str("CREWROOM_GELS_AVOIRS_URL", "") or "https://gels-avoirs.dgtresor.gouv.fr"
SLACK_URL = env.str("CREWROOM_SLACK_URL", "") or "https://slack.com"
BRAVE_URL = env.str("CREWROOM_BRAVE_URL", "") or "https://api.search.brave.com"

# Django

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",  # also without a provider, so that every installation has the same tables
    "guardian",
    "django_cotton",
    "drf_spectacular",
    "workspace",
    "agents",
    "runs",
    "crewroom.web",
]
MIDDLEWARE = [
    "crewroom.downloads.GZipUnlessDownload",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "crewroom.web.assets.Files",
]
ROOT_URLCONF = "crewroom.urls"
TEMPLATES = [
    {
        "BACKEND": "crewroom.templating.Templates",
        "NAME": "django",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["crewroom.web.templatetags.crewroom", "django.templatetags.static"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
COTTON_DIR = "components"
COTTON_BASE_DIR = ASSETS
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
STORAGES = {"staticfiles": {"BACKEND": "crewroom.web.assets.Links"}}
WHITENOISE_USE_FINDERS = True
# Static files are small, so reading one whole before sending it costs nothing.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")
USE_I18N = False
TIME_ZONE = "UTC"
DATA_UPLOAD_MAX_MEMORY_SIZE = 4 * 1024 * 1024

LOGGING = logs.configuration(
    role=ROLE, form=env.str("CREWROOM_LOG_FORMAT", ""), level=env.str("CREWROOM_LOG_LEVEL", "")
)
METRICS_TOKEN = env.str("CREWROOM_METRICS_TOKEN", "").strip()

# Identity

AUTH_USER_MODEL = "workspace.User"
AUTHENTICATION_BACKENDS = [
    "crewroom.web.sessions.Accounts",
    "guardian.backends.ObjectPermissionBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
ANONYMOUS_USER_NAME = None
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_ADAPTER = "crewroom.web.sign_in_rules.SignInRules"
# Behind a proxy everyone has one address, so the tight limit is by account.
ACCOUNT_RATE_LIMITS = {"login": "120/m/ip", "login_failed": "60/m/ip,5/5m/key"}
ACCOUNT_LOGIN_TIMEOUT = 600  # to type the code in
MFA_ADAPTER = "crewroom.actions.two_factor.Sealing"
MFA_TOTP_ISSUER = f"Crewroom at {_host}" if PUBLIC_URL and ":" not in _host else "Crewroom"
MFA_TOTP_TOLERANCE = 1  # half a minute either way
MFA_RECOVERY_CODE_COUNT, MFA_RECOVERY_CODE_DIGITS = 10, 12
SIGN_ON, PASSWORDS = sign_on_in(os.environ), passwords_in(os.environ)
SOCIALACCOUNT_REQUESTS_TIMEOUT = 10
CSRF_FAILURE_VIEW = "crewroom.web.errors.stale_form"
LOGIN_URL = "/sign-in"
LOGIN_REDIRECT_URL = "/"

# Cookies ignore ports, so the usual names would clash with other local Django sites.
SESSION_ENGINE = "crewroom.web.sessions"
SESSION_COOKIE_NAME = "crewroom_session"
CSRF_COOKIE_NAME = "crewroom_csrf"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = BASE_URL.startswith("https:")
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
}

# Mail

MAILERS: dict[str, Any] = {}
SILENCED_SYSTEM_CHECKS = ["mail.W001"]  # having no mail server is fine
if env.str("EMAIL_URL", ""):
    _mail = env.email_url("EMAIL_URL")
    MAILERS["default"] = {
        "BACKEND": "django.core.mail.backends.smtp.EmailBackend",
        "OPTIONS": {
            "host": _mail["EMAIL_HOST"],
            "port": _mail["EMAIL_PORT"],
            "username": _mail["EMAIL_HOST_USER"],
            "password": _mail["EMAIL_HOST_PASSWORD"],
            "use_tls": _mail.get("EMAIL_USE_TLS", False),
            "use_ssl": _mail.get("EMAIL_USE_SSL", False),
            "timeout": 20,
        },
    }
DEFAULT_FROM_EMAIL = env.str("CREWROOM_MAIL_FROM", f"Crewroom <crewroom@{_host if '.' in _host else 'localhost'}>")

# REST

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["crewroom.api.authentication.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": [],  # authentication refuses by itself, and actions hold the rules
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "crewroom.api.errors.render_error",
}
SPECTACULAR_SETTINGS = {"TITLE": "Crewroom", "VERSION": "1", "OAS_VERSION": "3.1.0", "SCHEMA_PATH_PREFIX": "/v1"}
SPECTACULAR_SETTINGS["DEFAULT_GENERATOR_CLASS"] = "crewroom.api.document.Document"
TOKEN_REQUESTS_A_SECOND = _number("CREWROOM_TOKEN_REQUESTS_A_SECOND", 500)

# Storage and background work

# A lease lasts nine. Above 5, a healthy computer would show as unstable.
HEARTBEAT_SECONDS = min(max(_number("CREWROOM_HEARTBEAT_SECONDS", 5), 1), 5)

DATABASES: dict[str, Any]
if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db_url("DATABASE_URL") | {"CONN_HEALTH_CHECKS": True}}
    _idle_seconds = 6 * HEARTBEAT_SECONDS if ROLE in ("web", "worker") else 0  # a backup holds one open for long
    _size = _number("CREWROOM_DATABASE_CONNECTIONS", 20)
    _pool = pool_options(_size, idle_seconds=_idle_seconds, is_hasty=ROLE == "web")
    DATABASES["default"]["OPTIONS"] = {"connect_timeout": 5, **DATABASES["default"].get("OPTIONS", {}), "pool": _pool}
else:
    DATABASES = {
        "default": {
            "ENGINE": "crewroom.sqlite",
            "NAME": DATA_DIR / data_folder.DATABASE,
            # A transaction that reads and then writes would fail at once without IMMEDIATE, and not wait its turn.
            "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 20, "init_command": "PRAGMA journal_mode=WAL"},
        }
    }

S3_URL = env.str("CREWROOM_S3_URL", "")  # without one, files are in the data folder
S3_ACCESS_KEY, S3_SECRET_KEY = env.str("CREWROOM_S3_ACCESS_KEY", ""), env.str("CREWROOM_S3_SECRET_KEY", "")
S3_REGION = env.str("CREWROOM_S3_REGION", "") or "us-east-1"
BACKUP_BEFORE_UPGRADE = env.str("CREWROOM_BACKUP_BEFORE_UPGRADE", "").strip().lower() not in ("off", "false", "no", "0")

REDIS_URL = env.str("REDIS_URL", "")
REDIS_TIMEOUTS = {"socket_connect_timeout": 2, "socket_timeout": 5}
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_PUBLISH_RETRY = False  # a lost wake-up is redone by the sweeper; a request shouldn't wait for it
CELERY_WORKER_PREFETCH_MULTIPLIER = 0  # with a limit, a pool of threads stalls for seconds whenever it is reached
CACHES = {
    "default": {  # in which rate limits are counted
        "BACKEND": "crewroom.shared_counts.SharedCache" if ROLE else "crewroom.own_cache.OwnCache",
        "LOCATION": "counts",
        "OPTIONS": {"MAX_ENTRIES": 10_000},
    },
    "own": {"BACKEND": "crewroom.own_cache.OwnCache"},
}
CHANNEL_LAYERS: dict[str, Any]
if REDIS_URL:
    CHANNEL_LAYERS = {"default": {"BACKEND": "crewroom.redis_layer.RedisChannelLayer", "CONFIG": {"url": REDIS_URL}}}
    CELERY_BROKER_URL = REDIS_URL
    CELERY_BROKER_TRANSPORT_OPTIONS = REDIS_TIMEOUTS
else:
    CHANNEL_LAYERS = {"default": {"BACKEND": "crewroom.channel_layer.InProcessChannelLayer"}}
    CELERY_BROKER_URL = "memory://localhost/"
    CELERY_BROKER_TRANSPORT = "crewroom.broker:InProcessTransport"
