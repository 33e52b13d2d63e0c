"""A channel between two processes that only their own user can open.

It is a Unix socket in a private folder, or on Windows a named pipe with an access list. A `notice`
is the file through which a client learns its address.
"""

import asyncio
import os
import socket
import sys
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
Accept = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]

_LINE_LIMIT = 256 * 1024 * 1024

if sys.platform == "win32":
    import pywintypes
    import win32api
    import win32con
    import win32file
    import win32security

    _PIPES = r"\\.\pipe\pi-lsp-"
    _servers: dict[str, Any] = {}

    async def listen(accept: Accept) -> str:
        """Serve from now on, and give the address. Raises OSError."""
        address = _PIPES + os.urandom(16).hex()
        loop: Any = asyncio.get_running_loop()
        [server] = await loop.start_serving_pipe(
            lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader(_LINE_LIMIT), accept), address
        )
        try:
            await asyncio.to_thread(_admit_only_this_user, address)
        except pywintypes.error as error:
            server.close()
            raise OSError(f"Cannot make {address} private: {error}") from error
        _servers[address] = server
        return address

    async def connect(address: str) -> Streams:
        """Raises ConnectionRefusedError if the server has gone."""
        loop: Any = asyncio.get_running_loop()
        reader = asyncio.StreamReader(_LINE_LIMIT)
        try:
            pipe, protocol = await loop.create_pipe_connection(
                lambda: asyncio.StreamReaderProtocol(reader), address
            )
        except FileNotFoundError as error:
            raise ConnectionRefusedError(address) from error
        # Anyone may take the name of a pipe whose server was killed.
        if _owner_of(pipe.get_extra_info("pipe").handle) != _this_user():
            pipe.close()
            raise PermissionError(f"{address} is another user's")
        return reader, asyncio.StreamWriter(pipe, protocol, reader, loop)

    def publish(notice: Path, address: str) -> None:
        notice.write_text(address, "ascii")

    def renew(notice: Path) -> None:
        """Set its modification time to now."""
        os.utime(notice)

    def published(notice: Path) -> str | None:
        """None if the address is not to be trusted. Raises OSError if the notice is stale."""
        address = notice.read_text("ascii", "replace")
        return address if address.startswith(_PIPES) else None

    def discard(address: str) -> None:
        """A pipe goes with its process."""

    def _this_user() -> Any:
        token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32con.TOKEN_QUERY)
        return win32security.GetTokenInformation(token, win32security.TokenUser)[0]

    def _admit_only_this_user(address: str) -> None:
        """By default everyone may open a pipe to read, from other machines too."""
        access, user = win32security.ACL(), _this_user()
        network = win32security.CreateWellKnownSid(win32security.WinNetworkSid)
        access.AddAccessDeniedAce(win32security.ACL_REVISION, win32con.GENERIC_ALL, network)
        access.AddAccessAllowedAce(win32security.ACL_REVISION, win32con.GENERIC_ALL, user)
        descriptor = win32security.SECURITY_DESCRIPTOR()
        descriptor.SetSecurityDescriptorOwner(user, False)
        descriptor.SetSecurityDescriptorDacl(True, access, False)
        parts = win32security.OWNER_SECURITY_INFORMATION | win32security.DACL_SECURITY_INFORMATION
        rights = win32con.WRITE_DAC | win32con.WRITE_OWNER
        pipe = win32file.CreateFile(address, rights, 0, None, win32con.OPEN_EXISTING, 0, None)
        try:
            win32security.SetKernelObjectSecurity(pipe, parts, descriptor)
        finally:
            pipe.Close()

    def _owner_of(handle: int) -> Any:
        with suppress(pywintypes.error):
            return win32security.GetKernelObjectSecurity(
                handle, win32security.OWNER_SECURITY_INFORMATION
            ).GetSecurityDescriptorOwner()
        return None

else:
    _LONGEST_FOLDER = 80  # leaves room for our part within the 104 bytes of a socket's path

    async def listen(accept: Accept) -> str:
        address, bound = await asyncio.to_thread(_private_socket)
        await asyncio.start_unix_server(accept, sock=bound, limit=_LINE_LIMIT)
        return address

    async def connect(address: str) -> Streams:
        return await asyncio.open_unix_connection(address, limit=_LINE_LIMIT)

    def publish(notice: Path, address: str) -> None:
        notice.symlink_to(address)

    def renew(notice: Path) -> None:
        os.utime(notice, follow_symlinks=False)

    def published(notice: Path) -> str | None:
        return str(notice.readlink()) if notice.stat().st_uid == os.getuid() else None

    def discard(address: str) -> None:
        with suppress(OSError):
            os.unlink(address)
        with suppress(OSError):
            os.rmdir(os.path.dirname(address))

    def _private_socket() -> tuple[str, socket.socket]:
        """Of mode 600, in a new folder of mode 700."""
        is_short = len(tempfile.gettempdirb()) <= _LONGEST_FOLDER
        folder = tempfile.mkdtemp(prefix="pi-lsp-", dir=None if is_short else "/tmp")
        address, bound = f"{folder}/socket", socket.socket(socket.AF_UNIX)
        bound.bind(address)
        os.chmod(address, 0o600)
        return address, bound
