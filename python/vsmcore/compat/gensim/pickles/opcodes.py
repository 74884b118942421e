"""A parser of pickles, of protocols 2 to 5, that builds only plain values and stand-ins.

Python's own unpickler can be told which classes to allow, but it still trusts a file's sizes,
sets attributes on whatever it is given, and crashes on keys that are nested too deep.
"""

import pickle
import struct
from collections.abc import Sequence
from typing import Any

from vsmcore.compat.gensim.pickles import arrays, names
from vsmcore.compat.gensim.pickles.stand_ins import Instance, MalformedError, Name

_U8 = struct.Struct("B")
_U16 = struct.Struct("<H")
_I32 = struct.Struct("<i")
_U32 = struct.Struct("<I")
_U64 = struct.Struct("<Q")
_FLOAT = struct.Struct(">d")

_CONSTANTS = {pickle.NONE: None, pickle.NEWTRUE: True, pickle.NEWFALSE: False}
_TUPLES = {pickle.EMPTY_TUPLE: 0, pickle.TUPLE1: 1, pickle.TUPLE2: 2, pickle.TUPLE3: 3}
_CONTAINERS = {pickle.EMPTY_LIST: list, pickle.EMPTY_DICT: dict, pickle.EMPTY_SET: set}
# Each of these is followed by a length of this type, and then by that many bytes.
_PYTHON_2_TEXTS = {pickle.SHORT_BINSTRING: _U8, pickle.BINSTRING: _U32}
_BYTES = {
    pickle.SHORT_BINBYTES: _U8,
    pickle.BINBYTES: _U32,
    pickle.BINBYTES8: _U64,
    pickle.BYTEARRAY8: _U64,
}

_KEY_TYPES = {str, bytes, int, float, bool, type(None), Name, Instance}
_LONGEST_KEY_TUPLE = 100
_LONGEST_NAME = 300
_LONGEST_COPIED = 4096  # More bytes than this are an array's, and stay in the file until needed.


def parse(data: memoryview) -> tuple[Any, set[Name]]:
    """What the pickle holds, and every class and function that it names."""
    parser = _Parser(data)
    try:
        return parser.run(), parser.names
    except (IndexError, KeyError, struct.error):
        raise MalformedError("it is cut short, or refers to something that is not there") from None
    except UnicodeError:
        raise MalformedError("a string is not UTF-8") from None


