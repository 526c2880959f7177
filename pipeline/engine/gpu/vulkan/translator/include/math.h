/* As much of the C library as a kernel may use. */
#define fabsf __builtin_fabsf
#define sqrtf __builtin_sqrtf
