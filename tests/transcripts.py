"""Finding and replaying the prompt transcripts in Markdown."""

import io
import re
from contextlib import redirect_stderr, redirect_stdout

from frozenrope.repl.commands import enter

PROMPT = "λ> "


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.M | re.S)


def exchanges(block):
    """Each entry, with the output written under it."""
    return [tuple(each.split("\n", 1)) for each in re.split(f"^{PROMPT}", block, flags=re.M)[1:]]


def output_of(session, entry):
    printed = io.StringIO()
    with redirect_stdout(printed), redirect_stderr(printed):
        enter(session, entry)
    return printed.getvalue()
