from tests.support.asking import Asker

FILES = """
    -- lib/client.ex --
    defmodule Client do
      # Makes a request, and returns the request's reply.
      def request(url), do: url
      def request!(url), do: url
    end
    -- lib/pool.dart --
    class Pool {
      final int size;
      /// Makes a Pool.
      Pool(this.size);
    }
    -- lib/retry.py --
    def backoff(): "Waits before a retry, as the fingerprint of an error says."
    -- tests/test_pins.py --
    def fingerprint(): ...
    def retry(): ...
"""


def test_a_bare_name_leads_to_the_definition_that_is_spelled_so(repo):
    ask = Asker.of(repo, FILES)
    for name, expected in {
        "request!": ("lib/client.ex", 4),
        "request": ("lib/client.ex", 3),
        "Pool": ("lib/pool.dart", 1),
        "fingerprint": ("tests/test_pins.py", 1),
        "retry": ("lib/retry.py", 1),
    }.items():
        ranking = ask(name)
        assert (ranking.hits[0].path, ranking.hits[0].line) == expected, name
        assert (ranking.places[0].path, ranking.places[0].line) == expected, name
    assert ask.paths("fingerprint", directory="lib") == ["lib/retry.py"]
