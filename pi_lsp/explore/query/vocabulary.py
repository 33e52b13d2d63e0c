"""The English that questions about code are put in."""

import re

from pi_lsp.explore.roles import Role


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _any_of(*alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(alternatives)})\b")


STOP_WORDS = _words(
    """
    a about above after again against all also am an and any are as at be because been before being
    below between both but by ca can cannot could did do does doing done during each either else
    etc for from further had has have having he her here him his how i if in instead into is it
    its itself just let like may me might more most much must my neither no nor not now of off on
    once only onto or other our out over own per please rather same shall she should so some such
    than that the their them then there these they this those through to too under until up upon
    us very via vs want was we were what when where whether which while who whom whose why will
    with within without wo would yet you your
    use used uses using work works happen happens explain tell declared defined definition located
    implemented implementation implements handled
    """
)

KEYWORDS = _words(
    """
    args assert async await begin bool boolean break case catch char class const continue crate
    data def elif elsif end err error except export false final func function get impl import
    instanceof int len length local mut name new nil none null object optional opts override
    private pub public raise ref result return self set size sizeof static str string struct throw
    throws true try type typeof uint undefined unless unsafe unsigned unwrap usize value var void
    """
)
"""The stop words of code."""

PLAIN_FOLDERS = _words("app com core dist internal java lib lua main node org pkg src test tests")
"""Names that any program may have, so that sharing one proves nothing."""

EMPTY_VERBS = _words(
    """
    add added adding adds allow avoid change chore correct ensure feat find fix fixed fixes fixing
    implement improve introduce make prevent refactor remove removed rename replace show simplify
    support update updated
    """
)
"""Opening a request, these say what to do rather than where."""

IMPERATIVES = _words(
    """
    allow avoid change check disable do drop enable ensure expose handle ignore improve introduce
    keep make prefer prevent provide raise reduce reject respect restore return revert set simplify
    skip support use
    """
)
TEST_WORDS = _words("case cases coverage regression spec specs test tested testing tests unit")
SYMBOL_WORDS = _words("class constant enum function interface method module struct symbol")
"""Beside a name, these add nothing to it."""

CHANGE_WORDS = _words(
    """
    add change delete deprecate edit extract fix implement migrate modify move optimise optimize
    refactor remove rename replace rewrite update
    """
)
USE_WORDS = _words(
    """
    call called caller callers calling calls consume consumed consumers consumes depends imported
    imports invoke invoked invokes referenced references usage usages use used uses using
    """
)
ARCH_WORDS = _words(
    """
    architecture design entrypoint flow flows layers layout lifecycle organised organized overview
    pipeline structure structured
    """
)

_SHORT_FORMS = _words(
    """
    address:addr administrator:admin allocation:alloc application:app argument:arg
    asynchronous:async attribute:attr authentication:auth authorization:auth certificate:cert
    ci:workflow command:cmd configuration:config database:db directory:dir environment:env
    expression:expr initialize:init initialise:init javascript:js kubernetes:k8s library:lib
    linter:lint message:msg parameter:param repository:repo specification:spec statistics:stats
    synchronization:sync temporary:tmp transaction:tx typescript:ts utility:util
    """
)
SHORT_FORMS = dict(pair.split(":") for pair in _SHORT_FORMS)
"""What code calls the things that questions spell out."""

_IRREGULAR = _words(
    """
    began:begin begun:begin bound:bind broke:break broken:break built:build caught:catch
    children:child chose:choose chosen:choose drawn:draw found:find froze:freeze frozen:freeze
    held:hold hidden:hide indices:index kept:keep lost:lose made:make overridden:override ran:run
    rewritten:rewrite sent:send shown:show slept:sleep stolen:steal taken:take threw:throw
    thrown:throw woke:wake woken:wake written:write wrote:write
    """
)
BASE_FORMS = dict(pair.split(":") for pair in _IRREGULAR)
"""The forms that the stemmer cannot trace to their word."""

_AMERICAN_ENDINGS = (
    (r"(?<=\w{3})our(?=(?:s|ed|ing|ite|ful|less|al)?$)", "or"),
    (r"(?<=\w{3}[iy])s(?=(?:e[sdr]?|ers|ing|ations?|able)$)", "z"),
    (r"(?<=\w{2}t)re[sd]?$", "er"),
    (r"(?<=licen|defen)c(?=es?$)", "s"),
    (r"(?<=\w{3}og)ue(?=s?$)", ""),
    (r"^grey", "gray"),
)


