"""Reads a module of LLVM IR into plain records, through LLVM's own C API."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum

# By their numbers in llvm-c/Core.h, which do not change.
OPCODES = {
    1: "ret", 2: "br", 7: "unreachable", 8: "add", 9: "fadd", 10: "sub", 11: "fsub", 12: "mul",
    13: "fmul", 14: "udiv", 15: "sdiv", 16: "fdiv", 17: "urem", 18: "srem", 20: "shl", 21: "lshr",
    22: "ashr", 23: "and", 24: "or", 25: "xor", 26: "alloca", 27: "load", 28: "store",
    29: "getelementptr", 30: "trunc", 31: "zext", 32: "sext", 33: "fptoui", 34: "fptosi",
    35: "uitofp", 36: "sitofp", 39: "ptrtoint", 40: "inttoptr", 41: "bitcast", 42: "icmp",
    43: "fcmp", 44: "phi", 45: "call", 46: "select", 50: "extractelement", 51: "insertelement",
    57: "atomicrmw", 60: "addrspacecast", 66: "fneg", 68: "freeze",
}
INT_PREDICATES = dict(enumerate(
    ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"], 32))
FLOAT_PREDICATES = dict(enumerate(["oeq", "ogt", "oge", "olt", "ole"], 1))
ATOMICS = {1: "add", 3: "and", 5: "or", 6: "xor", 7: "max", 8: "min", 9: "umax", 10: "umin"}
HINTS = ("llvm.lifetime.", "llvm.assume", "llvm.experimental.noalias.")
VOID, FLOAT, INTEGER, STRUCT, ARRAY, POINTER, VECTOR = 0, 2, 8, 10, 11, 12, 13
SHARED_SPACE = 3
TRIPLE = b"nvptx64-nvidia-cuda"
# Wide accesses, no switches, and loops with one way in, one way back and phis at their exits.
PASSES = (b"function(sroa,early-cse,infer-address-spaces,load-store-vectorizer,dce,lower-switch,"
          b"loop-simplify,lcssa)")


class NotPortable(Exception):
    """The kernel does something that has no translation."""


class Kind(Enum):
    INT = "integer"
    FLOAT = "float"
    POINTER = "pointer"


@dataclass(frozen=True)
class Type:
    """A number, or a vector of them."""

    kind: Kind
    bits: int
    lanes: int = 1

    @property
    def size(self) -> int:
        return (self.bits * self.lanes + 7) // 8


@dataclass(eq=False)
class Value:
    """An instruction, or one of: constant, vector, undefined, argument, shared, table."""

    op: str
    type: Type | None
    operands: list[Value] = field(default_factory=list)
    detail: str = ""  # the function called, the predicate, or the atomic operation
    number: int = 0  # a constant's bits, an argument's position, an address's constant offset
    size: int = 0  # bytes of an alloca, shared or table
    align: int = 0  # of an access, or of all the pointers in a call
    data: bytes = b""  # of a table
    strides: list[int] = field(default_factory=list)  # for an address's operands after the first
    blocks: list[Block] = field(default_factory=list)  # a branch's targets, or a phi's sources
    where: str = ""


@dataclass(eq=False)
class Block:
    code: list[Value] = field(default_factory=list)

    @property
    def successors(self) -> list[Block]:
        return self.code[-1].blocks


@contextmanager
def located(value: Value) -> Iterator[None]:
    """Puts the instruction's file and line before any complaint."""
    try:
        yield
    except NotPortable as problem:
        raise NotPortable(f"{value.where}{problem}") from None


class Library:
    """Every argument is a pointer or a whole number, and so is every result."""

    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)

    def __call__(self, name: str, *arguments: object) -> int:
        function = self.library["LLVM" + name]
        function.restype = ctypes.c_uint64
        return int(function(*(ctypes.c_uint64(a) if isinstance(a, int) else a for a in arguments)))

    def small(self, name: str, *arguments: object) -> int:
        """For a result of 32 bits."""
        return self(name, *arguments) & 0xFFFFFFFF

    def text(self, name: str, *arguments: object) -> str:
        return ctypes.string_at(self(name, *arguments)).decode()

    def sized_text(self, name: str, handle: int) -> str:
        length = ctypes.c_size_t()
        start = self(name, handle, ctypes.byref(length))
        return ctypes.string_at(start, length.value).decode() if start else ""

    def each(self, what: str, parent: int) -> Iterator[int]:
        child = self("GetFirst" + what, parent)
        while child:
            yield child
            child = self("GetNext" + what, child)


