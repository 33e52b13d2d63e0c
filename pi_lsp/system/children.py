"""Starting a worker process that cannot outlive this one."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any

if sys.platform == "win32":
    import win32api
    import win32con
    import win32job

_PIPE_BYTES = 1 << 18


class ChildProcess:
    """A process with pipes for its input and output, out of the reach of Ctrl-C.

    Its first act must be `settle_in(lifeline, nice)`.
    """

    def __init__(self, command: Sequence[str], env: Mapping[str, str]) -> None:
        self.lifeline: int | None = None
        streams = subprocess.PIPE
        if sys.platform == "win32":
            flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
            self.process = subprocess.Popen(
                command,
                stdin=streams,
                stdout=streams,
                cwd=os.path.dirname(sys.executable),
                env=env,
                creationflags=flags,
            )
            self._job = _job_holding(self.process.pid)
        else:
            self.lifeline, self._held_end = os.pipe()
            try:
                self.process = subprocess.Popen(
                    command,
                    stdin=streams,
                    stdout=streams,
                    cwd="/",
                    env=env,
                    pass_fds=[self.lifeline],
                    pipesize=_PIPE_BYTES,
                    process_group=0,
                )
            except BaseException:
                os.close(self._held_end)
                raise
            finally:
                os.close(self.lifeline)

    def release(self) -> None:
        """Once it has ended."""
        if sys.platform == "win32":
            self._job.Close()
        else:
            os.close(self._held_end)


if sys.platform == "win32":

    def _job_holding(pid: int) -> Any:
        """Windows ends a job's processes when its last handle closes, however its owner ends."""
        job = win32job.CreateJobObject(None, "")
        kind = win32job.JobObjectExtendedLimitInformation
        limits = win32job.QueryInformationJobObject(job, kind)
        limits["BasicLimitInformation"]["LimitFlags"] = (
            win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            # A grammar's crash must not wait for Windows Error Reporting.
            | win32job.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
        )
        win32job.SetInformationJobObject(job, kind, limits)
        access = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
        win32job.AssignProcessToJobObject(job, win32api.OpenProcess(access, False, pid))
        return job
