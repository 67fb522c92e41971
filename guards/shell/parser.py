"""A parser for bash, in time linear in the command's length."""

from __future__ import annotations

from guards.shell import syntax
from guards.shell.syntax import TEXT, Node, Redirect, ShellSyntaxError, Word
from guards.shell.words import ENDS_A_WORD, WordReader

_CLOSERS = frozenset(("then", "elif", "else", "fi", "do", "done", "esac", "}"))
_REDIRECTS = ("<<<", "<<-", "&>>", "<<", ">>", "<&", ">&", "<>", ">|", "&>", "<", ">")


def parse(text: str, depth: int = 0) -> tuple[Node, bool]:
    """The commands, and whether that is all of them. Like bash, it keeps the whole lines before a syntax error."""
    if len(text) > syntax.LONGEST or (len(text) * 4 > syntax.LONGEST < len(text.encode(errors="replace"))):
        raise syntax.TooMuchError("the command is larger than 1 MB. Write the text with a file tool instead.")
    parser, found = Parser(text.replace("\0", ""), depth), Node("list")
    try:
        parser.commands(found)
        if parser.at >= len(parser.text):
            return found, True
    except ShellSyntaxError:
        pass
    whole = max((index + 1 for index, label in enumerate(found.labels) if label.endswith("\n")), default=0)
    return Node("list", found.children[:whole], None, *found.labels[:whole]), False


