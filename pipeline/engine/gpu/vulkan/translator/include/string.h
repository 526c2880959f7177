/* As much of the C library as a kernel may use. */
#define memcpy __builtin_memcpy
#define memset __builtin_memset
