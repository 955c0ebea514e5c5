/* The events of a job of which its user wants mail. */
#pragma once

/* The numbers are stored. */
enum mail_type {
    MAIL_BEGIN = 1,
    MAIL_END = 2,
    MAIL_FAIL = 4,
    MAIL_REQUEUE = 8,
    MAIL_INVALID_DEPEND = 16,
    MAIL_TIME_LIMIT = 32,
    MAIL_TIME_LIMIT_90 = 64,
    MAIL_TIME_LIMIT_80 = 128,
    MAIL_TIME_LIMIT_50 = 256,
    MAIL_ARRAY_TASKS = 512, /* no event: for each task, and not for the array as a whole */
};

/* The value of --mail-type. As in Slurm, it is enough that one of its words is known. */
int mail_types_parse(const char *text, unsigned *types);
/* What a mail's subject says of one event, such as "Began". */
const char *mail_type_phrase(enum mail_type type);
