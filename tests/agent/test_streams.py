"""A reply as it arrives: what is shown of it, and how a stream ends badly."""

import asyncio
import threading
from itertools import repeat

import pytest

from pi_lsp import limits
from pi_lsp.agent import Budget, Draft, tool
from pi_lsp.agent.draft import stable_prefix
from pi_lsp.errors import Refusal
from pi_lsp.markdown import make_safe
from pi_lsp.providers import mask, visible_text
from tests.support.editor import eventually
from tests.support.models import chat_at, run_with
from tests.support.services import Response, Stream, call, calls, chunk, says, streams
from tests.support.tokens import PRIVATE_KEY, TOKENS


class Screen:
    def __init__(self):
        self.text = ""
        self.draft = Draft(lambda text, messages: make_safe(mask(text)), self._show)

    def _show(self, text, replace):
        self.text = text if replace else self.text + text

    async def shows(self, text):
        await eventually(lambda: self.text == text)


async def test_words_show_before_the_reply_ends_and_a_note_is_taken_back(chat, services):
    def look() -> str:
        return "text"

    screen, gates = Screen(), [threading.Event() for _ in range(3)]
    note = streams("Let me look. ", gates[0], chunk(tool_calls=[call("look")]))
    services.chat(note, streams("<think>Hm.</think>It", gates[1], " is he", gates[2], "re."))
    running = asyncio.create_task(run_with(chat, tool(look), draft=screen.draft))
    for gate, text in zip(gates, ["Let me look.", "It", "It is"], strict=True):
        await screen.shows(text)
        gate.set()
    assert (await running).text == "It is here."


UNSAFE = [
    *(f"Use {token} here." for token in TOKENS),
    f"The key:\n{PRIVATE_KEY}is here.",
    "See ![a b](https://CANARY.invalid/p.png 'a title') here.",
    "See [a [b] c](command:CANARY) and <img alt='a b' src='//CANARY.invalid'> here.",
    "See ![a b][x] here.\n\n[x]: https://CANARY.invalid/p.png 'a title'\n",
]


@pytest.mark.parametrize("answer", UNSAFE, ids=range(len(UNSAFE)))
def test_no_border_between_chunks_lets_anything_through(answer):
    for end in range(len(answer) + 1):
        assert "CANARY" not in make_safe(mask(stable_prefix(visible_text(answer[:end]))))
    assert "here." in stable_prefix(answer + " ")


def test_what_is_shown_of_a_plain_answer_only_grows():
    answer = (
        "## Summary\n\nIt is `a < b` in x[0], see [the guide](docs/a.md).\n\n署名はここ 😀 ok\n"
    )
    shown = [make_safe(stable_prefix(answer[:end])) for end in range(len(answer) + 1)]
    assert shown == sorted(shown, key=len) and all(map(answer.startswith, shown))
    assert stable_prefix("署名はここ") == "署名はここ"


async def test_escapes_and_characters_that_are_split_between_chunks(chat, services):
    services.chat(
        streams(
            "A \x1b",
            "]52;x\x07 \ud83d",
            "\ude00 ",
            b'data: {"choices": [{"delta": {"content": "\xc3',
            b'\xa9"}}]}\n\n',
        )
    )
    assert (await run_with(chat)).text == "A ]52;x 😀 é"


async def test_a_server_that_ignores_stream_still_answers(chat, services):
    services.streams = False
    services.chat(calls(call("unknown")), says("It is here."))
    assert (await run_with(chat, draft=Screen().draft)).text == "It is here."
    assert services.chats[0].json["stream"]


@pytest.mark.slow
async def test_a_stream_that_breaks_off_is_asked_for_again(chat, services):
    services.chat(Stream([chunk("It is not ")]), says("It is here."))
    outcome = await run_with(chat_at(services, max_retries=1))
    assert (outcome.text, outcome.warnings) == ("It is here.", [])


@pytest.mark.slow
async def test_a_stream_times_out_by_its_silence_not_its_length(chat, services, pass_time):
    screen, gates = Screen(), [threading.Event() for _ in range(4)]
    services.chat(streams(*(piece for gate in gates for piece in ("so ", gate))))
    running = asyncio.create_task(run_with(chat, draft=screen.draft))
    for n, gate in enumerate(gates[:3], 1):
        await screen.shows(" ".join(["so"] * n))
        pass_time(100 * n)
        gate.set()
    await screen.shows("so so so so")
    pass_time(300 + 121)
    with pytest.raises(Refusal, match="fell silent"):
        await running
    assert await asyncio.to_thread(services.chats[0].hung_up.wait, 30)


@pytest.mark.parametrize(("overtime", "ending"), [(0, "timeout"), (600, "answered")])
@pytest.mark.slow
async def test_only_overtime_lets_a_model_write_on(chat, services, pass_time, overtime, ending):
    screen, gates = Screen(), [threading.Event(), threading.Event()]
    services.chat(streams("so ", gates[0], "slow ", gates[1], "it is."))
    running = asyncio.create_task(
        run_with(chat, budget=Budget(1, 100, overtime), draft=screen.draft)
    )
    await screen.shows("so")
    pass_time(80)
    gates[0].set()
    await screen.shows("so slow")
    pass_time(110)
    await asyncio.sleep(0.01)  # one turn of the loop, in which a deadline that has passed acts
    gates[1].set()
    outcome = await running
    assert (outcome.ending, outcome.text) == (ending, "so slow it is." if overtime else "so slow")


@pytest.mark.slow
async def test_cancelling_closes_the_stream(chat, services):
    screen = Screen()
    services.chat(streams("It is ", threading.Event()))
    running = asyncio.create_task(run_with(chat, draft=screen.draft))
    await screen.shows("It is")
    running.cancel()
    assert await asyncio.to_thread(services.chats[0].hung_up.wait, 30)


@pytest.mark.slow
async def test_an_endless_answer_is_cut_off(chat, services):
    services.chat(Stream(repeat(chunk("word " * 9000))))
    outcome = await run_with(chat)
    assert (len(outcome.text), outcome.ending) == (limits.REPLY_CHARS - 1, "length")
    assert await asyncio.to_thread(services.chats[0].hung_up.wait, 30)


@pytest.mark.parametrize("start", [b"data: ", b'{"choices": '])
@pytest.mark.slow
async def test_an_endless_event_or_body_is_refused(chat, services, start):
    services.chat(Stream(piece for it in ([start], repeat(b"x" * 2**20)) for piece in it))
    with pytest.raises(Refusal, match=f"{limits.REPLY_BYTES:,} bytes"):
        await run_with(chat)


@pytest.mark.slow
async def test_only_the_start_of_a_huge_error_is_read(chat, services):
    services.chat(Response("No. " * 2**22, 403))
    with pytest.raises(Refusal, match="403: No"):
        await run_with(chat)
    assert await asyncio.to_thread(services.chats[0].hung_up.wait, 30)
