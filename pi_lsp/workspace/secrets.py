"""The files that hold keys, by name. They never reach the index or a model.

Every listed path is tested, so each pattern fails fast on an ordinary name. All are in lower case.
"""

import re

# An editor's or a person's copy of a secret file is as secret.
_END = r"(?:\.(?:bak|backup|old|orig|save|sw[op]|tmp|\d+)|~|\#|[ ]copy)*\Z"
_STAGE = r"(?:local|dev|development|test|staging|stage|prod|production)"
_DATA = r"(?:json[c5]?|toml|ya?ml|ini|cfg|conf|properties|csv|tsv|txt|xml|plist|db|enc)"

_NAME = re.compile(
    rf"""[.\#]?(?:
        \.env.* | id_(?:rsa|dsa|ecdsa|ed25519)(?:_[^.]*)? | [._]netrc | kubeconfig
      | \.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|vault-token)
      | \.(?:dev\.vars|my\.cnf|s3cfg|boto)
      | (?:secrets?|credentials) (?:[-_.]{_STAGE})?
      | secret(?:[-_.]{_STAGE})?\.(?:json|toml|ya?ml|txt)
      | (?:service[-_]account|client_secret).*\.json
    ){_END}""",
    re.VERBOSE | re.DOTALL,
)
_SUFFIX = re.compile(
    rf"""\.(?:
        env(?:\.{_STAGE})? | pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|secrets?
      | tfstate.* | tfvars(?:\.json)?
    ){_END}""",
    re.VERBOSE | re.DOTALL,
)
_DATA_FILE = re.compile(rf"(?<![a-z])(?:secrets|credentials|accesskeys)(?:[-_.].*)?\.{_DATA}{_END}")
_PLACE = re.compile(r"/\.(?:ssh|gnupg|aws|kube)/|/\.docker/config\.json\Z|/pi-lsp/config\.toml\Z")


def is_secret(path: str) -> bool:
    """Source code and prose about secrets, such as `secrets.py` and `secrets.md`, are none."""
    path = "/" + path.lower().replace("\\", "/")
    name = path.rpartition("/")[2]
    is_suspect = "secrets" in name or "credentials" in name or "accesskeys" in name
    if is_suspect and _DATA_FILE.search(name):
        return True
    return bool(_NAME.match(name) or _SUFFIX.search(name) or _PLACE.search(path))
