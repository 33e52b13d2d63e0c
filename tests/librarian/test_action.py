"""The code action on import lines."""

import pytest

from tests.librarian.conftest import CONTEXT, SEARCH, libraries, library
from tests.support.repo import parse_files

pytestmark = pytest.mark.slow

TITLE = "Look up the docs"

# After ` => ` stands the library that a line offers. Every other line offers nothing.
IMPORTS = """
    -- src/shop/app.py --
    import httpx => httpx
    import numpy as np, os => numpy
        from fastapi.responses import JSONResponse  # why => fastapi
    from yaml import ( => PyYAML
    from google.cloud import storage => google.cloud.storage
    from celery import Celery => celery
    import os.path
    from __future__ import annotations
    from . import models
    from .models import User
    from shop.models import User
    import helpers
    # import httpx
    import duties are high
    -- web/app.tsx --
    import React, { useState } from 'react'; => react
    import type { Query } from "@tanstack/react-query/build" => @tanstack/react-query
    import { => lodash
      chunk,
    } from 'lodash/fp' => lodash
    import 'reflect-metadata' => reflect-metadata
    export * from "zod" => zod
    const express = require("express") => express
    const { z } = await import('npm:zod@3') => zod
    import fs from 'fs/promises'
    import test from 'node:test'
    import { a } from './a'
    import b from '@/b'
    // const x = require('express')
    const from = 'react'
    -- src/main.rs --
    use serde::{Deserialize, Serialize}; => serde
    pub(crate) use ::tokio_util::codec; => tokio_util
    extern crate rand; => rand
    use std::io;
    use crate::a::B;
    use Shape::*;
    mod local;
    use local::Thing;
    -- cmd/main.go --
    import "github.com/spf13/cobra" => github.com/spf13/cobra
    import (
        "net/http"
        yaml "gopkg.in/yaml.v3" => gopkg.in/yaml.v3
        "example.test/app/internal"
    )
    var hosts = []string{
        "github.com/not/an-import",
    }
    -- notes.md --
    import httpx
    """


async def test_it_is_offered_on_outside_imports_only(editor, repo):
    own = ["src/shop/__init__.py", "src/shop/celery.py", "helpers.py"]
    repo.write(dict.fromkeys(own, "") | {"go.mod": "module example.test/app\n"})
    session = await editor()
    for path, text in parse_files(IMPORTS).items():
        lines = [line.partition(" => ") for line in text.split("\n")]
        session.open(path, "\r\n".join(code for code, _, _ in lines))
        for number, (code, _, expected) in enumerate(lines, 1):
            action = (await session.actions(path, number)).get(TITLE)
            offered = action.command.arguments[0]["library"] if action else ""
            assert (code, offered) == (code, expected)


async def test_it_reads_the_version_of_the_files_own_package(editor, repo, services):
    repo.write("""
        -- requirements.txt --
        httpx==0.28.1
        -- old/requirements.txt --
        httpx==0.23.0
        -- old/app.py --
        from httpx import Client, Timeout as T
        """)
    services.route(SEARCH, libraries(library(versions=["0.28.1", "0.23.0"])))
    session = await editor()
    session.open("old/app.py")
    await session.choose((await session.actions("old/app.py", 1))[TITLE])
    assert services.to(CONTEXT)[0].query == {
        "libraryId": "/encode/httpx/0.23.0",
        "query": "How do I use Client, Timeout from httpx?",
        "type": "json",
    }
    assert "httpx.Client(timeout=10.0)" in (await session.run("pi.report"))["text"]


async def test_of_an_ignored_file_only_the_librarys_name_is_sent(editor, repo):
    repo.write({".gitignore": "local.py\n", "local.py": "from httpx.private import Hidden\n"})
    session = await editor()
    session.open("local.py")
    action = (await session.actions("local.py", 1))[TITLE]
    assert action.command.arguments[0]["query"] == "How do I use httpx?"
