"""Turns the kernels of a .cu file into SPIR-V, as a header that defines NAME_shaders (shaders.h).

    .cu --clang--> LLVM IR --this--> GLSL --glslang--> SPIR-V
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from llvm import Module, NotPortable
from shader import Shader

HERE = Path(__file__).resolve().parent
# Lanes of vectors would only be taken apart again, and GLSL has no pointers to pass to functions.
CLANG_FLAGS = [
    "-xcuda", "--cuda-device-only", "--cuda-gpu-arch=sm_52", "--cuda-path=/nonexistent",
    "-nogpulib", "-nogpuinc", "-nostdlibinc", "-ffreestanding", "-std=c++17", "-O3",
    "-ffp-contract=off", "-fno-math-errno", "-fno-strict-aliasing", "-fno-vectorize",
    "-fno-slp-vectorize", "-fno-jump-tables", "-mllvm", "-force-attribute=alwaysinline",
    "-gline-tables-only", "-S", "-emit-llvm", f"-I{HERE}/include", f"-include{HERE}/device.h",
]


def run(command: list[str], text: str = "") -> str:
    result = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode:
        sys.exit(f"{result.stdout}{command[0]} failed.")
    return result.stdout


def compile_shader(glslang: str, shader: Shader, path: Path) -> str:
    """Returns the words in C. The GLSL and the SPIR-V stay beside each other, to be looked at."""
    path.write_text((HERE / "prelude.glsl").read_text() + shader.text)
    binary = path.with_suffix(".spv")
    run(
        [
            glslang,
            "--quiet",
            "-g0",
            "-Os",
            "--target-env",
            "vulkan1.3",
            str(path),
            "-o",
            str(binary),
        ]
    )
    return ",".join(map(str, memoryview(binary.read_bytes()).cast("I")))


def translate(options: argparse.Namespace) -> str:
    output = Path(options.output)
    module = Module(options.llvm, run(
        [options.clang, *CLANG_FLAGS, f"-I{options.include}", "-MD", "-MT", str(output), "-MF",
         f"{output}.d", options.source, "-o", "-"]).encode())
    arrays, entries = [], []
    for name, function in module.kernels().items():
        try:
            shader = Shader(module.read(function))
        except NotPortable as problem:
            place, reason = re.split(r"(?<=\d: )|^(?!.*:\d+: )", str(problem), maxsplit=1)
            sys.exit(f"{place or options.source + ': '}error: in the kernel {name}, {reason}. See "
                     '"Portable kernels" in docs/adding-a-stage.md.')
        words = compile_shader(options.glslang, shader, output.with_name(f"{name}.comp"))
        arrays.append(f"static const uint32_t {name}[] = {{{words}}};\n")
        entries.append(f'    {{"{name}", {name}, sizeof {name}, {shader.shared_bytes}, '
                       f"{shader.span}, {str(shader.is_loose).lower()}}},\n")
    return (f'#include "pipeline/engine/gpu/vulkan/shaders.h"\n\n{"".join(arrays)}\n'
            f'static const Shader {Path(options.source).stem}_shaders[] = {{\n{"".join(entries)}'
            "    {0},\n};\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clang", required=True, help="version 19 or later")
    parser.add_argument("--llvm", required=True, help="that clang's libLLVM")
    parser.add_argument("--glslang", required=True)
    parser.add_argument("--include", required=True, help="the top of the source tree")
    parser.add_argument("source")
    parser.add_argument("output")
    options = parser.parse_args()
    # Blocks nest as deeply as the longest chain of dominators.
    sys.setrecursionlimit(20000)
    Path(options.output).write_text(translate(options))


if __name__ == "__main__":
    main()
