"""Nests a kernel's blocks, since GLSL has no goto.

A block holds those that it dominates, so a value is in scope wherever it is used. A loop holds its
own blocks, and is followed by those that it leaves to.
"""

from llvm import Block, NotPortable


def reverse_postorder(entry: Block) -> list[Block]:
    order, seen, path = [], {entry}, [(entry, list(entry.successors))]
    while path:
        block, left = path[-1]
        if not left:
            order.append(block)
            path.pop()
        elif (successor := left.pop()) not in seen:
            seen.add(successor)
            path.append((successor, list(successor.successors)))
    return order[::-1]


class Flow:
    def __init__(self, entry: Block) -> None:
        self.order = reverse_postorder(entry)
        self.number = {block: i for i, block in enumerate(self.order)}
        self.predecessors: dict[Block, list[Block]] = {block: [] for block in self.order}
        for block in self.order:
            for successor in block.successors:
                self.predecessors[successor].append(block)
        dominators = self.find_dominators()
        self.loops = self.find_loops(dominators)  # by their headers, the outermost first
        self.within: dict[Block, list[Block]] = {block: [] for block in self.order}
        self.following: dict[Block, list[Block]] = {block: [] for block in self.order}
        for block in self.order[1:]:
            parent = max(dominators[block] - {block}, key=self.number.__getitem__)
            left = [header for header, loop in self.loops.items()
                    if parent in loop and block not in loop]
            (self.following[left[0]] if left else self.within[parent]).append(block)

    def find_dominators(self) -> dict[Block, set[Block]]:
        """One pass is enough where every loop has one way in."""
        dominators: dict[Block, set[Block]] = {}
        for block in self.order:
            known = [dominators[other] for other in self.predecessors[block] if other in dominators]
            dominators[block] = (set.intersection(*known) if known else set()) | {block}
        return dominators

    def find_loops(self, dominators: dict[Block, set[Block]]) -> dict[Block, set[Block]]:
        loops = {}
        for header in self.order:
            todo = [block for block in self.predecessors[header]
                    if self.number[block] >= self.number[header]]
            if any(header not in dominators[block] for block in todo):
                raise NotPortable(f"{header.code[-1].where}a jump into a loop is not portable")
            if todo:
                loops[header] = {header}
            while todo:
                if (block := todo.pop()) not in loops[header]:
                    loops[header].add(block)
                    todo += self.predecessors[block]
        return loops
