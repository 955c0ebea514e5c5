/* Loop devices that detach by themselves when their last user lets go. */
#pragma once

/* Fails, saying why, if this process cannot have one. */
int loop_probe(void);
/* Returns the open device. */
int loop_attach(const char *file);
/* Opens the device whose file has `part` in its path, deleted or not. Fails with ENOENT if there
 * is none. Never touches the file's own file system. */
int loop_find(const char *part);
/* For one that a crash has left without its automatic detach. */
void loop_detach_when_unused(int device);
