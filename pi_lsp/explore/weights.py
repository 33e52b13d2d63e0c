"""Written by `python -m benchmarks.fit --write`."""

SIGNALS = {
    "text": 1.99,
    "passage": 5.15,
    "symbols": 1.07,
    "defines": 1.65,
    "mentions": 1.39,
    "name": 3.65,
    "name_leads": 2.82,
    "folder": 6.82,
    "code_size": 0.4,
    "name_in_edit": -1.26,
    "prose_name": 1.41,
    "prose_top_level": 2.22,
    "prose_in_edit": -3.66,
    "role_test": -7.23,
    "role_test_hinted": -0.96,
    "role_test_asked": 5.93,
    "role_docs": -6.12,
    "role_docs_hinted": -0.22,
    "role_docs_asked": 3.08,
    "role_config": -3.19,
    "role_config_hinted": 1.12,
    "role_config_asked": 2.12,
    "role_aside": -5.23,
}

RELEVANCE = {
    "base": -0.32,
    "standing": 0.68,
    "leads": 1.44,
    "coverage": 1.45,
}
