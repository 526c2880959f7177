#pragma once

/* Builds a file in, as an array with a zero byte after it. Its path is from the top of the source
 * tree, and CMakeLists.txt must list it, since the compiler does not see the dependency. */
#define EMBED_FILE(Type, name, path)                                                               \
    __asm__(".pushsection .rodata\n.balign 16\n" #name ":\n.incbin \"" path "\"\n.byte 0\n"        \
            ".popsection");                                                                        \
    extern __attribute__((visibility("hidden"))) const Type name[]
