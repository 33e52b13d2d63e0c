"""Stack traces, error messages, locations and whole bug reports as queries."""

import json

import pytest

from pi_lsp import limits
from pi_lsp.explore.query.parse import parse_query
from tests.support.asking import Asker

KITCHEN = '''
    -- oven/heat.py --
    class Oven:
        def preheat(self, degrees):
            self.check(degrees)
            return degrees

        def check(self, degrees):
            if degrees > 300:
                raise ValueError(
                    f"Cannot heat the {self.name!r} to {degrees} degrees: "
                    "the thermostat would melt"
                )
    -- oven/models.py --
    def describe(oven):
        """The thermostat cannot heat to more degrees than it would melt at."""
        return oven.door_latch
    -- web/src/tray.ts --
    export class Tray {
      slide(depth: number) {
        throw new Error(`Tray ${this.id} is stuck at ${depth} cm`)
      }
    }
    -- timer/ring.go --
    package timer

    func (t *Timer) Ring(times int) error {
        return fmt.Errorf("bell %q is missing its clapper", t.name)
    }
    -- crates/fan/src/blade.rs --
    impl Blade {
        fn spin(&self) {
            panic!("blade {} hit the guard", self.id);
        }
    }
    -- src/main/java/org/kitchen/Scale.java --
    package org.kitchen;
    class Scale {
      int weigh(int grams) {
        throw new Overload("Load of " + grams + " exceeds the pan");
      }
    }
    -- lib/kitchen/mixer.rb --
    class Mixer
      def whisk!(speed)
        raise ArgumentError, "speed #{speed} splashes the walls"
      end
    end
    -- lua/kitchen/lamp.lua --
    local M = {}
    function M.dim(level)
      error(string.format("bulb cannot dim to %d percent", level))
    end
    -- native/valve.c --
    int valve_open(int turns) {
      assert(turns > 0);
      return turns;
    }
    -- tests/test_heat.py --
    def test_too_hot():
        assert error == "Cannot heat the 'grill' to 900 degrees: the thermostat would melt"
    -- docs/examples.md --
    # Example of an oven

    An example to preheat an oven, tested with degrees.
    -- .github/ISSUE_TEMPLATE/bug.md --
    ### Describe the bug
    ### Steps to reproduce
    ### Expected behavior
'''

PYTHON = """Traceback (most recent call last):
  File "/home/a/shop/models.py", line 2, in bake
    oven.preheat(900)
  File "/srv/.venv/lib/python3.12/site-packages/oven/heat.py", line 3, in preheat
    self.check(degrees)
  File "/srv/.venv/lib/python3.12/site-packages/oven/heat.py", line 7, in check
    if degrees > 300:
  File "/usr/lib/python3.12/decimal.py", line 9, in __gt__
    raise InvalidOperation
decimal.InvalidOperation"""

