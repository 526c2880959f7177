"""The translator by itself, with no device. The arguments are its command.

What its output computes is tested by running every stage on lavapipe.
"""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

COMMAND = sys.argv[1:]
sys.path.insert(0, str(Path(next(word for word in COMMAND if word.endswith(".py"))).parent))

import arithmetic  # noqa: E402
from flow import Flow  # noqa: E402
from llvm import Block, Kind, NotPortable, Type, Value  # noqa: E402

SOURCE = """#include "filters/kernel.cuh"
struct Args {{ int *data; int count; float scale; }};
{outside}
FLN_KERNEL(sample_run, Args)
{{
    int *data = args.data; [[maybe_unused]] const int i = thread_x();
    {body}
}}
"""


class Kernels(unittest.TestCase):
    def translate(self, body, outside=""):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "sample.cu").write_text(SOURCE.format(body=body, outside=outside))
            result = subprocess.run([*COMMAND, "sample.cu", "sample.h"], cwd=folder, text=True,
                                    capture_output=True, check=False)
            if result.returncode:
                self.assertFalse((folder / "sample.h").exists())
                return result.stderr, None
            entry = re.search(r"sizeof sample_run, (.*)}", (folder / "sample.h").read_text())[1]
            return (folder / "sample_run.comp").read_text().split("void main")[1], entry

    def test_says_what_a_kernel_needs(self):
        for body, entry in [
            ("data[i] = 1;", "0, 1, true"),
            ("if (i < 64) data[i] = group_sum<8>(i);", "0, 8, true"),
            ("data[i] = warp_from_before(i, 1);", "0, 32, true"),
            ("__shared__ short s[100]; s[i] = i; __syncthreads(); data[i] = s[i ^ 1];",
             "208, 1, false"),
        ]:
            self.assertEqual(self.translate(body)[1], entry, body)

    def test_refuses_what_it_does_not_know_and_says_where(self):
        for body, outside, words in [
            ("data[i] = data[i] * 0.1 + 0.7;", "", "the type double is not portable"),
            ('asm volatile("membar.gl;");', "", "assembly"),
            ("data[i] = other(i);", "int other(int);", "a call of _Z5otheri"),
            ("data[i] = __builtin_floorf(args.scale * i) * args.scale;", "", "llvm.floor"),
            ("data[i] = counter++;", "__attribute__((device)) int counter;", "outside a kernel"),
            (
                "__shared__ int s[9]; s[i] = 1; __syncthreads();"
                "data[i] = (i ? s : data)[args.count];",
                "",
                "two memories",
            ),
            (
                "int own[9] = {}; own[i] = 1; *(int **)data = own;",
                "",
                "only a pointer into the GPU",
            ),
            ("__builtin_memset(data, 0, args.count);", "", "a constant size"),
            (
                "__shared__ int s; s = 0; __syncthreads(); atomicMax(&s, i); data[i] = s;",
                "",
                "an atomic max",
            ),
        ]:
            text, entry = self.translate(body, outside)
            self.assertIsNone(entry, body)
            self.assertRegex(
                text,
                rf"(sample\.cu:7|device\.h:\d+): error: in the kernel sample_run, "
                rf".*{words}",
            )

    def test_a_group_cannot_share_a_barrier(self):
        text, _ = self.translate("__syncthreads(); data[i] = group_sum<8>(i);")
        self.assertIn("group_sum() is not portable", text)

    def test_floats_are_exact(self):
        text, _ = self.translate("data[i] = __builtin_sqrtf(args.scale) / (args.scale * i + 1);")
        self.assertIn("exact_root(", text)
        self.assertIn("exact_quotient(", text)
        self.assertNotRegex(text, r"(?m)^float ")

    def test_threads_never_share_an_element_of_shared_memory(self):
        text, _ = self.translate("__shared__ int s[64]; ((char *)s)[i] = i; __syncthreads();"
                                 "data[i] = s[i];")
        self.assertRegex(text, r"shared0\[.*\] = uint8_t\(")
        self.assertNotIn("bitfieldInsert", text)

    def test_wide_accesses_stay_wide(self):
        text, _ = self.translate("auto *at = (Samples<int16_t, 8> *)data + i; auto run = *at;"
                                 "for (auto &word : run.at) word *= 3; *at = run;")
        self.assertEqual(re.findall(r"Bytes\d+", text), ["Bytes16"] * 2)


def blocks(*successors):
    made = [Block([Value("br", None)]) for _ in successors]
    for block, targets in zip(made, successors, strict=True):
        block.code[0].blocks = [made[target] for target in targets]
    return made


class Nesting(unittest.TestCase):
    def test_an_exit_from_two_loops_follows_the_outer(self):
        entry, outer, inner, latch, after, far, end = blocks(
            [1], [2], [3, 5], [2, 4], [1, 6], [6], []
        )
        flow = Flow(entry)
        self.assertEqual(flow.loops, {outer: {outer, inner, latch, after}, inner: {inner, latch}})
        self.assertEqual(flow.following[inner], [after])
        self.assertEqual(flow.following[outer], [far, end])

    def test_a_loop_with_two_ways_in_is_refused(self):
        with self.assertRaisesRegex(NotPortable, "a jump into a loop"):
            Flow(blocks([1, 2], [2], [1])[0])


class Arithmetic(unittest.TestCase):
    BYTE = Type(Kind.INT, 8)

    def test_narrow_numbers_keep_zeros_above(self):
        self.assertEqual(arithmetic.literal(self.BYTE, -1), "255u")
        self.assertEqual(arithmetic.binary("add", self.BYTE, "a", "b"), "(uint(a + b) & 255u)")
        self.assertEqual(arithmetic.binary("lshr", self.BYTE, "a", "b"), "a >> b")

    def test_a_signed_remainder_is_not_left_to_glsl(self):
        self.assertNotIn("%", arithmetic.binary("srem", arithmetic.WORD, "a", "b"))

    def test_lanes_lie_in_little_endian_order(self):
        self.assertEqual(arithmetic.to_words(Type(Kind.INT, 16, 3), ["a", "b", "c"]),
                         ["(a << 0 | b << 16)", "(c << 0)"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], verbosity=2)
