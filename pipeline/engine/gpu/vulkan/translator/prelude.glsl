#version 460
/* What every translated kernel starts with. */
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_KHR_shader_subgroup_shuffle : require

/* Floats round to nearest even. */
spirv_execution_mode(capabilities = [4467], 4462, 32);

/* As in shaders.h. */
layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(constant_id = 2) const uint BLOCK_WIDTH = 1;
layout(constant_id = 3) const uint BLOCK_HEIGHT = 1;
layout(constant_id = 4) const uint EXCHANGE_SLOTS = 1;
layout(binding = 0, std430) uniform Arguments { uint arguments[64]; };

#define POINTER(Name, Type, alignment) \
    layout(buffer_reference, buffer_reference_align = alignment, std430) buffer Name { Type value; }
POINTER(Bytes1, uint8_t, 1);
POINTER(Bytes2, uint16_t, 2);
POINTER(Bytes4, uint, 4);
POINTER(Bytes8, uvec2, 8);
POINTER(Bytes16, uvec4, 16);
POINTER(Signed, int, 4);
POINTER(Wide, uint64_t, 8);

/* A block is one workgroup, unless it has been cut into several. */
#define fln_block_size(axis) uvec3(BLOCK_WIDTH, BLOCK_HEIGHT, 1)[axis]
#define IS_WHOLE(axis)       (fln_block_size(axis) == gl_WorkGroupSize[axis])
#define fln_thread(axis) \
    (IS_WHOLE(axis) ? gl_LocalInvocationID[axis] : gl_GlobalInvocationID[axis] % fln_block_size(axis))
#define fln_block(axis) \
    (IS_WHOLE(axis) ? gl_WorkGroupID[axis] : gl_GlobalInvocationID[axis] / fln_block_size(axis))
#define fln_grid_size(axis) (gl_NumWorkGroups[axis] * gl_WorkGroupSize[axis] / fln_block_size(axis))

#define fln_barrier() barrier()

/* Where sub-groups are too narrow, threads exchange values through shared memory. */
const bool SUBGROUPS_SERVE = EXCHANGE_SLOTS == 1;
shared uint exchanged[EXCHANGE_SLOTS];

uint fln_exchange(uint value, uint flip)
{
    if (SUBGROUPS_SERVE)
        return subgroupShuffle(value, gl_SubgroupInvocationID ^ flip);
    exchanged[gl_LocalInvocationIndex] = value;
    barrier();
    value = exchanged[gl_LocalInvocationIndex ^ flip];
    barrier();
    return value;
}

void fln_warp_barrier()
{
    if (SUBGROUPS_SERVE)
        subgroupBarrier();
    else
        barrier();
}

/* OpSUDot on packed bytes, which a driver does in one instruction where the GPU has it. */
spirv_instruction(capabilities = [6018, 6019], id = 4452)
int mixed_dot(int signed_bytes, uint unsigned_bytes, spirv_literal int format);
#define fln_dot(unsigned_bytes, signed_bytes) uint(mixed_dot(int(signed_bytes), unsigned_bytes, 0))

/* Vulkan lets / and sqrt() be a few units wrong. Integer remainders round them as IEEE 754 does,
 * where the operands and the result are normal numbers, or the first operand is zero. */
const uint SIGN = 0x80000000u, ONE = 0x800000u;

uint mantissa(uint bits)
{
    return bits & (ONE - 1u) | ONE;
}

float exact_quotient(float dividend, float divisor)
{
    const uint a = floatBitsToUint(dividend), b = floatBitsToUint(divisor), sign = (a ^ b) & SIGN;
    const uint below = mantissa(b), is_less = uint(mantissa(a) < below);
    const uint above = mantissa(a) << is_less;
    uint quotient = uint(float(above) / float(below) * float(ONE));
    int rest = int((above << 23) - quotient * below);
    const int more = int(floor(float(rest) / float(below) + 0.5));
    rest -= more * int(below);
    quotient += uint(more + int(2 * rest > int(below)) - int(2 * rest < -int(below)));
    const uint exponent = (a >> 23 & 255u) - (b >> 23 & 255u) + 126u - is_less;
    return uintBitsToFloat(sign | (dividend == 0.0 ? 0u : (exponent << 23) + quotient));
}

float exact_root(float square)
{
    const uint bits = floatBitsToUint(square), exponent = (bits >> 23) + 127u;
    const uint scaled = mantissa(bits) << (exponent & 1u);
    uint root = uint(sqrt(float(scaled) * float(ONE)));
    root += uint(int(floor(float(int((scaled << 23) - root * root)) / float(2u * root) + 0.5)));
    const int rest = int((scaled << 23) - root * root);
    root += uint(int(rest > int(root)) - int(rest <= -int(root)));
    return square == 0.0 ? square : uintBitsToFloat(((exponent >> 1) - 1u << 23) + root);
}