TRACES = {
    PYTHON: ("oven/heat.py", 7),
    f"""{PYTHON}

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "/srv/oven/models.py", line 3, in describe
    return oven.door_latch
ValueError: Tray 7 is stuck at 12 cm""": ("oven/heat.py", 7),
    PYTHON.replace("/", "\\").replace("\n", "\r\n"): ("oven/heat.py", 7),
    PYTHON.replace("\n", " "): ("oven/heat.py", 7),
    "shop/test_a.py:4: in test_a\n    bake()\noven/heat.py:3: in preheat\nE   Boom": (
        "oven/heat.py",
        3,
    ),
    """TypeError: x is not a function
    at helper (/app/node_modules/other/tray.js:3:1)
    at async Tray.slide (file:///ci/work/web/src/tray.ts:3:11)
    at main (/app/index.js:1:1)""": ("web/src/tray.ts", 3),
    "slide@http://localhost:5173/web/src/tray.ts:3:11\n@http://localhost/a.js:1:1": (
        "web/src/tray.ts",
        3,
    ),
    """panic: oh no

goroutine 1 [running]:
runtime.gopanic({0x1, 0x2})
\t/usr/local/go/src/runtime/panic.go:783 +0x132
example.com/kitchen/timer.(*Timer).Ring(0xc000, 0x3)
\t/go/pkg/mod/example.com/kitchen@v1.2.0/timer/ring.go:4 +0x7d4
main.main()
\t/app/main.go:9 +0x1b""": ("timer/ring.go", 4),
    """thread 'main' panicked at src/main.rs:4:8:
   0: core::panicking::panic_fmt
             at /rustc/4d91/library/core/src/panicking.rs:75:14
   1: fan::blade::Blade::spin::{{closure}}
             at /home/a/.cargo/registry/src/index-1/fan-0.3.1/src/blade.rs:3:9""": (
        "crates/fan/src/blade.rs",
        3,
    ),
    "thread 'main' panicked at crates/fan/src/blade.rs:3:9:\nboom": ("crates/fan/src/blade.rs", 3),
    """java.lang.RuntimeException: wrapped
\tat com.shop.Scale.run(Scale.java:2)
Caused by: java.lang.ArithmeticException: / by zero
\tat java.base/java.lang.Math.floorDiv(Math.java:1)
\tat org.kitchen.Scale.lambda$weigh$0(Scale.java:4)
\t... 3 more""": ("src/main/java/org/kitchen/Scale.java", 4),
    """/gems/kitchen-1.0.2/lib/kitchen/mixer.rb:3:in 'block in Mixer#whisk!': boom (RuntimeError)
\tfrom /app/main.rb:2:in `<main>'""": ("lib/kitchen/mixer.rb", 3),
    """stack traceback:
\t[C]: in function 'error'
\t...im/lazy/kitchen.nvim/lua/kitchen/lamp.lua:3: in function 'callback'
\t/home/a/init.lua:9: in main chunk""": ("lua/kitchen/lamp.lua", 3),
    """#0  0x00007f in __GI_abort () at ./stdlib/abort.c:79
#1  0x000055 in valve_open (turns=0) at /build/deps/native/valve.c:2
#2  0x000055 in main () at /build/main.c:8""": ("native/valve.c", 2),
    "    #0 0x55d1 in valve_open /src/native/valve.c:3:7": ("native/valve.c", 3),
    "==12==    at 0x4005: valve_open (valve.c:3)": ("native/valve.c", 3),
    "app: valve.c:2: int valve_open(int): Assertion `turns > 0' failed.": ("native/valve.c", 2),
    "0x000055 in valve_open (turns=0) at valve.c:2": ("native/valve.c", 2),
    "1   libvalve.dylib  0x0102 valve_open + 44 (valve.c:3)": ("native/valve.c", 3),
    PYTHON.replace('"/', '\x1b[35m"/').replace('.py"', '.py"\x1b[0m'): ("oven/heat.py", 7),
    json.dumps({"level": "error", "stack": PYTHON}): ("oven/heat.py", 7),
    f"What is wrong with my oven here\n{PYTHON}\nIt was fine before.": ("oven/heat.py", 7),
    "│ /srv/oven/heat.py:3 in preheat │\n│ /srv/oven/heat.py:7 in check │": ("oven/heat.py", 7),
    """Current thread 0x7f (most recent call first):
  File "/srv/oven/heat.py", line 7 in check
  File "/srv/oven/heat.py", line 3 in preheat""": ("oven/heat.py", 7),
    "    at Tray.slide (http://localhost:5173/src/tray.ts?t=17:3:11)": ("web/src/tray.ts", 3),
    "    at s (C:\\Program Files (x86)\\My App\\web\\src\\tray.ts:3:11)": ("web/src/tray.ts", 3),
    "\t/a/lua/kitchen/lamp.lua:3: in function '_dim'": ("lua/kitchen/lamp.lua", 3),
}


@pytest.fixture
def ask(repo):
    return Asker.of(repo, KITCHEN)


def first(ask, query):
    ranking = ask(query)
    place, hit = ranking.places[0], ranking.hits[0]
    assert (hit.path, hit.line) == (place.path, place.line)
    return place.path, place.line


def test_a_trace_leads_to_its_innermost_frame_in_the_repository(ask):
    assert {trace: first(ask, trace) for trace in TRACES} == TRACES
    assert all(parse_query(trace).is_output for trace in TRACES if "Traceback" in trace)
    assert parse_query(PYTHON + "\nValueError: too hot").title != PYTHON.partition("\n")[0]
    places = ask(PYTHON).places
    assert [(it.symbol, it.line) for it in places[:2]] == [("Oven.check", 7), ("Oven.preheat", 3)]
    assert places[0].tier == "high"
    titled = f"Preheating fails for hot ovens\nIt was fine before.\n{PYTHON}"
    assert ask(titled).places[0].tier == "probable"


def test_a_frame_whose_lines_have_moved_leads_to_its_function(ask):
    moved = {
        PYTHON.replace("line 7", "line 2"): ("oven/heat.py", 7),  # by the line that it quotes
        'File "/x/oven/heat.py", line 480, in check': ("oven/heat.py", 6),
        "\tat org.kitchen.Scale.weigh(Scale.java:88)": ("src/main/java/org/kitchen/Scale.java", 3),
        "    at Tray.slide (/app/node_modules/web/dist/tray.js:912:4)": ("web/src/tray.ts", 2),
        "#3  0x00007f in valve_open () from /usr/lib/libvalve.so": ("native/valve.c", 1),
        "/usr/lib/libvalve.so(valve_open+0x1c)[0x7f12]": ("native/valve.c", 1),
        "   1: core::panic\n   2: fan::blade::Blade::spin": (
            "crates/fan/src/blade.rs",
            2,
        ),
    }
    assert {trace: first(ask, trace) for trace in moved} == moved
    assert all(parse_query(trace).frames for trace in moved)


