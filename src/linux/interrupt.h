/* Lets a command that has no job tidy up when it is told to stop. */
#pragma once

#include <stdbool.h>

/* From here on a fatal signal only sets event_interrupted. */
int interrupt_catch(void);
/* SIGHUP only sets the flag. */
void interrupt_note_hangups(bool *flag);
/* If one has come, dies of it. */
void interrupt_obey(void);
