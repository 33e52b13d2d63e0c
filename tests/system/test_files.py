"""Stamps, writes and the private channel, where the systems differ most."""

import os
import sys
import threading
from types import SimpleNamespace

import pytest

from pi_lsp import system
from pi_lsp.errors import Refusal
from pi_lsp.system import channel
from pi_lsp.text import FileEdit
from pi_lsp.workspace import Buffers, Workspace, apply_to_disk, create_file, stamp_of

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="only Windows has access lists")


def test_a_save_of_the_same_size_shows_where_ctime_is_the_creation_time():
    """Wine moves `st_ctime` on a write, as Windows does not."""
    before, after = (
        SimpleNamespace(st_size=5, st_ino=9, st_ctime_ns=1_000, st_mtime_ns=written)
        for written in (1_000, 2_000)
    )
    assert stamp_of(before) != stamp_of(after)


def test_a_file_is_replaced_once_its_reader_lets_go(tmp_path):
    (old := tmp_path / "old").write_text("old")
    (new := tmp_path / "new").write_text("new")
    with old.open() as reader:
        threading.Timer(0.05, reader.close).start()
        system.replace(new, old)
    assert old.read_text() == "new"


def test_a_page_is_made_on_a_disk_without_hard_links(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    create_file(tmp_path / "page.md", b"first")
    with pytest.raises(FileExistsError):
        create_file(tmp_path / "page.md", b"second")
    assert (tmp_path / "page.md").read_bytes() == b"first"


def test_two_new_names_for_one_file_make_nothing(repo):
    """On a disk that tells the cases apart, the same name twice stands in for them."""
    (probe := repo.root / "probe").touch()
    other = "NEW.py" if probe.with_name("PROBE").exists() else "new.py"
    edits = [FileEdit.create("new.py", "a"), FileEdit.create(other, "b")]
    with pytest.raises(Refusal, match="is made twice"):
        apply_to_disk(Workspace(repo.root, Buffers()), edits)
    assert sorted(os.listdir(repo.root)) == [".git", "probe"]


@pytest.fixture
async def address():
    async def greet(reader, writer):
        writer.write(b"hello\n")
        await reader.read()
        writer.close()

    address = await channel.listen(greet)
    yield address
    channel.discard(address)


async def test_a_client_finds_the_channel_by_its_notice(address, tmp_path):
    channel.publish(tmp_path / "notice", address)
    channel.renew(tmp_path / "notice")
    reader, writer = await channel.connect(channel.published(tmp_path / "notice"))
    assert await reader.readline() == b"hello\n"
    writer.close()


@on_windows
async def test_a_pipe_admits_only_its_user(address):
    import win32security

    _, writer = await channel.connect(address)
    parts = win32security.OWNER_SECURITY_INFORMATION | win32security.DACL_SECURITY_INFORMATION
    about = win32security.GetKernelObjectSecurity(writer.get_extra_info("pipe").handle, parts)
    writer.close()
    access = about.GetSecurityDescriptorDacl()
    entries = map(access.GetAce, range(access.GetAceCount()))
    admitted = [
        who for (kind, _), _, who in entries if kind == win32security.ACCESS_ALLOWED_ACE_TYPE
    ]
    assert admitted == [about.GetSecurityDescriptorOwner()]