def test_another_programs_file_with_the_same_name_is_no_frame(ask):
    ranking = ask(
        'File "/home/a/shop/models.py", line 3, in bake\n'
        '  File "/v/site-packages/requests/models.py", line 2, in json\nValueError: no oven'
    )
    assert not any("in the trace" in hit.why for hit in ranking.hits)
    assert "requests/models.py:2, in the installed package requests" in ranking.warnings[0]
    assert ask(PYTHON.partition('  File "/usr')[0]).warnings == []


def test_an_error_message_leads_to_its_format_string(ask):
    messages = {
        "ValueError: Cannot heat the 'grill' to 900 degrees: the thermostat would melt": (
            "oven/heat.py",
            10,
        ),
        "Error: Tray 7 is stuck at 12 cm": ("web/src/tray.ts", 3),
        '2025/03/11 14:02:37 ERROR bell "front door" is missing its clapper': ("timer/ring.go", 4),
        "blade 3 hit the guard": ("crates/fan/src/blade.rs", 3),
        "org.kitchen.Overload: Load of 9000 exceeds the pan": (
            "src/main/java/org/kitchen/Scale.java",
            4,
        ),
        "FAIL example test\nArgumentError: speed 11 splashes the walls": (
            "lib/kitchen/mixer.rb",
            3,
        ),
        "E5108: Error executing lua: bulb cannot dim to 3 percent": ("lua/kitchen/lamp.lua", 3),
    }
    assert {message: first(ask, message) for message in messages} == messages


def test_a_message_may_quote_a_word_or_have_only_two(repo):
    checks = """
        -- size.lua --
        function check_rows(rows)
          error(string.format("Invalid type for 'rows': %s", rows))
        end
        function check_columns(rows)
          error(string.format("Invalid type for 'cols': %s", rows))
          error("Duplicate name: " .. rows)
        end
    """
    ask = Asker.of(repo, checks)
    assert first(ask, "Error: Invalid type for 'cols': rows") == ("size.lua", 5)
    assert first(ask, "Duplicate name: top") == ("size.lua", 6)


def test_a_location_leads_to_its_line_and_an_identifier_to_one_that_has_it(ask):
    expected = {
        "oven/heat.py:4": ("oven/heat.py", 4),
        "why does heat.py:7:12 compare": ("oven/heat.py", 7),
        "C:\\work\\oven\\heat.py:3": ("oven/heat.py", 3),
        "Explain `check` at `oven/heat.py:8-11`": ("oven/heat.py", 8),
        "https://example.com/a/b/blob/main/oven/heat.py#L4": ("oven/heat.py", 4),
        "oven/heat.py:9999": ("oven/heat.py", 11),
        "door_latch": ("oven/models.py", 3),
    }
    assert {query: first(ask, query) for query in expected} == expected


REPORT = """Oven preheat returns the wrong degrees
<!-- Please give an example, and say what you tested. -->
### Describe the bug
For example, I tested it as the documentation says, in my own `models.py`.
### Steps to reproduce
```python
tray.slide(3)
```
### Expected behavior
It is warm.
 - OS: Linux
"""


@pytest.mark.parametrize("saved", [REPORT, "\ufeff\n" + REPORT.replace("\n", "\r\n\r\n")])
def test_a_bug_report_is_weighed_title_first_and_asks_for_no_role(ask, saved):
    ranking = ask(saved)
    assert ranking.places[0].symbol == "Oven.preheat"
    assert not any("ISSUE_TEMPLATE" in hit.path for hit in ranking.hits[:5])
    assert ranking.warnings == []
    words = parse_query(saved).words
    assert words["preheat"] > words["warm"] > words["slide"]
    assert not {"Linux", "reproduce", "give"} & set(words)


def test_a_reports_debug_log_does_not_lead_to_the_logging(ask):
    log = "DEBUG|fan|crates/fan/src/blade.rs:3: blade 3 hit the guard\n"
    assert ask(REPORT + log) == ask(REPORT)
    assert first(ask, log * 4) == ("crates/fan/src/blade.rs", 3)


@pytest.mark.slow
def test_a_paste_comes_on_stdin_up_to_the_limit(repo, cli):
    repo.write(KITCHEN)
    log = "INFO all is well\n" * 5_000 + PYTHON
    place = cli.json("explore", stdin=log)["places"][0]
    assert (place["path"], place["line"]) == ("oven/heat.py", 7)
    refused = cli("explore", "-", stdin="x" * (limits.PASTE_CHARS + 1))
    assert refused.code and "100,000" in refused.err
