"""The several names of one library: in an import, in a manifest, and in prose."""

import re

PYTHON_PACKAGES = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cairo": "pycairo",
    "corsheaders": "django-cors-headers",
    "Crypto": "pycryptodome",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "discord": "discord.py",
    "dns": "dnspython",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "fitz": "PyMuPDF",
    "gi": "PyGObject",
    "git": "GitPython",
    "github": "PyGithub",
    "google.protobuf": "protobuf",
    "googleapiclient": "google-api-python-client",
    "grpc": "grpcio",
    "jose": "python-jose",
    "jwt": "PyJWT",
    "markdown_it": "markdown-it-py",
    "mpl_toolkits": "matplotlib",
    "MySQLdb": "mysqlclient",
    "nacl": "PyNaCl",
    "OpenSSL": "pyOpenSSL",
    "PIL": "pillow",
    "pkg_resources": "setuptools",
    "pptx": "python-pptx",
    "re2": "google-re2",
    "rest_framework": "djangorestframework",
    "serial": "pyserial",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "telegram": "python-telegram-bot",
    "usb": "pyusb",
    "websocket": "websocket-client",
    "win32api": "pywin32",
    "wx": "wxPython",
    "yaml": "PyYAML",
    "zmq": "pyzmq",
}
"""Well-known modules whose package has another name."""

_WITH_VERSION = re.compile(r"(\S.*?)(?:\s*(?:@|==)\s*|\s+)[vV]?(\d\S*)")
_PYTHON_FORMS = ("python-{}", "{}-python", "py{}", "{}-py", "{}-binary", "{}-headless")


def name_key(name: str) -> str:
    """A name for comparing: in lower case, with `-` for every separator."""
    return re.sub(r"[-_. ]+", "-", name.strip().lower())


def short_name(name: str) -> str:
    """What people call it: `gin` for github.com/gin-gonic/gin, `next` for Next.js."""
    last = re.sub(r"[/.]v\d+$", "", name.strip()).rpartition("/")[2]
    return re.sub(r"(?<=\w\w)-?js$", "", name_key(last))


def split_version(library: str) -> tuple[str, str | None]:
    """The name and the version in `next@15`, `httpx==0.27` or `react 18`."""
    written = _WITH_VERSION.fullmatch(library.strip())
    return (written[1], written[2]) if written else (library.strip(), None)


def python_forms(module: str) -> list[str]:
    """The keys that a module's package may have, likeliest first."""
    parts = module.split(".")
    prefixes = [".".join(parts[:length]) for length in range(len(parts), 0, -1)]
    known = {name_key(name): package for name, package in PYTHON_PACKAGES.items()}
    names = [name_key(it) for name in prefixes for it in (name, known.get(name_key(name), name))]
    return [*names, *(form.format(name) for name in names for form in _PYTHON_FORMS)]
