import os
import time

import pytest

from pi_lsp.cache import Cache, code_version


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache", code_version("search"))


def test_a_version_follows_its_sources_and_is_loud_about_a_missing_one():
    assert len({code_version("search"), code_version("text"), code_version("text", also="2")}) == 3
    with pytest.raises(FileNotFoundError, match="pi_lsp/moved"):
        code_version("search", "moved")


@pytest.mark.parametrize("data", [b"", b"content"])
def test_an_entry_is_read_by_its_own_version_only(cache, data):
    assert cache.read("a") is None
    cache.write("a", data)
    other = Cache(cache.folder, code_version("text"))
    assert (cache.read("a"), cache.names(), other.read("a"), other.names()) == (
        data,
        ["a"],
        None,
        [],
    )
    other.prune()
    assert cache.names() == []


def test_any_damage_is_a_miss(cache):
    cache.write("a", b"content")
    whole = cache.location("a").read_bytes()
    cut = [whole[:end] for end in range(len(whole))]
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(19)]
    for damaged in cut + flipped:
        cache.location("a").write_bytes(damaged)
        assert (cache.read("a"), cache.names()) == (None, [])


def test_an_old_entry_expires(cache):
    cache.write("old", b"1")
    cache.write("new", b"2")
    os.utime(cache.location("old"), (time.time() - 7200,) * 2)
    assert (cache.read("old"), cache.read("old", max_age=3600)) == (b"1", None)
    cache.prune(max_age=3600)
    assert cache.names() == ["new"]
