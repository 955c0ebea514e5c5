/* The controlling terminal. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Makes it impossible for this process and all that it starts to type into a terminal, where
 * root's shell would later read it. Call it as root. Does nothing if there is no terminal. */
int terminal_forbid_typing(void);

bool terminal_is_ours(void);
/* Takes the foreground back from a process group that is gone, such as a killed shell's. */
void terminal_reclaim(void);

/* Puts a process group in the foreground. SIGTTOU must be blocked. */
void terminal_give(pid_t group);
/* Starts a session whose controlling terminal is this one, which must be no other's. */
int terminal_adopt(int fd);