class Module:
    def __init__(self, library: str, source: bytes) -> None:
        llvm = self.llvm = Library(library)
        module, target, message = ctypes.c_uint64(), ctypes.c_uint64(), ctypes.c_char_p()
        buffer = llvm("CreateMemoryBufferWithMemoryRangeCopy", source, len(source), b"kernels")
        for part in ("TargetInfo", "Target", "TargetMC"):
            llvm("InitializeNVPTX" + part)
        if llvm.small("ParseIRInContext", llvm("ContextCreate"), buffer, ctypes.byref(module),
                      ctypes.byref(message)) or \
                llvm.small("GetTargetFromTriple", TRIPLE, ctypes.byref(target),
                           ctypes.byref(message)):
            raise RuntimeError((message.value or b"").decode())
        self.handle = module.value
        machine = llvm("CreateTargetMachine", target.value, TRIPLE, b"", b"", 0, 0, 0)
        if error := llvm("RunPasses", self.handle, PASSES, machine,
                         llvm("CreatePassBuilderOptions")):
            raise RuntimeError(llvm.text("GetErrorMessage", error))
        self.layout = llvm("GetModuleDataLayout", self.handle)
        self.values: dict[int, Value] = {}
        self.blocks: dict[int, Block] = {}

    def kernels(self) -> dict[str, int]:
        """Their handles by name. A function that was not inlined has a mangled one."""
        named = {self.llvm.sized_text("GetValueName2", function): function
                 for function in self.llvm.each("Function", self.handle)
                 if not self.llvm.small("IsDeclaration", function)}
        return {name: function for name, function in named.items() if not name.startswith("_Z")}

    def read(self, function: int) -> Block:
        """Returns the block that it starts with."""
        llvm = self.llvm
        for position in range(llvm.small("CountParams", function)):
            self.values[llvm("GetParam", function, position)] = \
                Value("argument", Type(Kind.POINTER, 64), number=position)
        instructions = []
        for handle in llvm.each("BasicBlock", function):
            block = self.blocks[handle] = Block()
            for instruction in llvm.each("Instruction", handle):
                where = self.where(instruction) or (block.code[-1].where if block.code else "")
                block.code.append(self.values.setdefault(instruction, Value("", None, where=where)))
                instructions.append(instruction)
        for instruction in instructions:
            value = self.values[instruction]
            with located(value):
                self.describe(value, instruction, llvm.small("GetInstructionOpcode", instruction))
        return self.blocks[llvm("GetEntryBasicBlock", function)]

    def where(self, instruction: int) -> str:
        line = self.llvm.small("GetDebugLocLine", instruction)
        return (
            f"{self.llvm.sized_text('GetDebugLocFilename', instruction)}:{line}: " if line else ""
        )

    def unknown(self, handle: int) -> NotPortable:
        text = self.llvm.text("PrintValueToString", handle).split(", !")[0].strip()
        return NotPortable(f'there is no translation for "{text}"')

    def size_of(self, type_: int) -> int:
        return self.llvm("ABISizeOfType", self.layout, type_)

    def type_of(self, type_: int) -> Type | None:
        llvm = self.llvm
        kind, lanes, element = llvm.small("GetTypeKind", type_), 1, type_
        if kind == VECTOR:
            lanes, element = llvm.small("GetVectorSize", type_), llvm("GetElementType", type_)
            kind = llvm.small("GetTypeKind", element)
        if kind == INTEGER and (bits := llvm.small("GetIntTypeWidth", element)) <= 64:
            return Type(Kind.INT, bits, lanes)
        known = {VOID: None, FLOAT: Type(Kind.FLOAT, 32, lanes),
                 POINTER: Type(Kind.POINTER, 64, lanes)}
        if kind not in known:
            raise NotPortable(f"the type {llvm.text('PrintTypeToString', type_)} is not portable")
        return known[kind]

    def operands(self, handle: int) -> list[int]:
        return [self.llvm("GetOperand", handle, i)
                for i in range(self.llvm.small("GetNumOperands", handle))]

    def describe(self, value: Value, handle: int, opcode: int) -> None:
        llvm = self.llvm
        op = value.op = OPCODES.get(opcode, "")
        if not op:
            raise self.unknown(handle)
        value.type = self.type_of(llvm("TypeOf", handle))
        operands = self.operands(handle)
        if op == "getelementptr":
            self.describe_address(value, handle, operands)
            return
        if op == "br":
            value.blocks = [self.blocks[llvm("GetSuccessor", handle, i)]
                            for i in range(llvm.small("GetNumSuccessors", handle))]
            operands = operands[:len(value.blocks) - 1]
        elif op == "phi":
            value.blocks = [self.blocks[llvm("GetIncomingBlock", handle, i)]
                            for i in range(len(operands))]
        elif op == "call":
            if not llvm("IsAFunction", operands[-1]):
                raise NotPortable("assembly and calls through pointers are not portable")
            value.detail = llvm.sized_text("GetValueName2", operands.pop())
            if value.detail.startswith(HINTS):
                value.op, operands = "hint", []
            value.align = min((self.alignment(handle, i) for i, operand in enumerate(operands)
                               if llvm.small("GetTypeKind", llvm("TypeOf", operand)) == POINTER),
                              default=1)
        elif op == "alloca":
            value.size = self.size_of(llvm("GetAllocatedType", handle))
        elif op in ("load", "store"):
            value.align = llvm.small("GetAlignment", handle)
        elif op in ("icmp", "fcmp", "atomicrmw"):
            getter, names = {"icmp": ("GetICmpPredicate", INT_PREDICATES),
                             "fcmp": ("GetFCmpPredicate", FLOAT_PREDICATES),
                             "atomicrmw": ("GetAtomicRMWBinOp", ATOMICS)}[op]
            value.detail = names.get(llvm.small(getter, handle), "")
            if not value.detail:
                raise self.unknown(handle)
        value.operands = [self.value_of(operand) for operand in operands]

    def alignment(self, call: int, argument: int) -> int:
        kind = self.llvm.small("GetEnumAttributeKindForName", b"align", len("align"))
        attribute = self.llvm("GetCallSiteEnumAttribute", call, argument + 1, kind)
        return self.llvm("GetEnumAttributeValue", attribute) if attribute else 1

    def describe_address(self, value: Value, handle: int, operands: list[int]) -> None:
        """As a base, a constant offset, and indices with their strides."""
        llvm = self.llvm
        value.operands = [self.value_of(operands[0])]
        type_ = llvm("GetGEPSourceElementType", handle)
        for depth, index in enumerate(operands[1:]):
            constant = llvm("IsAConstantInt", index)
            number = ctypes.c_int64(llvm("ConstIntGetSExtValue", index)).value if constant else 0
            if depth and llvm.small("GetTypeKind", type_) == STRUCT:
                value.number += llvm("OffsetOfElement", self.layout, type_, number)
                type_ = llvm("StructGetTypeAtIndex", type_, number)
                continue
            type_ = llvm("GetElementType", type_) if depth else type_
            value.number += number * self.size_of(type_)
            if not constant:
                value.operands.append(self.value_of(index))
                value.strides.append(self.size_of(type_))

    def value_of(self, handle: int) -> Value:
        if handle not in self.values:
            self.values[handle] = self.constant(handle)
        return self.values[handle]

    def constant(self, handle: int) -> Value:
        llvm = self.llvm
        type_ = self.type_of(llvm("TypeOf", handle))
        if llvm("IsAGlobalVariable", handle):
            size = self.size_of(llvm("GlobalGetValueType", handle))
            if llvm.small("GetPointerAddressSpace", llvm("TypeOf", handle)) == SHARED_SPACE:
                return Value("shared", type_, size=size)
            if not llvm.small("IsGlobalConstant", handle):
                raise NotPortable("a variable outside a kernel is not portable")
            return Value("table", type_, size=size,
                         data=self.bytes_of(llvm("GetInitializer", handle)))
        if llvm("IsAConstantExpr", handle):
            value = Value("", None)
            self.describe(value, handle, llvm.small("GetConstOpcode", handle))
            return value
        if type_ and type_.lanes > 1:
            return Value("vector", type_, [self.value_of(llvm("GetAggregateElement", handle, i))
                                           for i in range(type_.lanes)])
        if llvm("IsAUndefValue", handle):
            return Value("undefined", type_)
        return Value("constant", type_, number=int.from_bytes(self.bytes_of(handle), "little"))

    def bytes_of(self, constant: int) -> bytes:
        llvm = self.llvm
        type_ = llvm("TypeOf", constant)
        kind, size = llvm.small("GetTypeKind", type_), self.size_of(type_)
        if llvm.small("IsNull", constant):
            return bytes(size)
        if llvm("IsAConstantFP", constant) and kind == FLOAT:
            constant = llvm("ConstBitCast", constant,
                            llvm("Int32TypeInContext", llvm("GetTypeContext", type_)))
        if llvm("IsAConstantInt", constant):
            return llvm("ConstIntGetZExtValue", constant).to_bytes(size, "little")
        if kind == ARRAY:
            return b"".join(self.bytes_of(llvm("GetAggregateElement", constant, i))
                            for i in range(llvm("GetArrayLength2", type_)))
        if kind != STRUCT:
            raise self.unknown(constant)
        data = b""
        for i in range(llvm.small("CountStructElementTypes", type_)):
            data = data.ljust(llvm("OffsetOfElement", self.layout, type_, i), b"\0")
            data += self.bytes_of(llvm("GetAggregateElement", constant, i))
        return data.ljust(size, b"\0")
