"""Secrets of every well-known shape, each holding the word CANARY."""

# Joined here, so that no scanner takes this file for a leak.
TOKENS = [
    start + "CANARY0" * repeats
    for start, repeats in {
        "sk-": 6,
        "sk-or-v1-": 9,
        "sk-ant-api03-": 9,
        "sk-proj-": 9,
        "sk_live_": 4,
        "ghp_": 5,
        "github_pat_": 9,
        "glpat-": 3,
        "AKIA00": 2,
        "AIza": 5,
        "xoxb-1-": 3,
        "hf_": 5,
        "npm_": 5,
        "ctx7sk-": 4,
        "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.": 4,
        "Bearer ": 5,
        "aws_secret_access_key = 00000": 5,
    }.items()
] + ["postgres://app:CANARY0@db/main"]
PRIVATE_KEY = "-----{} RSA PRIVATE KEY-----\n".join(["", f"{'CANARY00' * 8}\nCANARY==\n", ""])
PRIVATE_KEY = PRIVATE_KEY.format("BEGIN", "END")
