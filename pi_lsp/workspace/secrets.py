"""The files that hold keys, by name. They never reach the index or a model."""

import re

_FLAGS = re.IGNORECASE | re.VERBOSE
_NAME = re.compile(
    r"""(?:
        \.env[^/]* | [^/]*\.env
      | id_(?:rsa|dsa|ecdsa|ed25519)(?:_[^/.]*)?(?:\.(?:bak|old|orig))?
      | [^/]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfstate\.backup|tfvars)
      | [._]netrc | \.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|vault-token)
      | \.?credentials(?:\.(?:json|toml|ya?ml))? | \.?secrets?\.(?:json|toml|ya?ml)
      | (?:service[-_]account|client_secret)[^/]*\.json
    )\Z""",
    _FLAGS,
)
_PLACE = re.compile(
    r"/(?: \.(?:ssh|gnupg|aws|kube)/ | (?:\.docker/config\.json | pi-lsp/config\.toml)\Z )", _FLAGS
)


def is_secret(path: str) -> bool:
    return bool(_NAME.match(path, path.rfind("/") + 1) or _PLACE.search("/" + path))
