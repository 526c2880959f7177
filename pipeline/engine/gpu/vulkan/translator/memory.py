"""Works out which memory each pointer is into, and gives GLSL for its accesses.

A pointer into the GPU's memory is a 64-bit address. GLSL has no pointers into the arguments, shared
memory, a thread's own arrays or constant tables, so each of those is an array, and a pointer into
it is a 32-bit offset in bytes.
"""

from collections.abc import Callable
from dataclasses import dataclass

from arithmetic import join, piece
from llvm import Kind, NotPortable, Value, located

CELLS = {1: "uint8_t", 2: "uint16_t", 4: "uint", 8: "uvec2", 16: "uvec4"}
PASSES_POINTERS_ON = ("getelementptr", "addrspacecast", "freeze", "select", "phi")
ARGUMENT_OFFSETS = (0, 64)  # of `batch` and `args`, as in vulkan/shaders.h

Let = Callable[[str, str], str]  # names an expression of a type


@dataclass(frozen=True)
class Address:
    base: str
    offset: int


@dataclass(eq=False)
class Memory:
    kind: str  # device, or the op of the value that it starts at
    name: str = ""
    size: int = 0
    data: bytes = b""
    cell: int = 4  # bytes in an element

    def declaration(self) -> str:
        cells = f"{CELLS[self.cell]} {self.name}[{-(-self.size // self.cell)}]"
        if self.kind != "table":
            return f"shared {cells};" if self.kind == "shared" else f"{cells};"
        words = (int.from_bytes(self.data[i:i + 4], "little") for i in range(0, self.size, 4))
        return f"const {cells} = {{{', '.join(f'{word}u' for word in words)}}};"

    def element(self, at: Address, offset: int, align: int) -> str:
        """Spelled so that the driver sees the alignment, and can merge accesses."""
        if align < self.cell or at.offset % align:
            return f"{self.name}[({at.base} + {(at.offset + offset) % 2**32}u) / {self.cell}u]"
        aligned = f"(int({at.base}) >> {align.bit_length() - 1}) * {align // self.cell}"
        return f"{self.name}[{aligned} + {(at.offset + offset) // self.cell}]"

    def pointer(self, name: str, at: Address, offset: int = 0) -> str:
        return f"{name}({at.base} + {(at.offset + offset) % 2**64}ul).value"

    def step(self, size: int, align: int) -> int:
        return min(size & -size, align, 16 if self.kind == "device" else self.cell)

    def read(self, let: Let, at: Address, size: int, align: int) -> list[str]:
        """As words, with zeros after the last byte."""
        step, pieces = self.step(size, align), []
        for offset in range(0, size, step):
            if self.kind == "device":
                cell = self.pointer(f"Bytes{step}", at, offset)
            else:
                cell = self.element(at, offset, align)
            if step > 4:
                vector = let(CELLS[step], cell)
                pieces += [f"{vector}.{lane}" for lane in "xyzw"[:step // 4]]
            elif self.kind == "device" or step == self.cell:
                pieces.append(let("uint", f"uint({cell})"))
            else:
                shift = self.shift(at, offset)
                pieces.append(let("uint", f"bitfieldExtract(uint({cell}), {shift}, {8 * step})"))
        return join(pieces, min(step, 4))

    def shift(self, at: Address, offset: int) -> str:
        return f"int(({at.base} + {(at.offset + offset) % self.cell}u) % {self.cell}u) * 8"

    def write(self, at: Address, size: int, align: int, words: list[str]) -> list[str]:
        if self.kind in ("argument", "table"):
            raise NotPortable("arguments and constant tables cannot be written")
        step, statements = self.step(size, align), []
        for offset in range(0, size, step):
            value = ", ".join(words[offset // 4:(offset + step) // 4]) if step > 4 \
                else piece(words, offset, step)
            if self.kind == "device":
                cell = self.pointer(f"Bytes{step}", at, offset)
                statements.append(f"{cell} = {CELLS[step]}({value});")
                continue
            cell = self.element(at, offset, align)
            if step < self.cell:
                value = f"bitfieldInsert({cell}, {value}, {self.shift(at, offset)}, {8 * step})"
            statements.append(f"{cell} = {CELLS[self.cell]}({value});")
        return statements

    def atomic(self, operation: str, at: Address, bits: int, operand: str) -> str:
        function = "atomic" + operation.removeprefix("u").capitalize()
        if self.kind == "device" and bits == 32 and operation in ("min", "max"):
            return f"uint({function}({self.pointer('Signed', at)}, int({operand})))"
        if operation not in ("min", "max"):
            if self.kind == "device" and bits in (32, 64):
                cell = self.pointer("Wide" if bits == 64 else "Bytes4", at)
                return f"{function}({cell}, {operand})"
            if self.kind == "shared" and bits == 32 and self.cell == 4:
                return f"{function}({self.element(at, 0, 4)}, {operand})"
        raise NotPortable(f"an atomic {operation} of {bits} bits in this memory is not portable")


DEVICE = Memory("device")


def is_pointer(value: Value) -> bool:
    return value.type is not None and value.type.kind == Kind.POINTER


class Memories:
    def __init__(self, code: list[Value]) -> None:
        self.arguments = Memory("argument", "arguments")
        self.arrays: dict[Value, Memory] = {}
        self.found: dict[Value, Memory] = {}
        for value in code:
            if value.op == "store" and value.operands[0].type:
                self.narrow(value, value.operands[1], value.operands[0].type.size)
            elif value.op == "call" and value.detail.startswith("llvm.mem"):
                self.narrow(value, value.operands[0], value.operands[2].number or 1)

    def narrow(self, write: Value, pointer: Value, size: int) -> None:
        """A shared array's elements are as small as its smallest write, or threads would race."""
        with located(write):
            if (memory := self.of(pointer)).kind == "shared":
                memory.cell = memory.step(size, write.align)

    def start_of(self, origin: Value) -> Memory:
        if origin.op == "argument":
            return self.arguments
        if origin.op not in ("alloca", "shared", "table"):
            return DEVICE
        return self.arrays.setdefault(
            origin, Memory(origin.op, f"{origin.op}{len(self.arrays)}", origin.size, origin.data))

    def of(self, pointer: Value) -> Memory:
        """A pointer that was loaded, or made from a number, is into the GPU's memory."""
        todo, seen, memories = [pointer], {pointer}, set()
        while todo:
            value = todo.pop()
            if value in self.found:
                memories.add(self.found[value])
            elif value.op in PASSES_POINTERS_ON:
                more = {operand for operand in value.operands if is_pointer(operand)} - seen
                todo += more
                seen |= more
            elif value.op != "undefined":
                memories.add(self.start_of(value))
        if len(memories) > 1:
            kinds = " or ".join(sorted(memory.kind for memory in memories))
            raise NotPortable(f"a pointer that may be into two memories ({kinds}) is not portable")
        return self.found.setdefault(pointer, memories.pop() if memories else DEVICE)
