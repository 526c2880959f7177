#include <algorithm>

#include "tests/standin/standin.h"

struct CUstream_st {
    standin::WorkList queue;
    standin::WorkList *capturing = nullptr;
};

namespace standin
{
static CUstream_st *default_stream()
{
    static CUstream_st stream;
    return &stream;
}

static std::vector<CUstream> &streams()
{
    static std::vector<CUstream> all{default_stream()};
    return all;
}

static CUstream resolve(CUstream stream)
{
    if (!stream)
        return default_stream();
    if (std::find(streams().begin(), streams().end(), stream) == streams().end())
        misuse("an unknown stream");
    return stream;
}

/* Favours one stream for a while, so that it gets far ahead of the others. */
static bool run_one()
{
    static size_t favourite;
    if (!random_below(16))
        favourite = random_below(streams().size());
    for (size_t i = 0; i < streams().size(); i++) {
        WorkList &queue = streams()[(favourite + i) % streams().size()]->queue;
        if (queue.empty() || (queue.front().after && !queue.front().after->reached))
            continue;
        if (queue.front().run)
            queue.front().run();
        queue.pop_front();
        return true;
    }
    return false;
}

void run_until(const std::function<bool()> &done)
{
    while (!done())
        if (!run_one())
            misuse("a wait that can never end");
}

void run_a_little()
{
    for (unsigned count = random_below(4); count; count--)
        run_one();
}

void run_everything()
{
    while (run_one())
        continue;
}

void enqueue(CUstream stream, Work work)
{
    stream = resolve(stream);
    (stream->capturing ? *stream->capturing : stream->queue).push_back(std::move(work));
}

CUstream stream_create()
{
    streams().push_back(new CUstream_st);
    return streams().back();
}

void stream_finish(CUstream stream)
{
    stream = resolve(stream);
    run_until([stream] { return stream->queue.empty(); });
}

void stream_destroy(CUstream stream)
{
    stream_finish(stream);
    streams().erase(std::find(streams().begin(), streams().end(), stream));
    delete stream;
}

void stream_capture(CUstream stream, WorkList *into)
{
    resolve(stream)->capturing = into;
}
} // namespace standin
