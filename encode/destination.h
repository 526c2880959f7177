/* Where an output goes. A single file is written under a temporary name and renamed when it is
 * complete. Formats of many files open their own, and each is checked as it is opened. */
#pragma once

#include "base/file.h"
#include "base/file_set.h"
#include "base/flags.h"
#include "base/sequence.h"
#include "base/temporary.h"

/* Is told of each file of many, before it is first written. */
typedef struct MemberHook {
    FileVisitor *call;
    void *opaque;
} MemberHook;

typedef struct Destination {
    const char *name;    /* for messages */
    char path[PATH_MAX]; /* of a single file; "" if the output is written directly */
    Temporary temporary;
    bool may_replace;
    bool is_one_picture;

    /* Optional, and set before destination_open(). */
    MemberHook on_member;
    struct {
        int (*call)(void *opaque, const Temporary *complete, FlnError *error);
        void *opaque;
    } before_commit;

    FileUse use;
    int first_number; /* of numbered pictures */
    FileSet *files;
    int (*open_file)(AVFormatContext *, AVIOContext **, const char *, int, AVDictionary **);
    int (*close_file)(AVFormatContext *, AVIOContext *);
    int status; /* the first failure in a file that the muxer opened itself */
    FlnError failure;
} Destination;

/* Chooses the format, and allocates the container. It must not move after this. */
int destination_check(Destination *destination, AVFormatContext **container, const char *name,
                      Flags *flags, FlnError *error);
/* Adds the output to the job's files, and refuses it if it may not be written. Writes nothing. */
int destination_claim(Destination *destination, const AVFormatContext *container, FileSet *files,
                      FlnError *error);
int destination_open(Destination *destination, AVFormatContext *container, FlnError *error);
/* Muxers of many files pass over some failures. Ask this after every call that may write. */
int destination_status(const Destination *destination, FlnError *error);
/* After the trailer: the last that can fail for want of room. */
int destination_finish(Destination *destination, AVFormatContext *container, FlnError *error);
/* Then. An interrupted file gets a name that says so, which is left in `path`. */
int destination_commit(Destination *destination, bool is_interrupted, FlnError *error);
/* Removes whatever was not committed. */
void destination_close(Destination *destination, AVFormatContext *container);
