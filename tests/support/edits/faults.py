"""Makes edit cases by combining faults, each with the result that a careful person would expect.

A sample is a file whose lines are marked: " " both old and new, "-" old, "+" new, "." neither.
One tab is one level. A case is built from depths and words, never by matching text.
"""

import itertools
import random
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

SAMPLES = [
    (path, [(line[0], line[1:]) if line else (".", "") for line in body.split("\n")[:-1]])
    for path, body in re.findall(
        r"^== (\S+)\n((?:(?!== ).*\n)*)",
        Path(__file__).with_name("samples.txt").read_text("utf-8").replace("~\n", "\n"),
        re.MULTILINE,
    )
]
COMMENTS = {".py": "#", ".yaml": "#", ".sh": "#", "": "#", ".lua": "--", ".md": "-"}
PLAIN_WORDS = 'the "café" isn\'t open - allow 10 kg'


@dataclass
class Line:
    mark: str
    depth: int
    asked: str
    found: str
    """`asked` and `found` are the text in the request and in the file."""


@dataclass
class Draft:
    path: str
    lines: list[Line]
    rng: random.Random
    unit: str
    asked_unit: str
    shift: int = 0
    bare: bool = False
    numbers: str = ""
    numbers_in_new: bool = False
    ending: str = "\n"
    asked_ending: str = "\n"
    odd_ending: bool = False
    bom: str = ""
    final: str = "\n"
    last: str = "\n"
    refused: bool = False
    twins: list[int] = field(default_factory=list)

    @property
    def old(self):
        return [line for line in self.lines if line.mark in " -"]

    @property
    def floor(self):
        return min(line.depth for line in self.lines if line.mark != "." and line.asked.strip())

    def removed(self):
        """A line that the edit removes, whose form therefore does not show in the result."""
        lines = [line for line in self.old if line.mark == "-" and line.asked.strip()]
        require(lines)
        return self.rng.choice(lines)

    def add_comment(self, asked=PLAIN_WORDS, found=PLAIN_WORDS):
        line = self.removed()
        mark = COMMENTS.get(Path(self.path).suffix, "//")
        at = next(n for n, other in enumerate(self.lines) if other is line)
        self.lines.insert(at, Line("-", line.depth, f"{mark} {asked}", f"{mark} {found}"))


class DoesNotFit(Exception):
    """The fault cannot be made in this sample, or not beside the others."""


def require(condition):
    if not condition:
        raise DoesNotFit


def tabs_as_spaces(d):
    require(d.unit == d.asked_unit == "\t")
    d.asked_unit = " " * d.rng.choice([2, 4, 8])


def spaces_as_tabs(d):
    require(d.unit == d.asked_unit != "\t")
    d.asked_unit = "\t"


def indent_width(d):
    require(d.unit == d.asked_unit != "\t")
    d.asked_unit = "  " if d.unit == "    " else "    "


def dedented(d):
    require(d.floor > 0 and not d.shift and not d.bare)
    d.shift = -d.floor


def under_indented(d):
    require(d.floor > 1 and not d.shift)
    d.shift = -1


def over_indented(d):
    require(not d.shift)
    d.shift = 1


def first_line_bare(d):
    """What follows a bare line must show its own depth, or nobody could tell what was meant."""
    require(d.old[0].depth + d.shift > 0 and d.shift > -d.floor and not d.numbers)
    require(not d.shift or (len(d.old) > 2 and d.old[0].depth))
    d.bare = True


def line_numbers(d):
    require(not d.bare and not d.numbers)
    d.numbers = d.rng.choice(["{}: ", "{} | ", "{:6}\t", "{:6}→", "{}:", "{:3}| "])


def line_numbers_both(d):
    line_numbers(d)
    d.numbers_in_new = True


def crlf(d):
    d.ending = "\r\n"


def crlf_in_request(d):
    d.asked_ending = "\r\n"


def mixed_endings(d):
    require(d.lines[0].mark == ".")
    d.odd_ending = True


