"""GLSL for LLVM's operations on single numbers.

An integer is held in a uint or a uint64_t, with zeros above its own bits. One of a single bit is a
bool.
"""

from llvm import Kind, NotPortable, Type

WORD = Type(Kind.INT, 32)
SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "udiv": "/", "urem": "%", "shl": "<<", "lshr": ">>",
           "and": "&", "or": "|", "xor": "^", "fadd": "+", "fsub": "-", "fmul": "*"}
LOGIC = {"and": "&&", "or": "||", "xor": "!=", "add": "!="}
ORDERS = {"eq": "==", "ne": "!=", "gt": ">", "ge": ">=", "lt": "<", "le": "<="}
MAY_OVERFLOW = ("add", "sub", "mul", "shl")


def glsl_type(type_: Type) -> str:
    if type_.kind == Kind.FLOAT:
        return "float"
    return "bool" if type_.bits == 1 else "uint" if type_.bits <= 32 else "uint64_t"


def literal(type_: Type, bits: int) -> str:
    if type_.kind == Kind.FLOAT:
        return f"uintBitsToFloat({bits}u)"
    if type_.bits == 1:
        return "true" if bits else "false"
    return f"{bits % (1 << type_.bits)}{'u' if type_.bits <= 32 else 'ul'}"


def cut(type_: Type, number: str) -> str:
    """From any integer."""
    if type_.bits == 1:
        return f"(uint({number}) & 1u) != 0u"
    held = f"{glsl_type(type_)}({number})"
    return held if type_.bits in (32, 64) else f"({held} & {literal(type_, -1)})"


def signed(type_: Type, number: str) -> str:
    if type_.bits == 1:
        return f"-int({number})"
    if type_.bits < 32:
        return f"bitfieldExtract(int({number}), 0, {type_.bits})"
    spare = -type_.bits % 32
    if spare:
        return f"(int64_t({number} << {spare}) >> {spare})"
    return f"{'int' if type_.bits == 32 else 'int64_t'}({number})"


def binary(op: str, type_: Type, a: str, b: str) -> str:
    if type_.bits == 1 and op in LOGIC:
        return f"{a} {LOGIC[op]} {b}"
    if op == "fdiv":
        return f"exact_quotient({a}, {b})"
    if op == "ashr":
        return cut(type_, f"{signed(type_, a)} >> {b}")
    if op in ("sdiv", "srem"):
        quotient = cut(type_, f"{signed(type_, a)} / {signed(type_, b)}")
        # GLSL's % is undefined for negative numbers.
        return quotient if op == "sdiv" else cut(type_, f"{a} - {quotient} * {b}")
    if op not in SYMBOLS or type_.bits == 1:
        raise NotPortable(f"there is no translation for {op} on {glsl_type(type_)}")
    result = f"{a} {SYMBOLS[op]} {b}"
    return cut(type_, result) if op in MAY_OVERFLOW else result


def compare(predicate: str, type_: Type, a: str, b: str) -> str:
    if predicate[0] == "s":
        a, b = signed(type_, a), signed(type_, b)
    return f"{a} {ORDERS[predicate[-2:]]} {b}"


def convert(op: str, type_: Type, to: Type, a: str) -> str:
    if op in ("sitofp", "uitofp"):
        return f"float({signed(type_, a) if op == 'sitofp' else a})"
    wide = "int" if to.bits <= 32 else "int64_t"
    if op == "sext":
        return cut(to, f"{wide}({signed(type_, a)})")
    if op == "fptosi":
        return cut(to, f"{wide}({a})")
    return f"{glsl_type(to)}({a})" if op == "zext" else cut(to, a)


def intrinsic(name: str, type_: Type, arguments: list[str]) -> str:
    """`name` is what follows "llvm.", without the types."""
    a, b, bits = arguments[0], arguments[-1 if len(arguments) < 3 else 1], type_.bits
    if name in ("smin", "smax"):
        return cut(type_, f"{name[1:]}({signed(type_, a)}, {signed(type_, b)})")
    if name in ("fshl", "fshr") and bits in (8, 16, 32, 64):
        shift = f"({arguments[2]} & {bits - 1}u)"
        return cut(type_, f"{a} << {shift} | {b} >> 1 >> ({bits - 1}u - {shift})" if name == "fshl"
                   else f"{a} << 1 << ({bits - 1}u - {shift}) | {b} >> {shift}")
    forms = {"umin": f"min({a}, {b})", "umax": f"max({a}, {b})", "usub.sat": f"max({a}, {b}) - {b}",
             "abs": cut(type_, f"abs({signed(type_, a)})"), "fabs": f"abs({a})",
             "sqrt": f"exact_root({a})"}
    if bits <= 32:
        forms |= {"ctlz": f"uint({bits - 1} - findMSB({a}))", "ctpop": f"uint(bitCount({a}))"}
        forms["bswap"] = " | ".join(f"bitfieldExtract({a}, {at}, 8) << {bits - 8 - at}"
                                    for at in range(0, bits, 8))
    if name not in forms:
        raise NotPortable(f"there is no translation for llvm.{name} on {glsl_type(type_)}")
    return forms[name]


def join(pieces: list[str], size: int) -> list[str]:
    """Pieces of one, two or four bytes, as words."""
    count = 4 // size
    return [pieces[i] if count == 1 else
            "(" + " | ".join(f"{piece} << {8 * size * k}"
                             for k, piece in enumerate(pieces[i:i + count])) + ")"
            for i in range(0, len(pieces), count)]


def piece(words: list[str], offset: int, size: int) -> str:
    """Up to four bytes that lie within one word."""
    word = words[offset // 4]
    return word if size == 4 else f"bitfieldExtract({word}, {offset % 4 * 8}, {size * 8})"


def to_words(type_: Type, lanes: list[str]) -> list[str]:
    """A value's bytes in memory."""
    if type_.bits > 32:
        return [half for lane in lanes for half in (f"uint({lane})", f"uint({lane} >> 32)")]
    if type_.bits % 8:
        raise NotPortable(f"a number of {type_.bits} bits in memory is not portable")
    return join([f"floatBitsToUint({lane})" if type_.kind == Kind.FLOAT else lane
                 for lane in lanes], type_.bits // 8)


def from_words(type_: Type, words: list[str]) -> list[str]:
    if type_.bits > 32:
        return [f"packUint2x32(uvec2({low}, {high}))"
                for low, high in zip(words[::2], words[1::2], strict=True)]
    if type_.kind == Kind.FLOAT:
        return [f"uintBitsToFloat({word})" for word in words]
    if type_.bits % 8:
        raise NotPortable(f"a number of {type_.bits} bits in memory is not portable")
    size = type_.bits // 8
    return words if type_.lanes == 1 else [piece(words, i * size, size) for i in range(type_.lanes)]