class Parser(WordReader):
    def __init__(self, text: str, depth: int = 0) -> None:
        super().__init__(text, depth)
        self._heredocs: list[Redirect] = []

    def substitution(self) -> Node:
        waiting, self._heredocs = self._heredocs, []
        body = self.commands()
        self._heredocs = waiting + self._heredocs
        self._expect(")")
        return body

    def script(self, text: str) -> Node:
        """Bash parses `...` only when it gets there, so a fault in it spoils nothing else."""
        body, is_whole = parse(text, self.depth)
        return body if is_whole else Node("list", [body, Node("unknown")], None, ";", ";")

    def _next_line(self) -> str:
        """Skips blank lines too, reading the heredocs that begin there."""
        while (char := self.skip_blanks()) == "\n":
            self.at += 1
            for redirect in self._heredocs:
                self._heredoc(redirect)
            self._heredocs = []
        return char

    def _heredoc(self, redirect: Redirect) -> None:
        text, lines = self.text, []
        mark = "".join(
            value if kind == TEXT else f"${value[0]}" if kind == syntax.VARIABLE else ""
            for kind, value, _ in redirect.target.parts
        )
        while self.at < len(text):
            start, end = self.at, text.find("\n", self.at)
            self.at = len(text) if end < 0 else end + 1
            line = text[start : self.at].lstrip("\t") if redirect.operator == "<<-" else text[start : self.at]
            if line.removesuffix("\n") == mark:
                break
            if self.depth > 1 and line.startswith(mark + ")"):
                self.at -= len(line) - len(mark)
                break
            lines.append(line)
        body = "".join(lines)
        redirect.body = Word([(TEXT, body, True)], body)
        if not any(quoted for _, _, quoted in redirect.target.parts) and ("$" in body or "`" in body or "\\" in body):
            try:
                redirect.body.parts = Parser(body, self.depth).inside_quotes("")
            except ShellSyntaxError:
                redirect.body.parts = [(syntax.OUTPUT, Node("unknown"), True)]

    def _keyword(self) -> str:
        """The next word, if it is short enough to be reserved."""
        text, end = self.text, self.at
        while end < len(text) and end - self.at < 9 and text[end] not in ENDS_A_WORD:
            end += 1
        return text[self.at : end]

    def _take(self, token: str) -> bool:
        found = self._keyword() == token if token[0] not in ENDS_A_WORD else self.text.startswith(token, self.at)
        self.at += len(token) * found
        return found

    def _expect(self, token: str) -> None:
        self._next_line()
        if not self._take(token):
            raise ShellSyntaxError(f"{token} is missing")

    def _word(self) -> Word:
        self.skip_blanks()
        if not (word := self.word()).source:
            raise ShellSyntaxError("a word is missing")
        return word

    def commands(self, found: Node | None = None) -> Node:
        self.deeper()
        found = found or Node("list")
        while (char := self._next_line()) and char not in ");" and self._keyword() not in _CLOSERS:
            found.children.append(self._chain())
            label = "&" if self.skip_blanks() == "&" else ";"
            ended = not self.text.startswith((";;", ";&"), self.at) and self._take(label)
            found.labels.append(label + "\n" * (self.skip_blanks() == "\n"))
            if not ended and not found.labels[-1].endswith("\n"):
                break
        self.depth -= 1
        return found

    def _chain(self) -> Node:
        chain = Node("chain", [self._pipeline()])
        while self.skip_blanks() and (operator := self.text[self.at : self.at + 2]) in ("&&", "||"):
            self.at += 2
            self._next_line()
            chain.labels.append(operator)
            chain.children.append(self._pipeline())
        return chain if chain.labels else chain.children[0]

    def _pipeline(self) -> Node:
        negated = False
        while self.skip_blanks() and (keyword := self._keyword()) in ("!", "time"):
            self.at += len(keyword)
            negated ^= keyword == "!"
            if self.skip_blanks() == "-" and keyword == "time" and not self._take("-p"):
                self.at = self.text.rfind("time", 0, self.at)  # options of the program, not of the keyword
                break
        stages = [self._command()]
        while self.skip_blanks() == "|" and not self.text.startswith("||", self.at):
            self.at += 2 if self.text.startswith("|&", self.at) else 1
            self._next_line()
            stages.append(self._command())
        pipeline = Node("pipe", stages) if len(stages) > 1 else stages[0]
        return Node("not", [pipeline]) if negated else pipeline

    def _command(self) -> Node:
        node = self._compound()
        if node is None:
            return self._simple()
        while self.skip_blanks() and (redirect := self._redirect()):
            node.redirects.append(redirect)
        return node

    def _compound(self) -> Node | None:
        if self.skip_blanks() == "(":
            if self.is_arithmetic(self.at):
                return Node("test", None, [self.balanced("(", ")", self.at + 1)])
            self.at += 1
            return Node("subshell", [self._until(")")])
        keyword = self._keyword()
        if keyword in _CLOSERS:
            raise ShellSyntaxError(f"unexpected {keyword}")
        if keyword not in ("{", "if", "while", "until", "for", "select", "case", "[[", "function"):
            return None
        self.at += len(keyword)
        if keyword == "{":
            return Node("group", [self._until("}")])
        if keyword in ("while", "until"):
            return Node(keyword, [self._until("do"), self._until("done")])
        if keyword == "function":
            return self._function(self._word())
        return {"if": self._if, "case": self._case, "[[": self._test}.get(keyword, self._for)()

    def _until(self, closer: str) -> Node:
        body = self.commands()
        self._expect(closer)
        return body

    def _if(self) -> Node:
        node = Node("if", [self._until("then"), self.commands()])
        while self._take("elif"):
            node.children += [self._until("then"), self.commands()]
        if self._take("else"):
            node.children.append(self.commands())
        self._expect("fi")
        return node

    def _for(self) -> Node:
        if self.skip_blanks() == "(":
            node = Node("while", [Node("test", None, [self.balanced("(", ")", self.at + 1)])])
        else:
            node = Node("for", None, None, self._word().source)
            self._next_line()
            if not self._take("in"):
                node.labels.append("@")
            while len(node.labels) == 1 and self.skip_blanks() not in ("", ";", "\n"):
                node.words.append(self._word())
        self.skip_blanks()
        self._take(";")
        if self._next_line() == "{":
            node.children.append(self._command())
        else:
            self._expect("do")
            node.children.append(self._until("done"))
        return node

    def _case(self) -> Node:
        node = Node("case", None, [self._word()])
        self._expect("in")
        while self._next_line() and self._keyword() != "esac":
            self._take("(")
            arm = Node("arm", None, [self._word()])
            while self.skip_blanks() == "|":
                self.at += 1
                arm.words.append(self._word())
            self._expect(")")
            arm.children.append(self.commands())
            node.children.append(arm)
            self._next_line()
            if not (self._take(";;&") or self._take(";;") or self._take(";&")):
                break
        self._expect("esac")
        return node

    def _test(self) -> Node:
        node = Node("test", None, None, "[[")
        while (char := self._next_line()) and self._keyword() != "]]":
            if char in ENDS_A_WORD:
                node.words.append(Word([(TEXT, char, True)], char))
                self.at += 1
            else:
                node.words.append(self.word())
        self._expect("]]")
        return node

    def _function(self, name: Word) -> Node:
        if self.skip_blanks() == "(":
            self.at += 1
            self._expect(")")
        self._next_line()
        self.deeper()
        body = self._command()
        self.depth -= 1
        return Node("function", [body], None, name.source)

    def _simple(self) -> Node:
        node, text = Node("simple"), self.text
        while char := self.skip_blanks():
            if redirect := self._redirect():
                node.redirects.append(redirect)
            elif char == "(" and len(node.words) == 1 and not node.assignments:
                return self._function(node.words[0])
            elif char in ENDS_A_WORD and not text.startswith(("<(", ">("), self.at):
                break
            else:
                word = self.word()
                (node.assignments if not node.words and syntax.assigned_name(word.source) else node.words).append(word)
        if char == "(" or not (node.words or node.assignments or node.redirects):
            raise ShellSyntaxError(f"unexpected {char or 'end'}")
        return node

    def _redirect(self) -> Redirect | None:
        text, at = self.text, self.at
        if text[at] == "{" and (end := text.find("}", at, at + 40)) > 0 and text[at + 1 : end].isidentifier():
            at = end + 1
        while at - self.at < 9 and text[at : at + 1].isdigit():
            at += 1
        if not text.startswith(("<", ">") if at > self.at else ("<", ">", "&>"), at) or text.startswith(
            ("<(", ">("), at
        ):
            return None
        operator = next(each for each in _REDIRECTS if text.startswith(each, at))
        number, self.at = text[self.at : at], at + len(operator)
        redirect = Redirect(number, operator, self._word())
        if operator in ("<<", "<<-"):
            self._heredocs.append(redirect)
        return redirect
