"""A parser for bash and zsh, in time linear in the command's length."""

from __future__ import annotations

import re

from guards.shell import syntax
from guards.shell.syntax import (
    CommandKind,
    PartKind,
    Redirect,
    ShellNode,
    ShellSyntaxError,
    Word,
    WordPart,
    quoted_text,
    sequence,
)
from guards.shell.words import WORD_TERMINATORS, WordReader

_CLOSERS = frozenset(("then", "elif", "else", "fi", "do", "done", "esac", "}"))
_KEYWORD = re.compile(r"[^ \t\n;&|<>()]{0,9}")
_AFTER_GROUP = re.compile(r"[ \t]*(?:[\n;&|>)]|$|else |elif |always )")
# The last `!` or `|` is zsh's way to overwrite in spite of `noclobber`.
_REDIRECT = re.compile(r"(\{[A-Za-z_]\w{0,37}\}|\d{0,9})(<<<|<<-?|<[&>]?|(?:&>>?|>>?&?)(?:\||!(?!\())?)")


def parse(text: str, depth: int = 0, is_zsh: bool = False) -> tuple[ShellNode, bool]:
    """Return the syntax tree, and whether all the text parsed. Like bash, keep the complete lines before an error."""
    syntax.check_size(text)
    parser = ShellParser(text.replace("\0", ""), depth, is_zsh)
    found = ShellNode(CommandKind.LIST)
    try:
        parser.commands(found)
        if parser.at >= len(parser.text):
            return found, True
    except ShellSyntaxError:
        pass
    whole = max((index + 1 for index, label in enumerate(found.labels) if label.endswith("\n")), default=0)
    return ShellNode(CommandKind.LIST, found.children[:whole], labels=found.labels[:whole]), False


def _heredoc_delimiter(word: Word) -> str:
    pieces = []
    for part in word.parts:
        pieces.append("$" + part.text if part.kind is PartKind.VARIABLE else part.text)
    return "".join(pieces)


