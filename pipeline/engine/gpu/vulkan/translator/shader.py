"""Writes one kernel as the body of a compute shader."""

import re

import arithmetic
from arithmetic import WORD, glsl_type, literal
from flow import Flow
from llvm import Block, NotPortable, Type, Value, located
from memory import ARGUMENT_OFFSETS, DEVICE, Address, Memories, is_pointer

WARP = 32
CONVERSIONS = ("trunc", "zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp")
# Declared in device.h, and defined in prelude.glsl.
OUR_FUNCTIONS = ("fln_thread", "fln_block", "fln_block_size", "fln_grid_size", "fln_barrier",
                 "fln_warp_barrier", "fln_exchange", "fln_dot")


class Shader:
    def __init__(self, entry: Block) -> None:
        self.flow = Flow(entry)
        self.code = [value for block in self.flow.order for value in block.code]
        self.memories = Memories(self.code)
        self.names: dict[Value, list[str]] = {}
        self.addresses: dict[Value, Address] = {}
        self.slots: dict[Value, list[str]] = {}  # a phi's, which its sources fill
        self.lines: list[str] = []
        self.count = 0
        self.nest(entry, None)
        arrays = self.memories.arrays.values()
        self.shared_bytes = sum(-(-a.size // 16) * 16 for a in arrays if a.kind == "shared")
        self.is_loose = not self.shared_bytes and not self.calls("fln_barrier")
        self.span = self.find_span()
        self.text = "\n".join([*(a.declaration() for a in arrays if a.kind != "alloca"),
                               "void main() {", "int next;",
                               *(a.declaration() for a in arrays if a.kind == "alloca"),
                               *self.lines, "}", ""])

    def calls(self, name: str) -> list[Value]:
        return [value for value in self.code if value.op == "call" and value.detail == name]

    def find_span(self) -> int:
        """How many neighbouring threads work together, as in shaders.h."""
        span = WARP if self.calls("fln_warp_barrier") else 1
        for call in self.calls("fln_exchange"):
            _, flip, is_whole_warp = call.operands
            if not self.is_loose and not is_whole_warp.number:
                raise NotPortable(f"{call.where}group_sum() is not portable in a kernel that has "
                                  "shared memory or __syncthreads()")
            span = max(span, 1 << flip.number.bit_length() if flip.op == "constant" else WARP)
        return span

    # ---- Values ----

    def let(self, type_: str, expression: str) -> str:
        self.count += 1
        # Without `precise`, the driver may fuse or reorder floats.
        self.lines.append(f"{'precise ' * (type_ == 'float')}{type_} v{self.count} = {expression};")
        return f"v{self.count}"

    def held_as(self, value: Value) -> Type:
        assert value.type
        return WORD if is_pointer(value) and self.memories.of(value) != DEVICE else value.type

    def get(self, value: Value) -> list[str]:
        """An expression for each lane."""
        return self.names.get(value) or [f"({lane})" for lane in self.compute(value)]

    def one(self, value: Value) -> str:
        return self.get(value)[0]

    def as_number(self, value: Value) -> list[str]:
        """For a value that leaves our sight."""
        if is_pointer(value) and self.memories.of(value) != DEVICE:
            raise NotPortable("only a pointer into the GPU's memory can be stored, or used as a "
                              "number")
        return self.get(value)

    def address(self, pointer: Value) -> Address:
        """With the constant offsets set apart, which then cost no instruction."""
        if pointer.op == "addrspacecast":
            return self.address(pointer.operands[0])
        if pointer.op != "getelementptr":
            return Address(self.one(pointer), 0)
        if pointer not in self.addresses:
            type_, start = self.held_as(pointer), self.address(pointer.operands[0])
            terms = [f"{arithmetic.convert('sext', self.held_as(index), type_, self.one(index))} * "
                     f"{literal(type_, stride)}"
                     for index, stride in zip(pointer.operands[1:], pointer.strides, strict=True)]
            base = " + ".join([start.base, *terms])
            self.addresses[pointer] = Address(self.let(glsl_type(type_), base) if terms else base,
                                              start.offset + pointer.number)
        return self.addresses[pointer]

    def read(self, pointer: Value, size: int, align: int) -> list[str]:
        return self.memories.of(pointer).read(self.let, self.address(pointer), size, align)

    def write(self, pointer: Value, size: int, align: int, words: list[str]) -> None:
        self.lines += self.memories.of(pointer).write(self.address(pointer), size, align, words)

    def lane_of(self, index: Value) -> int:
        if index.op != "constant":
            raise NotPortable("a vector's lane must be a constant")
        return index.number

    def compute(self, value: Value) -> list[str]:
        op, operands, type_ = value.op, value.operands, self.held_as(value)
        if op in ("constant", "undefined", "alloca", "shared", "table"):
            return [literal(type_, value.number)]
        if op == "argument":
            return [literal(WORD, ARGUMENT_OFFSETS[value.number])]
        if op == "vector":
            return [self.one(lane) for lane in operands]
        if op == "getelementptr":
            at = self.address(value)
            return [f"{at.base} + {literal(type_, at.offset)}"]
        if op == "call":
            return [self.call(value)]
        if op == "load":
            return arithmetic.from_words(type_, self.read(operands[0], type_.size, value.align))
        if op == "atomicrmw":
            return [self.memories.of(operands[0]).atomic(value.detail, self.address(operands[0]),
                                                         type_.bits, self.one(operands[1]))]
        source, a = self.held_as(operands[0]), self.get(operands[0])
        if op in ("freeze", "addrspacecast"):
            return a
        if op in ("ptrtoint", "inttoptr"):
            return [arithmetic.cut(type_, lane) for lane in self.as_number(operands[0])]
        if op in CONVERSIONS:
            return [arithmetic.convert(op, source, type_, lane) for lane in a]
        if op == "bitcast":
            return arithmetic.from_words(type_, arithmetic.to_words(source, a))
        if op == "fneg":
            return [f"-{lane}" for lane in a]
        if op == "extractelement":
            return [a[self.lane_of(operands[1])]]
        if op == "insertelement":
            lane = self.lane_of(operands[2])
            return [*a[:lane], *self.as_number(operands[1]), *a[lane + 1:]]
        if op == "select":
            # An undefined pointer has no memory of its own, so it takes the other's type.
            return [f"{a[i % len(a)]} ? {glsl_type(type_)}({x}) : {glsl_type(type_)}({y})"
                    for i, (x, y) in enumerate(zip(*map(self.get, operands[1:]), strict=True))]
        pairs = list(zip(a, self.get(operands[1]), strict=True))
        if op not in ("icmp", "fcmp"):
            return [arithmetic.binary(op, type_, x, y) for x, y in pairs]
        if is_pointer(operands[0]) and len(set(map(self.memories.of, operands))) > 1:
            raise NotPortable("pointers into different memories cannot be compared")
        return [arithmetic.compare(value.detail, source, x, y) for x, y in pairs]

    def call(self, value: Value) -> str:
        arguments = [self.one(operand) for operand in value.operands]
        if value.detail in OUR_FUNCTIONS:
            return f"{value.detail}({', '.join(arguments[:2])})"
        name = intrinsic_name(value)
        if not name or not value.type or value.type.lanes > 1 or not arguments:
            raise NotPortable(f"there is no translation for a call of {value.detail}")
        return arithmetic.intrinsic(name, value.type, arguments)

    def run(self, value: Value) -> None:
        if value.op == "store":
            stored, pointer = value.operands
            assert stored.type
            words = arithmetic.to_words(stored.type, self.as_number(stored))
            self.write(pointer, stored.type.size, value.align, words)
        elif value.op == "insertelement":
            self.names[value] = self.compute(value)
        elif value.type:
            type_ = glsl_type(self.held_as(value))
            self.names[value] = [self.let(type_, lane) for lane in self.compute(value)]
        elif intrinsic_name(value) in ("memcpy", "memset"):
            self.fill(value)
        elif value.op != "hint":
            self.lines.append(f"{self.call(value)};")

    def fill(self, call: Value) -> None:
        """memcpy() or memset()."""
        to, source, length = call.operands[:3]
        if length.op != "constant":
            raise NotPortable("a copy or a fill must have a constant size")
        if is_pointer(source):
            words = self.read(source, length.number, call.align)
        else:
            words = [f"{self.one(source)} * 0x1010101u"] * length.number
        self.write(to, length.number, call.align, words)

    # ---- Control flow: `next` names the block that is to run ----

    def declare_phis(self, block: Block) -> None:
        for phi in (value for value in block.code if value.op == "phi"):
            type_ = self.held_as(phi)
            self.slots[phi] = [self.let(glsl_type(type_), literal(type_, 0))
                               for _ in range(type_.lanes)]

    def jump(
        self, block: Block, target: Block, loop: Block | None, nested: set[Block]
    ) -> set[Block]:
        """Here and below, returns the blocks that may be due when control reaches the end."""
        if target.code[0].op in ("ret", "unreachable"):
            self.lines.append("return;")
            return set()
        for phi in (value for value in target.code if value.op == "phi"):
            source = phi.operands[phi.blocks.index(block)]
            if source.op != "undefined":
                self.lines += [f"{slot} = {lane};" for slot, lane in
                               zip(self.slots[phi], self.get(source), strict=True)]
        if target in nested:
            return self.nest(target, loop)
        self.lines.append("continue;" if target is loop else f"next = {self.flow.number[target]};")
        return set() if target is loop else {target}

    def merge(self, blocks: list[Block], due: set[Block], loop: Block | None) -> set[Block]:
        for block in blocks:
            if block in due:
                due = due - {block}
                self.lines.append(f"if (next == {self.flow.number[block]}) {{" if due else "{")
                due |= self.nest(block, loop)
                self.lines.append("}")
        return due

    def nest(self, block: Block, loop: Block | None) -> set[Block]:
        """Writes a block, with all that it dominates. `loop` is the innermost one's header."""
        if block not in self.flow.loops:
            return self.body(block, loop)
        for later in self.flow.following[block]:
            self.declare_phis(later)
        self.lines.append("for (;;) {")
        due = self.body(block, block)
        self.lines += ["break;", "}"]
        return self.merge(self.flow.following[block], due, loop)

    def body(self, block: Block, loop: Block | None) -> set[Block]:
        for value in block.code[:-1]:
            with located(value):
                if value.op == "phi":
                    type_ = glsl_type(self.held_as(value))
                    self.names[value] = [self.let(type_, slot) for slot in self.slots[value]]
                else:
                    self.run(value)
        within, branch = self.flow.within[block], block.code[-1]
        for later in within:
            self.declare_phis(later)
        nested = {later for later in within
                  if sum(self.flow.number[source] < self.flow.number[later]
                         for source in self.flow.predecessors[later]) == 1}
        if len(branch.blocks) < 2:
            due = self.jump(block, branch.blocks[0] if branch.blocks else Block([branch]), loop,
                            nested)
        else:
            self.lines.append(f"if ({self.one(branch.operands[0])}) {{")
            due = self.jump(block, branch.blocks[0], loop, nested)
            self.lines.append("} else {")
            due |= self.jump(block, branch.blocks[1], loop, nested)
            self.lines.append("}")
        return self.merge(within, due, loop)


def intrinsic_name(call: Value) -> str:
    """Without "llvm." and the types; empty for any other function."""
    match = re.fullmatch(r"llvm\.(.+?)(\.(v\d+)?[ipf]\d+)*", call.detail)
    return match[1] if match else ""
