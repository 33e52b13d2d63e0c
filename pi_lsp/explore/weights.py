"""Written by `python -m benchmarks.fit --write`."""

SIGNALS = {
    "text": 2.03,
    "passage": 5.26,
    "symbols": 1.11,
    "defines": 1.61,
    "mentions": 1.43,
    "name": 3.66,
    "name_leads": 2.84,
    "folder": 6.79,
    "code_size": 0.42,
    "name_in_edit": -1.21,
    "prose_name": 1.45,
    "prose_top_level": 2.21,
    "prose_in_edit": -3.66,
    "role_test": -7.31,
    "role_test_hinted": -0.98,
    "role_test_asked": 5.96,
    "role_docs": -6.16,
    "role_docs_hinted": -0.2,
    "role_docs_asked": 3.11,
    "role_config": -3.23,
    "role_config_hinted": 1.16,
    "role_config_asked": 2.15,
    "role_foreign": -5.21,
    "role_example": -1.81,
}

RELEVANCE = {
    "base": -0.35,
    "standing": 0.66,
    "leads": 1.5,
    "coverage": 1.42,
}
