"""The C expressions that the adapter and the scenarios use. Like rocgdb before ROCm 7.11, it has no threadIdx."""
import operator
import re
import struct


class Refusal(Exception):
    pass


class Pointer:
    FORMATS = {"float": "f", "int": "i", "long": "q"}

    def __init__(self, memory, address, element, space=""):
        self.memory, self.address, self.element, self.space = memory, address, element, space

    def size(self):
        return struct.calcsize(self.FORMATS[self.element])

    def __add__(self, count):
        return Pointer(self.memory, self.address + count * self.size(), self.element, self.space)

    def __getitem__(self, index):
        return struct.unpack(self.FORMATS[self.element], self.memory.read((self + index).address, self.size()))[0]

    def __setitem__(self, index, value):
        self.memory.write((self + index).address, struct.pack(self.FORMATS[self.element], value))

    def __str__(self):
        return (self.space and self.space + "#") + hex(self.address)


class Memory:
    def __init__(self, base):
        self.base, self.bytes = base, bytearray()

    def allocate(self, count, element, space=""):
        pointer = Pointer(self, self.base + len(self.bytes), element, space)
        self.bytes += bytes(count * pointer.size())
        return pointer

    def read(self, address, size):
        if address < self.base or address + size > self.base + len(self.bytes):
            raise Refusal(f"Cannot access memory at address {address:#x}")
        return self.bytes[address - self.base:address - self.base + size]

    def write(self, address, data):
        self.read(address, len(data))
        self.bytes[address - self.base:address - self.base + len(data)] = data


class SharedArray(list):
    """As the compiler describes one: at local address 0, wherever it really is."""


def type_of(value):
    if isinstance(value, Pointer):
        return value.element + " *"
    if isinstance(value, list):
        return f"{type_of(value[0])} [{len(value)}]"
    return {dict: "Record", float: "float", bool: "bool"}.get(type(value), "int")


def show(value, radix=10):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name} = {show(member)}" for name, member in value.items()) + "}"
    if isinstance(value, list):
        return "{" + ", ".join(show(element) for element in value[:200]) + ("...}" if len(value) > 200 else "}")
    if isinstance(value, float):
        return f"{value:.9g}"
    return hex(value) if type(value) is int and radix == 16 else str(value).lower()


def divide(left, right):
    return left / right if float in (type(left), type(right)) else int(left / right)


LEVELS = [{"||": lambda a, b: bool(a or b)}, {"&&": lambda a, b: bool(a and b)}, {"|": operator.or_},
          {"==": operator.eq, "!=": operator.ne}, {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
          {"<<": operator.lshift, ">>": operator.rshift}, {"@": None}, {"+": operator.add, "-": operator.sub},
          {"*": operator.mul, "/": divide, "%": operator.mod}]
TOKEN = re.compile(r"0x[0-9a-f]+|\d+\.?\d*u?|[$\w]+|[<>=!]=|<<|>>|&&|\|\||\S")


class Evaluation:
    """Each step gives a value, and the container and key that it lies at, if any."""

    def __init__(self, text, scope):
        self.tokens, self.scope = TOKEN.findall(text) + [""], scope

    def take(self, *wanted):
        return self.tokens.pop(0) if self.tokens[0] in wanted else None

    def expect(self, token):
        if self.take(token) is None:
            raise Refusal(f"A syntax error in expression, near `{''.join(self.tokens)}'.")

    def whole(self):
        value = self.assignment()
        self.expect("")
        return value

    def assignment(self):
        value, place = self.binary(0)
        if self.take("?"):
            chosen = self.assignment()
            self.expect(":")
            return [self.assignment(), chosen][bool(value)]
        if self.take("="):
            place[0][place[1]] = value = type(value)(self.assignment())
        return value

    def binary(self, level):
        if level == len(LEVELS):
            return self.unary()
        value, place = self.binary(level + 1)
        while symbol := self.take(*LEVELS[level]):
            right = self.binary(level + 1)[0]
            if symbol == "@":
                value, place = [place[0][place[1] + index] for index in range(right)], None
            else:
                value, place = LEVELS[level][symbol](value, right), None
        return value, place

    def unary(self):
        if self.tokens[0] == "(" and self.tokens[1] in ("unsigned", "int", "long"):
            del self.tokens[:self.tokens.index(")") + 1]
            return int(self.unary()[0]), None
        symbol = self.take("!", "-", "*", "&", "sizeof")
        if not symbol:
            return self.postfix()
        value, place = self.unary()
        if symbol == "*":
            return value[0], (value, 0)
        if symbol == "&":
            if place and isinstance(place[0], Pointer):
                return place[0] + place[1], None
            return f"({type_of(value)} *) " + ("local#0x0" if isinstance(value, SharedArray) else "private_lane#0x20"), None
        return 4 if symbol == "sizeof" else (not value) if symbol == "!" else -value, None

    def postfix(self):
        value, place = self.primary()
        while symbol := self.take("[", "."):
            place = (value, self.assignment() if symbol == "[" else self.tokens.pop(0))
            if symbol == "[":
                self.expect("]")
            value = place[0][place[1]]
        return value, place

    def primary(self):
        token = self.tokens.pop(0)
        if token in ("(", "{"):
            values = [self.assignment()]
            while self.take(","):
                values.append(self.assignment())
            self.expect(")" if token == "(" else "}")
            return values[-1] if token == "(" else values, None
        if token[:1].isdigit():
            return float(token) if "." in token else int(token.rstrip("u"), 0), None
        if token not in self.scope:
            raise Refusal(f'No symbol "{token}" in current context.')
        return self.scope[token], (self.scope, token)


def evaluate(text, scope):
    try:
        return Evaluation(text, scope).whole()
    except (TypeError, KeyError, IndexError, ZeroDivisionError) as error:
        raise Refusal(f"The stand-in cannot evaluate {text}: {error!r}") from error


def names_in(text):
    return set(re.findall(r"(?<![.\w$])[A-Za-z_]\w*", text))
