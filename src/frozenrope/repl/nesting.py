"""What is still open at the end of a line of Python, found without parsing the lines before."""

import re
from typing import NamedTuple

TOKEN = re.compile(
    r"""
      \#.*
    | (?P<quote> "{3} | '{3} | " | ' )
      (?: \\. | (?!(?P=quote)) . )*+
      (?P<closed> (?P=quote) )?
    | (?P<opening> [(\[{] )
    | (?P<closing> [)\]}] )
    | (?P<backslash> \\$ )
    """,
    re.VERBOSE,
)


class Nesting(NamedTuple):
    brackets: int = 0
    quote: str = ""  # the mark that will close the string that is open, if one is
    backslash: bool = False

    @property
    def is_open(self) -> bool:
        return self.brackets > 0 or bool(self.quote) or self.backslash

    def after(self, line: str) -> "Nesting":
        """The nesting one line later.

        >>> Nesting().after("f(['(', g(1),  # ]")
        Nesting(brackets=2, quote='', backslash=False)
        """
        brackets, quote, backslash = self.brackets, "", False
        # The space keeps a reopened quote from joining one that starts the line.
        for token in TOKEN.finditer(f"{self.quote} {line}"):
            if token["opening"]:
                brackets += 1
            elif token["closing"]:
                brackets -= 1
            elif token["backslash"]:
                backslash = True
            elif token["quote"] and not token["closed"]:
                may_span_lines = len(token["quote"]) == 3 or line.endswith("\\")
                quote = token["quote"] if may_span_lines else ""
        return Nesting(brackets, quote, backslash)