def bom(d):
    d.bom = "\ufeff"


def no_final_newline(d):
    d.final = ""


def blank_lines_at_end(d):
    d.lines += [Line(".", 0, "", ""), Line(".", 0, "", "")]


def odd_characters(d):
    d.lines.insert(0, Line(".", 0, "", "# a\x85b\u2028c\x0cd 🌱"))


def deletion(d):
    d.lines = [replace(x, mark=x.mark.replace(" ", "-")) for x in d.lines if x.mark != "+"]
    d.last = "\n"


def special_characters(d):
    added = [line for line in d.lines if line.mark == "+" and line.asked.endswith((")", ";"))]
    require(added)
    added[0].asked = added[0].found = r'note("$& $$ \1 \g<0> \\n")'


def trailing_space_in_file(d):
    require(len(d.old) > 1)
    d.removed().found += d.rng.choice([" ", "\t", "  "])


def trailing_space_in_old(d):
    d.removed().asked += d.rng.choice([" ", "\t", "  "])


def blank_line_spaces(d):
    blanks = [line for line in d.old if not line.asked]
    require(blanks)
    blanks[0].asked = d.asked_unit * 2


def inner_spaces(d):
    line = d.removed()
    require(re.match(r"""[^"'`]*\S \S""", line.found))
    line.found = line.found.replace(" ", "    ", 1)


def quotes_in_file(d):
    d.add_comment(found=PLAIN_WORDS.replace('"café"', "“café”").replace("'", "’"))


def quotes_in_old(d):
    d.add_comment(asked=PLAIN_WORDS.replace('"café"', "“café”").replace("'", "’"))


def dashes_and_nbsp(d):
    d.add_comment(found=PLAIN_WORDS.replace("-", "—").replace("0 k", "0\xa0k"))


def nfd_in_file(d):
    d.add_comment(found=PLAIN_WORDS.replace("é", "e\u0301"))


def near_twin(d):
    d.twins.append(-1)


def deeper_twin(d):
    """Only the indentation tells the two apart, so the request must have it right."""
    require(d.unit == d.asked_unit and not d.shift and not (d.bare and len(d.old) == 1))
    require(d.old[0].depth or len(d.old) > 1)
    d.twins.append(1)


def refuse_ambiguous(d):
    d.twins.append(0)
    d.refused = True


def refuse_changed_token(d):
    line = d.rng.choice([line for line in d.old if line.asked.strip()])
    token = d.rng.choice(list(re.finditer(r"\w+|[<>=*+]+|\S", line.asked)))
    changed = d.rng.choice([token[0] + "2", "q" + token[0]]) if token[0][0].isalnum() else "%%"
    line.asked = line.asked[: token.start()] + changed + line.asked[token.end() :]
    d.refused = True


def refuse_cut_word(d):
    line = d.old[-1]
    require(re.search(r"\w\w$", line.asked))
    line.asked = line.asked[:-1]
    d.refused = True


def refuse_spaces_in_string(d):
    lines = [line for line in d.old if re.search(r'"\w+ \w+.*"', line.found)]
    require(lines)
    lines[0].found = re.sub(r'("\w+) ', r"\1   ", lines[0].found, count=1)
    d.refused = True


def refuse_unseen_line(d):
    require(len(d.old) > 1 and 1 not in d.twins)
    at = next(n for n, line in enumerate(d.lines) if line is d.old[1])
    d.lines.insert(at, Line(".", d.old[1].depth, "", "audit()"))
    d.refused = True


def refuse_nesting(d):
    """The last line is asked for at the depth of the one before it."""
    lines = [line for line in d.old if line.asked.strip()]
    require(len(lines) > 2 and lines[-1].depth < lines[-2].depth)
    lines[-1].asked = d.asked_unit * (lines[-2].depth - lines[-1].depth) + lines[-1].asked
    d.refused = True