def in_american_spelling(word: str) -> str:
    """As most code has it: `color`, `serialize`. Other words may become ones that nobody uses."""
    for british, american in _AMERICAN_ENDINGS:
        word = re.sub(british, american, word)
    return word


OPENS_QUESTION = re.compile(
    r"(?i:how|what|when|where|which|who|why|is|are|does|do|explain|tests? for)\b(?!:)"
)

ASKS_FOR = {
    Role.TEST: _any_of(
        r"^(?:tests?|testing)",
        r"(?:add\w*|write|new|more|missing|failing|flaky|regression|unit|integration|e2e|which)"
        r"(?: (?!(?:to|for|in|with|of|when|on) )\S+){0,4} (?:tests?|specs?|testcases?)",
        r"tests? (?:for|of|that|which|cases?|coverage|cover\w*|to)|specs? for|tested|tests?$",
    ),
    Role.DOCS: _any_of(
        r"how (?:do|can|should) (?:i|we|you)|how to|steps to|get(?:ting)? started|quick ?start",
        r"install(?:ation|ing)?|readme|docs?|document(?:ation|ed)|guides?|guidelines|tutorial|faq",
        r"instructions|licen[cs]e|contribut(?:e|ing|ions?|ors?)|maintainers|code of conduct",
    ),
    Role.HISTORY: _any_of(r"change ?logs?|release notes|what (?:has )?changed|what (?:is )?new"),
    Role.CONFIG: _any_of(
        r"ci|continuous integration|workflows?|github actions?|docker\w*|makefile|dependencies",
        r"linter|linting|pre-commit|cmake|maven|gradle|(?:make|build) (?:targets?|scripts?)",
    ),
    Role.EXAMPLE: _any_of(r"examples?|samples?|demos?|bench(?:es|marks?)?"),
}
"""Searched for in the question's lower-case prose."""

PLAINLY_ASKS_FOR = ASKS_FOR | {
    Role.TEST: _any_of(
        r"^(?:tests?|testing)|tested|tests? (?:for|cases?|coverage|cover\w*)",
        r"^(?:add\w*|write|new|more|which|is there|are there|do we have)"
        r"(?: \S+){0,4} (?:tests?|specs?)",
    ),
    Role.DOCS: _any_of(
        r"get(?:ting)? started|quick ?start|(?:i|we|you|how to) (?:install|contribute)",
        r"installation",
        r"readme|docs?|document(?:ation|ed)|guides?|guidelines|tutorial|faq",
        r"instructions|licen[cs]e",
    ),
}
"""A long sentence speaks of tests and installing in passing, so it needs a plainer cue."""

HINTS_AT = {
    Role.TEST: _any_of(r"tests?|testing|specs?"),
    Role.DOCS: _any_of(r"policy|conventions?|supported|overview"),
    Role.CONFIG: _any_of(r"config|configur(?:ation|ed)|settings|rules|versions?|build|release"),
}

_USE = (
    r"(?:uses?|calls?|invokes?|imports?|includes?|requires?|references?|consumes?|extends?"
    r"|depends? (?:up)?on|rel(?:y|ies) on|subclass(?:es)?|inherits? from|instantiates?"
    r"|(?:is|are) (?:using|calling|importing))"
)
_USED = r"(?:used|called|invoked|imported|included|referenced|consumed|instantiated)"
_USERS = r"(?:callers?|call ?sites?|usages?|uses|users|consumers|importers|dependents)"
_PLACES = r"(?:files?|modules?|code|functions?|methods?|class(?:es)?|packages?|components?|tests?)"
ASKS_FOR_USERS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b(?:who|what|everything that|everyone who)(?: else| all| still)? {_USE} (.+)",
        rf"^(?:\w+ ){{0,3}}(?:(?:which|what) {_PLACES}|{_PLACES} that)(?: still)? {_USE} (.+)",
        rf"^where (?:do|does) (?:we|i|you|it|the code) {_USE} (.+)",
        rf"^(?:\w+ ){{0,2}}(?:where|how) (?:else )?(?:is |are )?(.{{1,200}}?) "
        rf"(?:is |are |gets? |being )?{_USED}(?: from| by)?$",
        rf"^(?:\w+ ){{0,3}}(?:{_USERS} of|(?:references|calls) to) (.+)",
        r"^(?:find |show |list )?(\S+) (?:callers|call ?sites|usages|importers|dependents)$",
        r"^(?-i:(\w+[_A-Z]\S*)) usage$",
    )
]
"""Each captures what is used."""
