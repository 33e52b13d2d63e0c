"""Which files are kept back by their names."""

import pytest

from pi_lsp.workspace import is_secret

SECRET = """
    secrets .secrets secret secrets.prod.yaml secrets-dev.json SECRETS.TXT .secrets.local
    secrets.ini app.secrets.json db-credentials.yml credentials credentials.csv
    credentials.yml.enc api.secret terraform.tfvars.json prod.auto.tfvars terraform.tfstate.backup
    terraform.tfstate.1700000000.backup .env .env.local prod.env app.env.production .env~ #.env#
    ..env.swp .secrets.yaml.swp server.key.bak id_rsa id_ed25519.old alice_accessKeys.csv
    .dev.vars .ssh/config .aws/config
"""
PUBLIC = """
    secrets.py secrets.ts secrets.go secrets_test.go credentials.rs secrets.md secrets.tf secret.c
    test_secrets.py secrets/__init__.py credentials.test.js secretary.json main.tf id_rsa.pub
    environment.yml vite-env.d.ts next.env.ts keys.py secret_scanning.md terraform/state.go
"""


@pytest.mark.parametrize("name", SECRET.split())
def test_a_file_of_keys_is_secret(name):
    assert is_secret(name)
    assert is_secret(f"deploy/{name}")


@pytest.mark.parametrize("name", PUBLIC.split())
def test_source_about_keys_is_not(name):
    assert not is_secret(name)