FAULTS = [
    *(deletion, tabs_as_spaces, spaces_as_tabs, indent_width, dedented, under_indented),
    *(over_indented, crlf, crlf_in_request, mixed_endings, bom, no_final_newline),
    *(blank_lines_at_end, odd_characters, special_characters, quotes_in_file, quotes_in_old),
    *(dashes_and_nbsp, nfd_in_file, inner_spaces, trailing_space_in_file, trailing_space_in_old),
    *(blank_line_spaces, first_line_bare, line_numbers, line_numbers_both, near_twin, deeper_twin),
    *(refuse_ambiguous, refuse_changed_token, refuse_cut_word, refuse_spaces_in_string),
    *(refuse_unseen_line, refuse_nesting),
]


def cases(size, tries, seed):
    """For each combination of `size` faults, up to `tries` cases on random samples."""
    rng = random.Random(seed)
    for faults in itertools.combinations(FAULTS, size):
        if sum(fault.__name__.startswith("refuse") for fault in faults) > 1:
            continue
        for _ in range(tries):
            draft = _draft(rng)
            try:
                for fault in faults:
                    fault(draft)
                require(not _is_undecidable(draft))
            except DoesNotFit:
                continue
            yield {"kind": "+".join(fault.__name__ for fault in faults), **_case(draft)}


def _is_undecidable(d):
    """Width and depth can cancel out. Then a wider hanging indent may well be meant as written."""
    cancel = all(d.asked_unit * (x.depth + d.shift) == d.unit * x.depth for x in d.old)
    hangs = any(line.mark == "+" and line.asked.endswith("(") for line in d.lines)
    return cancel and hangs and d.asked_unit != d.unit


def _draft(rng):
    path, marked = rng.choice(SAMPLES)
    lines = [Line(m, text.count("\t"), text.strip("\t"), text.strip("\t")) for m, text in marked]
    units = {".go": ["\t"], "": ["\t"], ".yaml": ["  ", "    "]}
    unit = rng.choice(units.get(Path(path).suffix, ["\t", "  ", "    "]))
    return Draft(path, lines, rng, unit, unit, last=rng.choice(["", "\n"]))


def _case(d):
    for extra in d.twins:
        twin = [Line(".", line.depth + max(extra, 0), "", line.found) for line in d.old]
        if extra < 0:
            twin[0].found = re.sub(r"\w+", r"\g<0>_other", twin[0].found, count=1)
        heads = [Line(".", depth, "", "spare:") for depth in range(twin[0].depth)]
        d.lines += [Line(".", 0, "", ""), *heads, *twin]
    return {
        "path": d.path,
        "text": _file(d, ". -"),
        "old": _request(d, " -", d.numbers),
        "new": _request(d, " +", d.numbers if d.numbers_in_new else ""),
        "expect": None if d.refused else _file(d, ". +"),
    }


def _file(d, marks):
    lines = [line for line in d.lines if line.mark in marks]
    texts = [d.unit * line.depth + line.found if line.found else "" for line in lines]
    endings = [d.ending] * len(lines)
    if d.odd_ending:
        endings[0] = "\n" if d.ending == "\r\n" else "\r\n"
    # When the last line is deleted, the line before it keeps its ending.
    is_deleted = d.lines[-1].mark not in marks and not any(x.mark in " +" for x in d.lines)
    if not d.final and not is_deleted:
        endings[-1] = ""
    return d.bom + "".join(map(str.__add__, texts, endings))


def _request(d, marks, numbers):
    first = next(n for n, line in enumerate(d.lines) if line.mark != ".") + 1
    texts = []
    for n, line in enumerate(line for line in d.lines if line.mark in marks):
        text = line.asked if marks == " -" or line.asked.strip() else ""
        if text.strip() and not (d.bare and n == 0):
            text = d.asked_unit * (line.depth + d.shift) + text
        texts.append(numbers.format(first + n) + text)
    return ("\n".join(texts) + d.last).replace("\n", d.asked_ending) if texts else ""
