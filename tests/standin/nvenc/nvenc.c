/* A stand-in for libnvidia-encode.so.1, so that FFmpeg's real NVENC code runs in the tests. It
 * reorders frames as B-frames would, writes lossless 8-bit 4:2:0 H.264 or HEVC, and aborts if a
 * buffer is freed while it is registered. It says on standard error how it was set up.
 *
 *   FLN_STANDIN_NVENC=none      the GPU has no encoder
 *   FLN_STANDIN_NVENC=kepler    it has no HEVC
 *   FLN_STANDIN_NVENC=turing    it cannot code fields
 *
 * The fields that it uses lie at the same places in every version of the header from 11.1 on. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cuda.h>
#pragma GCC visibility push(default)
#include <ffnvcodec/nvEncodeAPI.h>
#pragma GCC visibility pop

#include "tests/standin/nvenc/h264.h"
#include "tests/standin/nvenc/hevc.h"

enum { MOST_B_FRAMES = 4, MOST_REGISTERED = 256 };

/* A picture to encode: in our own memory, or registered. */
typedef struct Input {
    uint8_t *data;
    uint32_t pitch, height;
    NV_ENC_BUFFER_FORMAT format;
} Input;

typedef struct OutputBuffer {
    uint64_t time;
    NV_ENC_PIC_TYPE type;
    size_t size;
    uint8_t data[];
} OutputBuffer;

typedef struct Submitted {
    const Input *input;
    OutputBuffer *output;
    uint64_t time;
    unsigned order;
} Submitted;

typedef struct Encoder {
    Sequence sequence;
    bool is_hevc; /* which gets no B-frames */
    int b_frames;
    unsigned frames; /* since the last IDR picture */
    Submitted waiting[MOST_B_FRAMES + 1];
    int waiting_count;
    Input registered[MOST_REGISTERED];
} Encoder;

static bool is_model(const char *name)
{
    const char *model = getenv("FLN_STANDIN_NVENC");
    return model && !strcmp(model, name);
}

static bool is_hevc(GUID codec)
{
    return !memcmp(&codec, &NV_ENC_CODEC_HEVC_GUID, sizeof codec);
}

static void check_registered(const Encoder *encoder)
{
    for (const Input *input = encoder->registered; input < encoder->registered + MOST_REGISTERED;
         input++) {
        unsigned type = CU_MEMORYTYPE_DEVICE;
        if (input->data)
            cuPointerGetAttributes(1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE},
                                   &(void *){&type}, (uintptr_t)input->data);
        if (type != CU_MEMORYTYPE_DEVICE) {
            (void)fputs("stand-in NVENC: a buffer was freed while it was registered\n", stderr);
            abort();
        }
    }
}

static NVENCSTATUS allocate(void **memory, size_t size)
{
    return (*memory = calloc(1, size)) ? NV_ENC_SUCCESS : NV_ENC_ERR_OUT_OF_MEMORY;
}

