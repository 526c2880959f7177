/* Sends generated frames through a chain, and prints what came out and where the time went. */
#include <stdio.h>
#include <string.h>

#include <framelane/framelane.h>

enum { WIDTH = 320, HEIGHT = 180, FRAMES = 50 };

static int paint(AVFrame *frame, int number)
{
    frame->format = AV_PIX_FMT_GRAY8;
    frame->width = WIDTH;
    frame->height = HEIGHT;
    frame->pts = number;
    const int status = av_frame_get_buffer(frame, 0);
    for (int y = 0; status >= 0 && y < HEIGHT; y++)
        memset(frame->data[0] + y * frame->linesize[0], y + number, WIDTH);
    return status;
}

/* Receiving says when the chain wants input, so sending never has to be tried again. */
static int filter(FlnChain *chain, AVFrame *frame, FlnError *error)
{
    int sent = 0, received = 0, width = 0, height = 0, status;
    while ((status = fln_chain_receive(chain, frame, error)) != AVERROR_EOF) {
        if (status >= 0) {
            received++;
            width = frame->width;
            height = frame->height;
            av_frame_unref(frame);
        } else if (status == AVERROR(EAGAIN) && sent == FRAMES) {
            status = fln_chain_send(chain, NULL, error);
        } else if (status == AVERROR(EAGAIN) && (status = paint(frame, sent++)) >= 0) {
            status = fln_chain_send(chain, frame, error);
        }
        if (status < 0)
            return status;
    }
    printf("%d frames of %dx%d\n", received, width, height);
    return 0;
}

int main(void)
{
    FlnError error = {"out of memory"};
    FlnChain *chain = NULL;
    AVDictionary *options = NULL;
    AVFrame *frame = av_frame_alloc();
    char *timings = NULL;
    /* The length says that this clip is too short to start a GPU for. */
    const int failed = !frame || av_dict_set(&options, "duration", "2", 0) < 0 ||
                       fln_chain_open(&chain, "denoise,resize=50%", options, NULL, &error) < 0 ||
                       filter(chain, frame, &error) < 0 ||
                       fln_chain_timings(chain, &timings, &error) < 0;
    fprintf(stderr, "%s\n", failed ? error.message : timings);
    av_free(timings);
    av_frame_free(&frame);
    av_dict_free(&options);
    fln_chain_close(&chain);
    return failed;
}
