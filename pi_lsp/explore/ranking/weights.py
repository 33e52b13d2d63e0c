"""Written by `python -m benchmarks.fit --write`."""

SIGNALS = {
    "text": 1.97,
    "passage": 5.77,
    "symbols": 1.15,
    "defines": 1.8,
    "name": 3.58,
    "name_leads": 2.99,
    "folder": 7.44,
    "code_size": 0.35,
    "code_depth": -2.38,
    "name_in_edit": -1.4,
    "prose_name": 2.25,
    "prose_top_level": 1.49,
    "role_test": -7.2,
    "role_test_hinted": -1.21,
    "role_test_asked": 6.19,
    "role_docs": -6.43,
    "role_docs_hinted": -1.58,
    "role_docs_asked": 2.51,
    "role_config": -4.99,
    "role_config_hinted": 0.86,
    "role_config_asked": 1.19,
    "role_aside": -6.26,
}

RELEVANCE = {
    "base": -0.23,
    "standing": 0.69,
    "leads": 1.34,
    "coverage": 1.42,
}
