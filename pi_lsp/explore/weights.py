"""Written by `python -m benchmarks.fit --write`."""

SIGNALS = {
    "text": 1.97,
    "passage": 5.84,
    "symbols": 1.13,
    "defines": 1.79,
    "name": 3.66,
    "name_leads": 3.0,
    "folder": 7.39,
    "code_size": 0.35,
    "code_depth": -2.43,
    "name_in_edit": -1.44,
    "prose_name": 2.21,
    "prose_top_level": 1.47,
    "role_test": -7.22,
    "role_test_hinted": -1.22,
    "role_test_asked": 6.47,
    "role_docs": -6.43,
    "role_docs_hinted": -1.57,
    "role_docs_asked": 2.6,
    "role_config": -5.0,
    "role_config_hinted": 0.88,
    "role_config_asked": 1.23,
    "role_aside": -6.28,
}

RELEVANCE = {
    "base": -0.31,
    "standing": 0.67,
    "leads": 1.43,
    "coverage": 1.43,
}