class _Parser:
    def __init__(self, data: memoryview) -> None:
        self.data = data
        self.at = 0
        self.stack: list[Any] = []
        self.marks: list[int] = []
        self.memo: dict[int, Any] = {}
        self.names: set[Name] = set()
        # A value can be used again and again, so what is made from values needs a limit.
        self.allowance = 4 * len(data)

    def run(self) -> Any:
        """The opcodes that a vocabulary has for each word are handled here, for speed."""
        data = self.data
        stack = self.stack
        memo = self.memo
        push = stack.append
        read_u16 = _U16.unpack_from
        read_u32 = _U32.unpack_from
        read_i32 = _I32.unpack_from
        at = 0
        while True:
            code = data[at]
            at += 1
            if code == 0x94:  # MEMOIZE
                memo[len(memo)] = stack[-1]
            elif code == 0x8C:  # SHORT_BINUNICODE
                start = at + 1
                at = start + data[at]
                push(str(data[start:at], "utf-8", "surrogatepass"))
            elif code == 0x4B:  # BININT1
                push(data[at])
                at += 1
            elif code == 0x6A:  # LONG_BINGET
                push(memo[read_u32(data, at)[0]])
                at += 4
            elif code == 0x68:  # BINGET
                push(memo[data[at]])
                at += 1
            elif code == 0x72:  # LONG_BINPUT
                memo[read_u32(data, at)[0]] = stack[-1]
                at += 4
            elif code == 0x4D:  # BININT2
                push(read_u16(data, at)[0])
                at += 2
            elif code == 0x4A:  # BININT
                push(read_i32(data, at)[0])
                at += 4
            elif code == 0x58:  # BINUNICODE
                start = at + 4
                at = start + read_u32(data, at)[0]
                push(str(data[start:at], "utf-8", "surrogatepass"))
            elif code == 0x2E:  # STOP
                return stack.pop()
            else:
                self.at = at
                self._step(bytes([code]))
                at = self.at

    def _step(self, code: bytes) -> None:
        stack = self.stack
        match code:
            case pickle.MARK:
                self.marks.append(len(stack))
            case pickle.REDUCE | pickle.NEWOBJ:
                stack.append(self._call(*self._pop(2)))
            case pickle.BUILD:
                state = stack.pop()
                if type(stack[-1]) is Instance:
                    stack[-1].state = state
            case pickle.TUPLE:
                stack.append(tuple(self._pop_marked()))
            case pickle.SETITEMS | pickle.SETITEM:
                items = self._pop_marked() if code == pickle.SETITEMS else self._pop(2)
                if len(items) % 2:
                    raise MalformedError("a key has no value")
                self._top(dict).update(zip(_as_keys(items[::2]), items[1::2], strict=True))
            case pickle.APPENDS | pickle.APPEND:
                items = self._pop_marked() if code == pickle.APPENDS else self._pop(1)
                self._top(list).extend(items)
            case pickle.ADDITEMS:
                items = self._pop_marked()
                self._top(set).update(_as_keys(items))
            case pickle.FROZENSET:
                stack.append(set(_as_keys(self._pop_marked())))
            case pickle.BINPUT:
                self.memo[self._number(_U8)] = stack[-1]
            case pickle.GLOBAL:
                stack.append(self._name(self._line(), self._line()))
            case pickle.STACK_GLOBAL:
                stack.append(self._name(*self._pop(2)))
            case pickle.POP:
                stack.pop()
            case pickle.POP_MARK:
                self._pop_marked()
            case pickle.PROTO:
                self._number(_U8)
            case pickle.FRAME:
                self._number(_U64)
            case _:
                stack.append(self._value(code))

    def _value(self, code: bytes) -> Any:
        if code in _TUPLES:
            return tuple(self._pop(_TUPLES[code]))
        if code in _CONTAINERS:
            return _CONTAINERS[code]()
        if code in _CONSTANTS:
            return _CONSTANTS[code]
        if code in _BYTES:
            view = self._sized(_BYTES[code])
            return view if len(view) > _LONGEST_COPIED else bytes(view)
        if code in _PYTHON_2_TEXTS:
            return str(self._sized(_PYTHON_2_TEXTS[code]), "latin-1")  # As gensim reads them.
        match code:
            case pickle.BINFLOAT:
                return self._number(_FLOAT)
            case pickle.BINUNICODE8:
                return str(self._sized(_U64), "utf-8", "surrogatepass")
            case pickle.LONG1:
                return int.from_bytes(self._sized(_U8), "little", signed=True)
            case pickle.INT if (digits := self._line()).removeprefix("-").isdecimal():
                return int(digits)  # Python 2 wrote 64-bit integers so.
        raise MalformedError(f"it has the opcode {code!r}, which no model needs")

    def _call(self, maker: object, arguments: object) -> Any:
        """Values that may be keys, or may be given items, are made at once."""
        if type(maker) is not Name or type(arguments) is not tuple:
            raise MalformedError("it calls something that is not a class")
        if maker in names.DICTS:
            return {}
        if maker in names.SCALARS:
            return arrays.scalar_of(arguments, self._spend)
        if maker in names.BYTES:
            match arguments:
                case ():
                    return b""
                case (str(text), "latin1"):
                    self._spend(len(text))
                    return text.encode("latin-1")
        if maker in names.SETS:
            match arguments:
                case (list(items),):
                    self._spend(len(items))
                    return set(_as_keys(items))
        return Instance(maker, arguments)

    def _spend(self, size: int) -> None:
        self.allowance -= size
        if self.allowance < 0:
            raise MalformedError("it makes far more data than it holds")

    def _name(self, module: object, name: object) -> Name:
        if type(module) is not str or type(name) is not str or len(module + name) > _LONGEST_NAME:
            raise MalformedError("a class has no name")
        self.names.add(named := Name(module, name))
        return named

    def _top(self, kind: type) -> Any:
        """The items of a subclass are dropped, as no class that is allowed is one."""
        if type(self.stack[-1]) is Instance:
            return kind()
        if type(self.stack[-1]) is not kind:
            raise MalformedError(f"it adds items to something that is not a {kind.__name__}")
        return self.stack[-1]

    def _pop(self, count: int) -> list[Any]:
        if not 0 <= count <= len(self.stack):
            raise IndexError
        start = len(self.stack) - count
        items = self.stack[start:]
        del self.stack[start:]
        return items

    def _pop_marked(self) -> list[Any]:
        return self._pop(len(self.stack) - self.marks.pop())

    def _number(self, layout: struct.Struct) -> Any:
        (number,) = layout.unpack_from(self.data, self.at)
        self.at += layout.size
        return number

    def _sized(self, length: struct.Struct) -> memoryview:
        size = self._number(length)
        if size > len(self.data) - self.at:
            raise IndexError
        self.at += size
        return self.data[self.at - size : self.at]

    def _line(self) -> str:
        line, newline, _ = bytes(self.data[self.at : self.at + _LONGEST_NAME]).partition(b"\n")
        if not newline:
            raise IndexError
        self.at += len(line) + 1
        return line.decode()


def _as_keys(values: Sequence[Any]) -> Sequence[Any]:
    """Hashing a tuple of tuples could overflow the stack, or never end."""
    if not _KEY_TYPES.issuperset(map(type, values)):
        for value in values:
            parts = value if type(value) is tuple else (value,)
            if len(parts) > _LONGEST_KEY_TUPLE or not _KEY_TYPES.issuperset(map(type, parts)):
                raise MalformedError("a key is neither text nor a number")
    return values
