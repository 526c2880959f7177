#include "cli/keys.h"

#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <termios.h>

#include "base/file.h"

static struct {
    bool is_reading;
    atomic_bool has_changed_terminal;
    struct termios before;
} keys;

void keys_open(Job *job)
{
    keys.is_reading =
        job->defaults.reads_keys && !flags_get(&job->output_flags, "nostdin", NULL, NULL);
    for (int i = 0; i < job->input_count; i++)
        keys.is_reading &= !is_standard_stream(job->inputs[i], STDIN_FILENO) &&
                           strncmp(job->inputs[i], "/dev/", strlen("/dev/")) != 0;
    if (!keys.is_reading || tcgetattr(STDIN_FILENO, &keys.before))
        return;
    /* In the background, touching the terminal would suspend the job. */
    keys.is_reading = tcgetpgrp(STDIN_FILENO) == getpgrp();
    struct termios direct = keys.before;
    direct.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    keys.has_changed_terminal = keys.is_reading && !tcsetattr(STDIN_FILENO, TCSANOW, &direct);
}

bool keys_ask_to_finish(void)
{
    char key = 0;
    if (keys.is_reading && poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) > 0)
        keys.is_reading = read(STDIN_FILENO, &key, 1) == 1;
    return key == 'q';
}

void keys_close(void)
{
    if (atomic_exchange(&keys.has_changed_terminal, false))
        tcsetattr(STDIN_FILENO, TCSANOW, &keys.before);
}