class ShellParser(WordReader):
    def __init__(self, text: str, depth: int = 0, is_zsh: bool = False) -> None:
        super().__init__(text, depth, is_zsh)
        self._heredocs: list[Redirect] = []
        self._open_braces = 0
        self._open_foreach = 0

    def substitution(self) -> ShellNode:
        waiting = self._heredocs
        self._heredocs = []
        body = self.commands()
        self._heredocs = waiting + self._heredocs
        self._expect(")")
        return body

    def parse_backquoted(self, text: str) -> ShellNode:
        """Parse the text between backquotes. Bash does so only when it runs them, so an error there is local."""
        body, is_whole = parse(text, self.depth, self.is_zsh)
        return body if is_whole else sequence(body, ShellNode(CommandKind.UNKNOWN))

    def _next_line(self) -> str:
        """Skip blanks and newlines, read the heredocs that begin there, and return the next character."""
        while (char := self.skip_blanks()) == "\n":
            self.at += 1
            for redirect in self._heredocs:
                self._heredoc(redirect)
            self._heredocs = []
        return char

    def _heredoc(self, redirect: Redirect) -> None:
        body = self._lines_until(_heredoc_delimiter(redirect.target), strips_tabs=redirect.operator == "<<-")
        redirect.body = Word([quoted_text(body)], body)
        if any(part.is_quoted for part in redirect.target.parts) or not any(char in body for char in "$`\\"):
            return
        try:
            redirect.body.parts = ShellParser(body, self.depth, self.is_zsh).inside_quotes("")
        except ShellSyntaxError:
            redirect.body.parts = [WordPart(PartKind.OUTPUT, is_quoted=True, body=ShellNode(CommandKind.UNKNOWN))]

    def _lines_until(self, mark: str, strips_tabs: bool) -> str:
        lines = []
        while self.at < len(self.text):
            line = self.text[self.at : self.end_of_line() + 1]
            self.at += len(line)
            if strips_tabs:
                line = line.lstrip("\t")
            if line.removesuffix("\n") == mark:
                break
            if self.depth > 1 and line.startswith(mark + ")"):
                self.at -= len(line) - len(mark)
                break
            lines.append(line)
        return "".join(lines)

    def _keyword(self) -> str:
        """Peek at the next word, if it is short enough to be a keyword."""
        found = _KEYWORD.match(self.text, self.at)
        return found[0] if found else ""

    def _accept(self, token: str) -> bool:
        found = self.text.startswith(token, self.at) and (token[0] in WORD_TERMINATORS or self._keyword() == token)
        if found:
            self.at += len(token)
        return found

    def _expect(self, token: str) -> None:
        self._next_line()
        if not self._accept(token):
            raise ShellSyntaxError(f"{token} is missing")

    def _word(self) -> Word:
        self.skip_blanks()
        if not (word := self.word()).source:
            raise ShellSyntaxError("a word is missing")
        return word

    def commands(self, found: ShellNode | None = None) -> ShellNode:
        self.descend()
        found = found or ShellNode(CommandKind.LIST)
        while self._next_line() not in ("", ")", ";") and not self._is_at_closer():
            found.children.append(self._chain())
            separator = self._separator()
            label = separator or ";"
            if self.skip_blanks() == "\n":
                label += "\n"
            found.labels.append(label)
            if not separator and not label.endswith("\n"):
                break
        self.depth -= 1
        return found

    def _is_at_closer(self) -> bool:
        keyword = self._keyword()
        return keyword in _CLOSERS or (keyword == "end" and self._open_foreach > 0)

    def _separator(self) -> str:
        char = self.skip_blanks()
        if char == "&":
            self.at += 2 if self.text.startswith(("&|", "&!"), self.at) else 1  # zsh disowns the job
            return char
        if char == ";" and not self.text.startswith((";;", ";&", ";|"), self.at):
            self.at += 1
            return char
        return ""

    def _chain(self) -> ShellNode:
        chain = ShellNode(CommandKind.CHAIN, [self._pipeline()])
        while self.skip_blanks() and (operator := self.text[self.at : self.at + 2]) in ("&&", "||"):
            self.at += 2
            self._next_line()
            chain.labels.append(operator)
            chain.children.append(self._pipeline())
        return chain if chain.labels else chain.children[0]

    def _pipeline(self) -> ShellNode:
        is_negated = self._prefixes()
        stages = [self._command()]
        while self.skip_blanks() == "|" and not self.text.startswith("||", self.at):
            self.at += 2 if self.text.startswith("|&", self.at) else 1
            self._next_line()
            stages.append(self._command())
        pipeline = ShellNode(CommandKind.PIPE, stages) if len(stages) > 1 else stages[0]
        return ShellNode(CommandKind.NOT, [pipeline]) if is_negated else pipeline

    def _prefixes(self) -> bool:
        """Skip `!` and `time`, and return whether the pipeline is negated."""
        is_negated = False
        while self.skip_blanks() and (keyword := self._keyword()) in ("!", "time", "nocorrect"):
            start = self.at
            self.at += len(keyword)
            if keyword == "!":
                is_negated = not is_negated
            elif self.skip_blanks() == "-" and keyword == "time" and not self._accept("-p"):
                self.at = start  # options of the program, not of the keyword
                break
        return is_negated

    def _command(self) -> ShellNode:
        node = self._compound()
        if node is None:
            return self._simple()
        while self.skip_blanks() and (redirect := self._redirect()):
            node.redirects.append(redirect)
        return node

    def _compound(self) -> ShellNode | None:
        if self.skip_blanks() == "(":
            return self._in_brackets()
        keyword = self._keyword()
        if keyword in _CLOSERS:
            raise ShellSyntaxError(f"unexpected {keyword}")
        reader = _COMPOUNDS.get(keyword)
        if reader is None:
            return None
        self.at += len(keyword)
        return reader(self)

    def _in_brackets(self) -> ShellNode:
        if self.text.startswith("()", self.at):
            return self._function("")
        if self.is_arithmetic(self.at):
            return self._arithmetic()
        self.at += 1
        return ShellNode(CommandKind.SUBSHELL, [self._commands_until(")")])

    def _arithmetic(self) -> ShellNode:
        return ShellNode(CommandKind.TEST, words=[self.balanced("(", ")", self.at + 1)])

    def _commands_until(self, closer: str) -> ShellNode:
        body = self.commands()
        self._expect(closer)
        return body

    def _group(self) -> ShellNode:
        body = self._in_braces()
        if self.skip_blanks() and self._accept("always"):
            self._expect("{")
            body = sequence(body, self._in_braces())
        return ShellNode(CommandKind.GROUP, [body])

    def _in_braces(self) -> ShellNode:
        self._open_braces += 1
        body = self._commands_until("}")
        self._open_braces -= 1
        return body

    def _if(self) -> ShellNode:
        node = ShellNode(CommandKind.IF, [self.commands()])
        if self._keyword() != "then":
            return self._short_if(node)
        self._expect("then")
        node.children.append(self.commands())
        while self._accept("elif"):
            node.children += [self._commands_until("then"), self.commands()]
        if self._accept("else"):
            node.children.append(self.commands())
        self._expect("fi")
        return node

    def _short_if(self, node: ShellNode) -> ShellNode:
        """Parse zsh's `if [[ ... ]] { ... } else { ... }` and `if [[ ... ]] command`."""
        node.children.append(self._short_body())
        while self.skip_blanks() and self._accept("elif"):
            node.children += [self.commands(), self._short_body()]
        if self._accept("else"):
            node.children.append(self._short_body())
        return node

    def _while(self) -> ShellNode:
        return ShellNode(CommandKind.WHILE, [self.commands(), self._loop_body()])

    def _until(self) -> ShellNode:
        return ShellNode(CommandKind.UNTIL, [self.commands(), self._loop_body()])

    def _loop_body(self) -> ShellNode:
        self.skip_blanks()
        self._accept(";")
        self._next_line()
        if self._accept("do"):
            return self._commands_until("done")
        return self._short_body()

    def _for(self) -> ShellNode:
        is_arithmetic = self.skip_blanks() == "("
        node = ShellNode(CommandKind.WHILE, [self._arithmetic()]) if is_arithmetic else self._loop_head()
        node.children.append(self._loop_body())
        return node

    def _loop_head(self) -> ShellNode:
        node = ShellNode(CommandKind.FOR, labels=[self._word().source])
        while self.skip_blanks() and self._keyword().isidentifier() and self._keyword() not in ("in", "do"):
            node.labels.append(self._word().source)  # zsh takes several items in one iteration
        if self._next_line() == "(":
            node.words += self.bracketed_words()
        elif self._accept("in"):
            while self.skip_blanks() not in ("", ";", "\n"):
                node.words.append(self._word())
        else:
            node.labels.append("@")
        return node

    def _foreach(self) -> ShellNode:
        node = self._loop_head()
        self.skip_blanks()
        self._accept(";")
        self._open_foreach += 1
        node.children.append(self._commands_until("end"))
        self._open_foreach -= 1
        return node

    def _repeat(self) -> ShellNode:
        count = self._word()
        body = self._loop_body()
        if count.source == "0":
            return ShellNode(CommandKind.LIST)
        return ShellNode(CommandKind.WHILE, [ShellNode(CommandKind.TEST, words=[count]), body])

    def _named_function(self) -> ShellNode:
        self.skip_blanks()
        return self._function("" if self._keyword() == "{" else self._word().source)

    def _case(self) -> ShellNode:
        node = ShellNode(CommandKind.CASE, words=[self._word()])
        self._next_line()
        closer = "}" if self._accept("{") else "esac"
        if closer == "esac":
            self._expect("in")
        while self._next_line() and self._keyword() != closer:
            node.children.append(self._arm())
            self._next_line()
            ending = next((each for each in (";;&", ";;", ";&", ";|") if self._accept(each)), "")
            node.children[-1].labels.append(ending)
            if not ending:
                break
        self._expect(closer)
        return node

    def _arm(self) -> ShellNode:
        self._accept("(")
        arm = ShellNode(CommandKind.ARM, words=[self._word()])
        while self.skip_blanks() == "|":
            self.at += 1
            arm.words.append(self._word())
        self._expect(")")
        arm.children.append(self.commands())
        return arm

    def _test(self) -> ShellNode:
        node = ShellNode(CommandKind.TEST, labels=["[["])
        while (char := self._next_line()) and self._keyword() != "]]":
            if char in WORD_TERMINATORS:
                node.words.append(Word([quoted_text(char)], char))
                self.at += 1
            else:
                node.words.append(self.word())
        self._expect("]]")
        return node

    def _function(self, name: str) -> ShellNode:
        if self.skip_blanks() == "(":
            self.at += 1
            self._expect(")")
        self._next_line()
        self.descend()
        node = ShellNode(CommandKind.FUNCTION, [self._command()], labels=[name])
        self.depth -= 1
        while not name and self.skip_blanks() not in ("", *WORD_TERMINATORS):
            node.words.append(self._word())
        return node

    def _simple(self) -> ShellNode:
        node = ShellNode(CommandKind.SIMPLE)
        while char := self.skip_blanks():
            if redirect := self._redirect():
                node.redirects.append(redirect)
            elif self._ends_arguments(char):
                break
            else:
                self._add_word(node)
        if char == "(" and len(node.words) == 1 and not node.assignments:
            return self._function(node.words[0].source)
        if char == "(" or not any((node.words, node.assignments, node.redirects)):
            raise ShellSyntaxError(f"unexpected {char or 'end'}")
        return node

    def _ends_arguments(self, char: str) -> bool:
        if char == "}":  # zsh needs no `;` before it
            is_last = self.is_zsh or _AFTER_GROUP.match(self.text, self.at + 1) is not None
            return is_last and self._open_braces > 0 and self._keyword() == "}"
        return char in WORD_TERMINATORS and not self.starts_bracketed_word()

    def _add_word(self, node: ShellNode) -> None:
        word = self._word()
        if not node.words and syntax.assigned_name(word.source):
            node.assignments.append(word)
        else:
            node.words.append(word)

    def _redirect(self) -> Redirect | None:
        found = _REDIRECT.match(self.text, self.at)
        if found is None or self.starts_bracketed_word():
            return None
        number, operator = found.groups()
        if number and (operator.startswith("&") or self.text.startswith(("<(", ">("), found.start(2))):
            return None
        self.at = found.end()
        redirect = Redirect(number, operator, self._word())
        if operator in ("<<", "<<-"):
            self._heredocs.append(redirect)
        return redirect

    def _short_body(self) -> ShellNode:
        """Parse a body without `do` or `then`: a group, or in zsh any one command."""
        self.descend()
        self.skip_blanks()
        body = self._command() if self._keyword() == "{" else self._chain()
        self.depth -= 1
        return body


_COMPOUNDS = {
    "{": ShellParser._group,
    "[[": ShellParser._test,
    "case": ShellParser._case,
    "for": ShellParser._for,
    "foreach": ShellParser._foreach,
    "function": ShellParser._named_function,
    "if": ShellParser._if,
    "repeat": ShellParser._repeat,
    "select": ShellParser._for,
    "until": ShellParser._until,
    "while": ShellParser._while,
}