static NVENCSTATUS release(void *encoder, void *memory)
{
    (void)encoder;
    free(memory);
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS accept(void *encoder, void *buffer)
{
    (void)encoder, (void)buffer;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS open_session(NV_ENC_OPEN_ENCODE_SESSION_EX_PARAMS *parameters, void **encoder)
{
    (void)parameters;
    return is_model("none") ? NV_ENC_ERR_UNSUPPORTED_DEVICE : allocate(encoder, sizeof(Encoder));
}

static NVENCSTATUS destroy(void *encoder)
{
    return release(NULL, encoder);
}

static const char *last_error(void *encoder)
{
    (void)encoder;
    return "a failure made by the stand-in";
}

static NVENCSTATUS count_codecs(void *encoder, uint32_t *count)
{
    (void)encoder;
    *count = is_model("kepler") ? 1 : 2;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS list_codecs(void *encoder, GUID *codecs, uint32_t room, uint32_t *count)
{
    codecs[0] = NV_ENC_CODEC_H264_GUID;
    if (room > 1)
        codecs[1] = NV_ENC_CODEC_HEVC_GUID;
    return count_codecs(encoder, count);
}

static NVENCSTATUS get_capability(void *encoder, GUID codec, NV_ENC_CAPS_PARAM *asked, int *value)
{
    (void)encoder;
    switch (asked->capsToQuery) {
    case NV_ENC_CAPS_WIDTH_MAX:
    case NV_ENC_CAPS_HEIGHT_MAX: *value = 4096; break;
    case NV_ENC_CAPS_NUM_MAX_BFRAMES: *value = is_hevc(codec) ? 0 : MOST_B_FRAMES; break;
    case NV_ENC_CAPS_SUPPORT_FIELD_ENCODING: *value = !is_model("turing"); break;
    default: *value = 0;
    }
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS get_preset(void *encoder, GUID codec, GUID preset, NV_ENC_TUNING_INFO tuning,
                              NV_ENC_PRESET_CONFIG *config)
{
    (void)encoder, (void)preset, (void)tuning;
    config->presetCfg.gopLength = 250;
    config->presetCfg.frameIntervalP =
        is_hevc(codec) ? 1 : 4; /* three B-frames, as the default preset has */
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS initialize(void *opaque, NV_ENC_INITIALIZE_PARAMS *parameters)
{
    Encoder *encoder = opaque;
    const NV_ENC_CONFIG *config = parameters->encodeConfig;
    if (config->frameIntervalP > MOST_B_FRAMES + 1)
        return NV_ENC_ERR_INVALID_PARAM;
    encoder->sequence = (Sequence){parameters->encodeWidth, parameters->encodeHeight};
    encoder->is_hevc = is_hevc(parameters->encodeGUID);
    encoder->b_frames = config->frameIntervalP - 1;
    CUdevice gpu = 0;
    cuCtxGetDevice(&gpu);
    (void)fprintf(stderr, "stand-in NVENC: GPU %d, %s\n", gpu,
                  config->frameFieldMode == NV_ENC_PARAMS_FRAME_FIELD_MODE_FIELD ? "fields"
                                                                                 : "frames");
    return NV_ENC_SUCCESS;
}

static size_t write_headers(const Encoder *encoder, uint8_t *out)
{
    return (encoder->is_hevc ? hevc_write_headers : h264_write_headers)(&encoder->sequence, out);
}

static NVENCSTATUS get_headers(void *opaque, NV_ENC_SEQUENCE_PARAM_PAYLOAD *payload)
{
    *payload->outSPSPPSPayloadSize = (uint32_t)write_headers(opaque, payload->spsppsBuffer);
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS create_input(void *encoder, NV_ENC_CREATE_INPUT_BUFFER *asked)
{
    (void)encoder;
    const uint32_t pitch = 4 * asked->width;
    Input *input = asked->inputBuffer =
        calloc(1, sizeof *input + (size_t)pitch * asked->height * 2);
    if (!input)
        return NV_ENC_ERR_OUT_OF_MEMORY;
    *input = (Input){(uint8_t *)(input + 1), pitch, asked->height, asked->bufferFmt};
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS lock_input(void *encoder, NV_ENC_LOCK_INPUT_BUFFER *lock)
{
    (void)encoder;
    const Input *input = lock->inputBuffer;
    lock->bufferDataPtr = input->data;
    lock->pitch = input->pitch;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS register_input(void *opaque, NV_ENC_REGISTER_RESOURCE *resource)
{
    Encoder *encoder = opaque;
    for (Input *input = encoder->registered; input < encoder->registered + MOST_REGISTERED;
         input++) {
        if (!input->data) {
            *input = (Input){resource->resourceToRegister, resource->pitch, resource->height,
                             resource->bufferFormat};
            resource->registeredResource = input;
            return NV_ENC_SUCCESS;
        }
    }
    return NV_ENC_ERR_RESOURCE_REGISTER_FAILED;
}

static NVENCSTATUS unregister_input(void *encoder, NV_ENC_REGISTERED_PTR input)
{
    check_registered(encoder);
    *(Input *)input = (Input){0};
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS map_input(void *encoder, NV_ENC_MAP_INPUT_RESOURCE *map)
{
    (void)encoder;
    map->mappedResource = map->registeredResource;
    map->mappedBufferFmt = ((const Input *)map->registeredResource)->format;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS create_output(void *opaque, NV_ENC_CREATE_BITSTREAM_BUFFER *asked)
{
    return allocate(&asked->bitstreamBuffer,
                    sizeof(OutputBuffer) + most_bytes(&((Encoder *)opaque)->sequence));
}

static NVENCSTATUS lock_output(void *encoder, NV_ENC_LOCK_BITSTREAM *lock)
{
    (void)encoder;
    OutputBuffer *output = lock->outputBitstream;
    lock->bitstreamBufferPtr = output->data;
    lock->bitstreamSizeInBytes = (uint32_t)output->size;
    lock->outputTimeStamp = output->time;
    lock->pictureType = output->type;
    return NV_ENC_SUCCESS;
}

/* Any other format than these two comes out grey. */
static Picture picture_in(const Input *input)
{
    static const uint8_t grey = 128;
    const size_t pitch = input->pitch, size = pitch * input->height;
    const uint8_t *luma = input->data, *chroma = luma + size;
    switch (input->format) {
    case NV_ENC_BUFFER_FORMAT_NV12:
        return (Picture){{luma, chroma, chroma + 1}, {pitch, pitch, pitch}, {1, 2, 2}};
    case NV_ENC_BUFFER_FORMAT_YV12:
        return (Picture){
            {luma, chroma + size / 4, chroma}, {pitch, pitch / 2, pitch / 2}, {1, 1, 1}};
    default: return (Picture){{&grey, &grey, &grey}};
    }
}

/* Which of `count` frames is coded at step `i`: the last, the middle B-frame, and then the rest. */
static int coding_order(int i, int count)
{
    const int middle = (count - 1) / 2;
    return i == 0 ? count - 1 : i == 1 ? middle : i - 2 + (i - 2 >= middle);
}

/* The outputs are filled in the order in which they came. */
static void code_waiting(Encoder *encoder)
{
    const int count = encoder->waiting_count;
    for (int i = 0; i < count; i++) {
        const Submitted *frame = &encoder->waiting[coding_order(i, count)];
        const FrameRole role = !frame->order || encoder->is_hevc ? ROLE_IDR
                               : i                               ? ROLE_DISPOSABLE
                                                                 : ROLE_REFERENCE;
        const Picture picture = picture_in(frame->input);
        OutputBuffer *output = encoder->waiting[i].output;
        output->time = frame->time;
        output->type = role == ROLE_IDR ? NV_ENC_PIC_TYPE_IDR
                       : i              ? NV_ENC_PIC_TYPE_B
                                        : NV_ENC_PIC_TYPE_P;
        output->size = role == ROLE_IDR ? write_headers(encoder, output->data) : 0;
        output->size +=
            encoder->is_hevc
                ? hevc_write_picture(&encoder->sequence, &picture, output->data + output->size)
                : h264_write_picture(&encoder->sequence, &picture, role, frame->order,
                                     output->data + output->size);
    }
    encoder->waiting_count = 0;
}

static NVENCSTATUS encode(void *opaque, NV_ENC_PIC_PARAMS *frame)
{
    Encoder *encoder = opaque;
    check_registered(encoder);
    if (frame->encodePicFlags & (NV_ENC_PIC_FLAG_EOS | NV_ENC_PIC_FLAG_FORCEIDR)) {
        code_waiting(encoder);
        encoder->frames = 0;
    }
    if (frame->encodePicFlags & NV_ENC_PIC_FLAG_EOS)
        return NV_ENC_SUCCESS;
    encoder->waiting[encoder->waiting_count++] = (Submitted){
        frame->inputBuffer, frame->outputBitstream, frame->inputTimeStamp, encoder->frames++};
    if (encoder->frames > 1 && encoder->waiting_count <= encoder->b_frames)
        return NV_ENC_ERR_NEED_MORE_INPUT;
    code_waiting(encoder);
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS set_streams(void *encoder, NV_ENC_CUSTREAM_PTR in, NV_ENC_CUSTREAM_PTR out)
{
    (void)in;
    return accept(encoder, out);
}

NVENCSTATUS NvEncodeAPIGetMaxSupportedVersion(uint32_t *version)
{
    *version = 99 << 4;
    return NV_ENC_SUCCESS;
}

NVENCSTATUS NvEncodeAPICreateInstance(NV_ENCODE_API_FUNCTION_LIST *functionList)
{
    *functionList = (NV_ENCODE_API_FUNCTION_LIST){
        .version = functionList->version,
        .nvEncOpenEncodeSessionEx = open_session,
        .nvEncDestroyEncoder = destroy,
        .nvEncGetLastErrorString = last_error,
        .nvEncGetEncodeGUIDCount = count_codecs,
        .nvEncGetEncodeGUIDs = list_codecs,
        .nvEncGetEncodeCaps = get_capability,
        .nvEncGetEncodePresetConfigEx = get_preset,
        .nvEncInitializeEncoder = initialize,
        .nvEncSetIOCudaStreams = set_streams,
        .nvEncGetSequenceParams = get_headers,
        .nvEncCreateInputBuffer = create_input,
        .nvEncDestroyInputBuffer = release,
        .nvEncLockInputBuffer = lock_input,
        .nvEncUnlockInputBuffer = accept,
        .nvEncRegisterResource = register_input,
        .nvEncUnregisterResource = unregister_input,
        .nvEncMapInputResource = map_input,
        .nvEncUnmapInputResource = accept,
        .nvEncCreateBitstreamBuffer = create_output,
        .nvEncDestroyBitstreamBuffer = release,
        .nvEncLockBitstream = lock_output,
        .nvEncUnlockBitstream = accept,
        .nvEncEncodePicture = encode,
    };
    return NV_ENC_SUCCESS;
}
