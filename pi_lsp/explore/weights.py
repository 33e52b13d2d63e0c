"""Written by `python -m benchmarks.fit --write`."""

SIGNALS = {
    "text": 1.89,
    "passage": 6.06,
    "symbols": 1.2,
    "defines": 1.73,
    "name": 3.65,
    "name_leads": 2.92,
    "folder": 6.99,
    "size": 3.75,
    "tested": 1.33,
    "name_in_edit": -1.34,
    "prose_name": 3.13,
    "prose_top_level": 1.87,
    "prose_in_edit": -3.43,
    "role_test": -6.59,
    "role_test_hinted": -1.01,
    "role_test_asked": 6.36,
    "role_docs": -6.32,
    "role_docs_hinted": -0.18,
    "role_docs_asked": 3.08,
    "role_config": -2.96,
    "role_config_hinted": 1.51,
    "role_config_asked": 2.76,
    "role_foreign": -5.44,
    "role_example": -1.74,
}

RELEVANCE = {
    "base": -4.29,
    "standing": 0.67,
    "leads": 1.44,
    "coverage": 1.27,
    "known": 4.0,
}
